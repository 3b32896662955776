package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

// A job may take growthLimit times as long at growthFactor times the size. That
// leaves room for sorting and for outgrowing a cache, and none for a quadratic step.
const (
	growthFactor = 10
	growthLimit  = 25
)

// A job is work whose time should follow its size.
type job struct {
	name, unit string
	size       int
	// at returns what times the job at a size.
	at func(b *bench, k *kernel, size int) (sampler, error)
}

func jobs() []job {
	var all []job
	for _, file := range txtar.Parse([]byte(source("work/growth.txtar"))).Files {
		j := job{at: func(_ *bench, k *kernel, size int) (sampler, error) {
			_, err := k.run(fmt.Sprintf("%s\njob = prepare(%d)", file.Data, size))
			return k.timer(goCells, 1), err
		}}
		_, _ = fmt.Sscan(file.Name, &j.name, &j.size, &j.unit) // a test runs every job
		all = append(all, j)
	}
	return append(all,
		job{"replay-cells", "cells", 200, func(b *bench, _ *kernel, size int) (sampler, error) {
			return b.replayOf(slices.Repeat([]string{"x := tf.Ones(2, 2)\nx.Add(x)"}, size)...)
		}},
		job{"literal", "rows", 2000, func(b *bench, _ *kernel, size int) (sampler, error) { return b.replayOf(literal(size)) }},
		job{"replay-text", "lines", 50_000, func(b *bench, _ *kernel, size int) (sampler, error) {
			// The last digits differ on each run, so every line needs the tolerance.
			return b.replayOf(fmt.Sprintf("for range %d { fmt.Printf(\"%%.9f\\n\", 1+rand.Float64()/1e6) }", size))
		}},
		job{"replay-tensor", "elements", 2_000_000, func(b *bench, _ *kernel, size int) (sampler, error) {
			return b.replayOf(fmt.Sprintf("tf.Seed(1)\ntf.RandomNormal(%d)", size))
		}},
	)
}

// replayOf records a notebook, and returns what times its replay.
func (b *bench) replayOf(cells ...string) (sampler, error) {
	path := filepath.Join(b.dir, "growth.ipynb")
	if err := ipynb.New(cells...).Write(path); err != nil {
		return nil, err
	}
	return b.timedCommand(b.tfrepl, "test", path), finish(b.command(b.tfrepl, "test", "--update", path))
}

// growth fails if a job's time grows faster than its size.
func (b *bench) growth() error {
	name := func(j job) string { return j.name }
	jobs, err := chosen(b, jobs(), name)
	if err != nil {
		return err
	}
	interpreted := goCells
	interpreted.env = []string{"TFREPL_COMPILE=off"} // a build in mid-row could hide bad growth
	k, err := b.launch(interpreted)
	if err != nil {
		return err
	}
	defer k.stop()
	if _, err := k.run(source("work/growth.cell")); err != nil {
		return err
	}
	b.printHeader("Row", "Size", "Time", "At ten times the size", "Ratio")
	return eachRow(b, jobs, name, func(j job) error { return b.grow(j, k) })
}

func (b *bench) grow(j job, k *kernel) error {
	size := b.scaled(j.size)
	usual, err := b.timeAt(j, k, size)
	if err != nil {
		return err
	}
	large, err := b.timeAt(j, k, growthFactor*size)
	if err != nil {
		return err
	}
	b.printRow(j.name, fmt.Sprint(size, " ", j.unit), formatSeconds(usual), formatSeconds(large), figure(large/usual))
	if large > growthLimit*usual {
		return fmt.Errorf("its time grew more than %d times", growthLimit)
	}
	return nil
}

func (b *bench) timeAt(j job, k *kernel, size int) (seconds float64, err error) {
	timer, err := j.at(b, k, size)
	if err != nil {
		return 0, err
	}
	costs := make([]float64, cmp.Or(b.samples, 3))
	for i := range costs {
		s, err := timer()
		if err != nil {
			return 0, err
		}
		costs[i] = s.cost
	}
	return median(costs), nil
}

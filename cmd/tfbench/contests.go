package main

import (
	"fmt"
	"strings"
	"time"
)

var languages = []language{goCells, pythonCells}

// enter launches a kernel that lasts as long as the contest.
func (c *contest) enter(b *bench, l language) (*kernel, error) {
	k, err := b.launch(l)
	if err == nil {
		c.cleanUp = append(c.cleanUp, k.stop)
	}
	return k, err
}

// loopContest times, inside each kernel, the function work that the row's file
// in work/ declares.
func loopContest(b *bench, r row, c *contest) error {
	c.warmUp = !r.accuracy // an epoch's tracing is part of its cost
	for i, l := range languages {
		if r.floor == "yaegi" {
			l.env = []string{"TFREPL_COMPILE=off"} // the row is the interpreter's
		}
		k, err := c.enter(b, l)
		if err != nil {
			return err
		}
		if i == 0 && c.warmUp {
			c.settle = k.settle
		}
		for _, cell := range cellsOf(r.name, l) {
			if _, err := k.run(cell); err != nil {
				return err
			}
		}
		c.sides = append(c.sides, k.timer(l, r.count))
	}
	switch r.floor {
	case "C":
		return addCFloor(b, r, c)
	case "yaegi":
		return addYaegiFloor(r, c)
	}
	return nil
}

// timer returns what times one of count repetitions of the kernel's work.
func (k *kernel) timer(l language, count int) sampler {
	return func() (s sample, err error) {
		err = k.scan(fmt.Sprintf(l.timed, count), &s.cost, &s.result)
		s.cost /= float64(count)
		return s, err
	}
}

// settle is a [contest]'s, and goes by what the last timed cell has said.
func (k *kernel) settle() (disturbed bool, err error) {
	isBuilding := func() bool { return strings.Contains(k.shown, "is being compiled") }
	disturbed = isBuilding() || strings.Contains(k.shown, "compiled meanwhile")
	for again := disturbed; again && err == nil; again = isBuilding() {
		_, err = k.run("%time time.Sleep(200 * time.Millisecond)")
	}
	return disturbed, err
}

// cellsOf returns the cells that declare a row's work and result.
func cellsOf(name string, l language) []string {
	if name != "traced" {
		return []string{source("work/" + name + l.extension)}
	}
	trace := map[string]string{".cell": "traced := tf.Function(step)\ntrain = func(x, labels *tf.Tensor) *tf.Tensor { return traced.Call(x, labels) }", ".py": "train = tf.function(step)"}
	return append(cellsOf("step", l), trace[l.extension])
}

// roundTripContest times a cell from its request to its reply and idle status.
func roundTripContest(b *bench, r row, c *contest) error {
	c.warmUp = true
	for _, l := range languages {
		k, err := c.enter(b, l)
		if err == nil {
			_, err = k.run(l.firstResult)
		}
		if err != nil {
			return err
		}
		c.sides = append(c.sides, func() (sample, error) {
			began := time.Now()
			for i := range r.count {
				if _, err := k.run(fmt.Sprint("1 + ", i)); err != nil {
					return sample{}, err
				}
			}
			return sample{cost: time.Since(began).Seconds() / float64(r.count)}, nil
		})
	}
	return nil
}

func startContest(b *bench, _ row, c *contest) error {
	c.warmUp = true // brings the files into the page cache
	c.afterFirstResult(b, func(k *kernel) (float64, error) { return time.Since(k.launched).Seconds(), nil })
	return nil
}

func memoryContest(b *bench, _ row, c *contest) error {
	c.afterFirstResult(b, func(k *kernel) (total float64, err error) {
		processes, err := k.processes()
		for _, resident := range processes {
			total += resident
		}
		return total, err
	})
	return nil
}

// afterFirstResult adds sides that launch a new kernel for each sample.
func (c *contest) afterFirstResult(b *bench, cost func(*kernel) (float64, error)) {
	for _, l := range languages {
		c.sides = append(c.sides, func() (s sample, err error) {
			k, err := b.launch(l)
			if err != nil {
				return s, err
			}
			defer k.stop()
			if _, err = k.run(l.firstResult); err == nil {
				s.cost, err = cost(k)
			}
			return s, err
		})
	}
}

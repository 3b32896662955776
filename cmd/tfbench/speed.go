package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"strings"
)

// A sample is one measurement, and the result that the measured work computed.
type sample struct{ cost, result float64 }

// A sampler measures one side of a row once.
type sampler func() (sample, error)

// A contest is a row's sides: tfrepl, Python and perhaps a floor.
type contest struct {
	sides   []sampler
	warmUp  bool     // each side's first sample is dropped
	cleanUp []func() // to call at the end
	// settle, if set, follows each of tfrepl's samples. It waits until no code is being
	// compiled, and reports whether any was. That round is then dropped.
	settle func() (disturbed bool, err error)
}

// A row is one piece of work, and what tfrepl must reach on it.
type row struct {
	name, work string
	prepare    func(*bench, row, *contest) error
	samples    int
	count      int // how often a sample repeats the work

	floor     string  // "C" or "yaegi", if the row has one
	speedUp   float64 // the least ratio of Python's cost to tfrepl's, if any
	overFloor float64 // the greatest ratio of tfrepl's cost to the floor's, if any

	format func(float64) string // formatSeconds if nil
	// If accuracy is set, results are shown, and may differ by accuracyMargin.
	// Others are the same work only if they agree to resultTolerance.
	accuracy bool
}

const (
	resultTolerance = 1e-3
	accuracyMargin  = 0.01
	// level allows for the noise between two runs of the same kernel.
	level = 0.95
)

var speedRows = []row{
	{name: "start", work: "Kernel start to the first tensor result", prepare: startContest, samples: 5, speedUp: 8},
	{name: "cell", work: "Round trip of a trivial cell", prepare: roundTripContest, samples: 9, count: 100, speedUp: 2},
	{name: "add", work: "`a.Add(a)`, 2x2, in a loop", prepare: loopContest, samples: 9, count: 30_000, speedUp: 3, floor: "C", overFloor: 1.3},
	{name: "step", work: "Eager training step", prepare: loopContest, samples: 9, count: 300, speedUp: 4},
	{name: "traced", work: "The same step, traced", prepare: loopContest, samples: 9, count: 1500, speedUp: 2},
	{name: "matmul", work: "1024x1024 matmul", prepare: loopContest, samples: 9, count: 20, speedUp: 0.97, floor: "C"},
	{name: "to-tensor", work: "64 MB from a flat slice to a tensor", prepare: loopContest, samples: 9, count: 8, floor: "C", overFloor: 1.5},
	{name: "to-slice", work: "64 MB from a tensor to a flat slice", prepare: loopContest, samples: 9, count: 8, floor: "C", overFloor: 1.5},
	{name: "model", work: "Small SavedModel, one call", prepare: loopContest, samples: 9, count: 2000, speedUp: 3},
	{name: "epoch", work: "An epoch of a small CNN on Fashion-MNIST", prepare: loopContest, samples: 3, count: 1, speedUp: 1, accuracy: true},
	lstmRow,
	fineTuning("mobilenet", "MobileNetV2"),
	fineTuning("resnet", "ResNet50"),
	fineTuning("efficientnet", "EfficientNetB0"),
	{name: "memory", work: "Resident memory after the first op", prepare: memoryContest, samples: 3, speedUp: 2, format: formatBytes},
	{name: "replay", work: "Replaying 20 small notebooks", prepare: replayContest, samples: 1, count: 20, speedUp: 10},
	{name: "loop", work: "An iteration of an interpreted loop", prepare: loopContest, samples: 9, count: 2_000_000, floor: "yaegi", overFloor: 1.5},
	{name: "call", work: "A call of an interpreted function", prepare: loopContest, samples: 9, count: 300_000, floor: "yaegi", overFloor: 1.5},
}

// speed prints each row as soon as it is measured. A row that fails does not stop the rest.
func (b *bench) speed() error {
	name := func(r row) string { return r.name }
	rows, err := chosen(b, speedRows, name)
	if err != nil {
		return err
	}
	b.printHeader("Row", "Work", "tfrepl", "Python", "Python / tfrepl", "Floor", "tfrepl / floor", "Target", "Met")
	failures := eachRow(b, rows, name, func(r row) error {
		medians, err := b.measure(r)
		if err == nil {
			b.printRow(r.cells(medians)...)
		}
		return err
	})
	_, _ = fmt.Fprintf(b.out, "\nMeasured on %s/%s with %d cores and %s.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	if b.scale != 1 {
		_, _ = fmt.Fprintf(b.out, "Counts were scaled by %v.\n", b.scale)
	}
	return failures
}

// measure returns each side's median. The sides take turns, so that a change in
// the machine's load falls on all of them.
func (b *bench) measure(r row) ([]sample, error) {
	var c contest
	defer func() {
		for _, clean := range c.cleanUp {
			clean()
		}
	}()
	r.count = b.scaled(r.count)
	if err := r.prepare(b, r, &c); err != nil {
		return nil, err
	}
	costs, results := make([][]float64, len(c.sides)), make([][]float64, len(c.sides))
	for warming := c.warmUp; len(costs[0]) < cmp.Or(b.samples, r.samples); warming = false {
		round, disturbed, err := c.round()
		if err != nil {
			return nil, err
		}
		if warming || disturbed {
			continue
		}
		for i, s := range round {
			costs[i], results[i] = append(costs[i], s.cost), append(results[i], s.result)
		}
	}
	medians := make([]sample, len(c.sides))
	for i := range medians {
		medians[i] = sample{median(costs[i]), median(results[i])}
		if ours, theirs := medians[0].result, medians[i].result; !r.accuracy && !(math.Abs(ours-theirs) <= resultTolerance*math.Abs(theirs)) {
			return nil, fmt.Errorf("the sides did not do the same work: tfrepl computed %v, and %s %v", ours, []string{1: "Python", 2: r.floor}[i], theirs)
		}
	}
	return medians, nil
}

// round takes a sample of each side.
func (c *contest) round() (samples []sample, disturbed bool, err error) {
	for i, side := range c.sides {
		s, err := side()
		if i == 0 && err == nil && c.settle != nil { // so that no build slows the other sides
			disturbed, err = c.settle()
		}
		if err != nil {
			return nil, false, err
		}
		samples = append(samples, s)
	}
	return samples, disturbed, nil
}

// cells returns the row's line of the table.
func (r row) cells(medians []sample) []string {
	show := func(s sample) string {
		switch {
		case r.format != nil:
			return r.format(s.cost)
		case r.accuracy:
			return fmt.Sprintf("%s (%.1f%% right)", formatSeconds(s.cost), 100*s.result)
		}
		return formatSeconds(s.cost)
	}
	ours, python := medians[0], medians[1]
	met := python.cost/ours.cost >= r.speedUp
	var targets []string
	if r.speedUp > 0 {
		targets = append(targets, "Python / tfrepl ≥ "+figure(r.speedUp))
	}
	if r.accuracy {
		met, targets = met && ours.result >= python.result-accuracyMargin, append(targets, "as accurate")
	}
	floor, overFloor := "", ""
	if r.floor != "" {
		ratio := ours.cost / medians[2].cost
		floor, overFloor = show(medians[2])+" ("+r.floor+")", figure(ratio)
		if r.overFloor > 0 {
			met, targets = met && ratio <= r.overFloor, append(targets, "tfrepl / floor ≤ "+figure(r.overFloor))
		}
	}
	return []string{r.name, r.work, show(ours), show(python), figure(python.cost / ours.cost), floor, overFloor, strings.Join(targets, ", "), yesOrNo(met)}
}

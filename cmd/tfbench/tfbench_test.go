package main

import (
	"strings"
	"testing"
)

// fixed returns a row whose sides give these costs in turn, and the order in which they were asked.
func fixed(results [2]float64, costs ...float64) (row, *[]int) {
	var order []int
	return row{samples: 3, prepare: func(_ *bench, _ row, c *contest) error {
		c.warmUp = true
		for side, result := range results {
			c.sides = append(c.sides, func() (sample, error) {
				order = append(order, side)
				return sample{costs[len(order)-1], result}, nil
			})
		}
		return nil
	}}, &order
}

func TestSidesAlternateAndTheWarmUpIsDropped(t *testing.T) {
	r, order := fixed([2]float64{1, 1}, 99, 99, 1, 10, 3, 30, 2, 20)
	medians, err := (&bench{}).measure(r)
	if err != nil || medians[0].cost != 2 || medians[1].cost != 20 || len(*order) != 8 {
		t.Errorf("got %v and %v, in the order %v", medians, err, *order)
	}
}

func TestSidesMustComputeTheSameResult(t *testing.T) {
	r, _ := fixed([2]float64{1, 1.1}, make([]float64, 8)...)
	if _, err := (&bench{}).measure(r); err == nil || !strings.Contains(err.Error(), "same work") {
		t.Errorf("got %v", err)
	}
}

func TestARowSaysWhetherItsTargetIsMet(t *testing.T) {
	op := row{speedUp: 3, floor: "C", overFloor: 1.5}
	epoch := row{speedUp: 1, accuracy: true}
	for _, c := range []struct {
		row     row
		medians []sample
		want    string
	}{
		{op, []sample{{cost: 4e-6}, {cost: 20.04e-6}, {cost: 3e-6}}, "4 µs|20 µs|5.01|3 µs (C)|1.33|Python / tfrepl ≥ 3, tfrepl / floor ≤ 1.5|yes"},
		{op, []sample{{cost: 5}, {cost: 20}, {cost: 3}}, "|no"},
		{op, []sample{{cost: 4}, {cost: 11}, {cost: 3}}, "|no"},
		{epoch, []sample{{9, 0.85}, {10, 0.855}}, "9 s (85.0% right)|10 s (85.5% right)|1.11|||Python / tfrepl ≥ 1, as accurate|yes"},
		{epoch, []sample{{9, 0.8}, {10, 0.855}}, "|no"},
	} {
		if got := strings.Join(c.row.cells(c.medians), "|"); !strings.HasSuffix(got, c.want) {
			t.Errorf("got %q, want it to end with %q", got, c.want)
		}
	}
}

func TestAnUnknownRowIsRefused(t *testing.T) {
	if err := (&bench{rows: []string{"ad"}}).speed(); err == nil || !strings.Contains(err.Error(), "add, step") {
		t.Errorf("got %v", err)
	}
}

func TestARoundDuringABuildIsDropped(t *testing.T) {
	r, order := fixed([2]float64{1, 1}, 99, 99, 1, 10, 99, 99, 3, 30, 2, 20)
	prepare := r.prepare
	r.prepare = func(b *bench, r row, c *contest) error {
		c.settle = func() (bool, error) { return len(*order) == 5, nil }
		return prepare(b, r, c)
	}
	if medians, err := (&bench{}).measure(r); err != nil || medians[0].cost != 2 || medians[1].cost != 20 {
		t.Errorf("got %v and %v", medians, err)
	}
}

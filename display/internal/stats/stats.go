// Package stats describes a tensor's numbers where they lie. Of ours it imports
// only record and shade.
package stats

import (
	"iter"
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/display/internal/shade"
	"github.com/tfrepl/tfrepl/display/record"
)

// A Tally counts the elements of some sort, and knows the offset of the first.
type Tally struct{ Count, First int }

func (t *Tally) add(later Tally) {
	if t.Count == 0 {
		t.First = later.First
	}
	t.Count += later.Count
}

// Stats describes numbers; complex ones by their absolute values. Min, Max, Mean
// and Std cover the finite ones, and are zero if there are none.
type Stats struct {
	Finite              int
	Min, Max, Mean, Std float64
	MinAt, MaxAt        int // offsets
	NaN, PosInf, NegInf Tally
}

// At returns element i, or its absolute value if it is complex.
func At(e record.Elements, i int) float64 {
	if e.Kind() == record.Complex {
		return cmplx.Abs(e.ComplexAt(i))
	}
	return e.Real(i)
}

// Chunks yields every element as a float64, many at a time with the offset of
// the first. A complex number gives its absolute value. The slice is reused.
func Chunks(e record.Elements) iter.Seq2[int, []float64] { return chunks(e, 0, e.Len()) }

func chunks(e record.Elements, start, end int) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		const size = 1024
		buffer := make([]float64, 2*min(size, end-start))
		for at := start; at < end; at += size {
			values := buffer[:min(size, end-at)]
			if e.Kind() == record.Complex {
				e.Reals(buffer[:2*len(values)], 2*at)
				for i := range values {
					values[i] = math.Hypot(buffer[2*i], buffer[2*i+1])
				}
			} else {
				e.Reals(values, at)
			}
			if !yield(at, values) {
				return
			}
		}
	}
}

// Of describes e, which must not be strings.
func Of(e record.Elements) Stats {
	s := measure(e, 1)
	// Squares of extreme float64 values overflow or vanish; measure them scaled.
	if size := max(-s.Min, s.Max); size > 1e100 || size > 0 && size < 1e-100 {
		_, exponent := math.Frexp(size)
		s = measure(e, math.Ldexp(1, max(-1000, min(-exponent, 1000))))
	}
	return s
}

// A run describes some neighbouring elements. Its Mean is scaled, and squares,
// the sum of squared deviations from that, stands in for Std.
type run struct {
	Stats
	squares float64
}

// add takes in the run that follows r. Merging deviations from each run's own
// mean loses nothing to a big offset.
func (r *run) add(later run) {
	r.NaN.add(later.NaN)
	r.PosInf.add(later.PosInf)
	r.NegInf.add(later.NegInf)
	if later.Finite == 0 {
		return
	}
	if r.Finite == 0 || later.Min < r.Min {
		r.Min, r.MinAt = later.Min, later.MinAt
	}
	if r.Finite == 0 || later.Max > r.Max {
		r.Max, r.MaxAt = later.Max, later.MaxAt
	}
	share, shift := float64(later.Finite)/float64(r.Finite+later.Finite), later.Mean-r.Mean
	r.Mean += shift * share
	r.squares += later.squares + shift*shift*float64(r.Finite)*share
	r.Finite += later.Finite
}

func measure(e record.Elements, scale float64) Stats {
	// The cuts go by size alone, so the rounding is the same on any number of cores.
	const leastPerPart, mostParts = 1 << 18, 16
	parts := make([]run, max(1, min(e.Len()/leastPerPart, mostParts)))
	var workers sync.WaitGroup
	for i := range parts {
		workers.Go(func() {
			for at, values := range chunks(e, i*e.Len()/len(parts), (i+1)*e.Len()/len(parts)) {
				parts[i].add(measureChunk(at, values, scale))
			}
		})
	}
	workers.Wait()
	var all run
	for _, part := range parts {
		all.add(part)
	}
	if all.Min == all.Max {
		all.Mean = all.Min
	} else {
		all.Mean, all.Std = all.Mean/scale, math.Sqrt(all.squares/float64(all.Finite))/scale
	}
	return all.Stats
}

// measureChunk describes values, the first of which is at the given offset. It
// may overwrite them.
func measureChunk(at int, values []float64, scale float64) (r run) {
	lo, hi, sum := math.Inf(1), math.Inf(-1), 0.0
	for i, x := range values {
		switch {
		case x > lo && x < hi: // Nearly every element.
		case isFinite(x):
			if x < lo {
				lo, r.MinAt = x, at+i
			}
			if x > hi {
				hi, r.MaxAt = x, at+i
			}
		default:
			r.tallyOf(x).add(Tally{1, at + i})
			continue
		}
		sum += x * scale
	}
	if r.NaN.Count+r.PosInf.Count+r.NegInf.Count > 0 {
		values = slices.DeleteFunc(values, func(x float64) bool { return !isFinite(x) })
	}
	r.Finite = len(values)
	if r.Finite == 0 {
		return r
	}
	mean, squares := sum/float64(len(values)), 0.0
	for _, x := range values {
		squares += (x*scale - mean) * (x*scale - mean)
	}
	r.Min, r.Max, r.Mean, r.squares = lo, hi, mean, squares
	return r
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (s *Stats) tallyOf(notFinite float64) *Tally {
	switch {
	case notFinite > 0:
		return &s.PosInf
	case notFinite < 0:
		return &s.NegInf
	}
	return &s.NaN
}

// Spread estimates, from a sample, how the elements fall into bins of equal width
// between s.Min and s.Max, which must differ. Neither end bin is empty.
func (s Stats) Spread(e record.Elements, bins int) []int {
	const samples = 20_000
	counts := make([]int, bins)
	for i := range min(e.Len(), samples) {
		if e.Len() > samples {
			// A fixed stride might keep to one column; this falls in step with no shape.
			_, fraction := math.Modf(float64(i) * math.Phi)
			i = int(fraction * float64(e.Len()))
		}
		if x := At(e, i); isFinite(x) {
			counts[min(int(shade.Scale{Min: s.Min, Max: s.Max}.Fraction(x)*float64(bins)), bins-1)]++
		}
	}
	counts[0], counts[bins-1] = max(counts[0], 1), max(counts[bins-1], 1)
	return counts
}

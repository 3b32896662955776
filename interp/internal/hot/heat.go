package hot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"weak"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

const (
	// warmAfter is the interpreted time after which the cache is asked for a function.
	warmAfter = 5 * time.Millisecond
	// hotAfter is that after which it is built, which takes about three times as long.
	hotAfter = 100 * time.Millisecond
)

// A record is what the samples have said of one function.
type record struct {
	heat time.Duration // interpreted, in it and in what it calls
	// companions ran within its calls. Those that it reaches through function values
	// and interfaces could not be found in its code.
	companions []weak.Pointer[machine.Code]
	uncached   bool // with these companions
	failed     bool
}

type records map[weak.Pointer[machine.Code]]*record

// watch compiles what the samples show to be hot, a batch at a time.
func (c *Compiler) watch() {
	all := records{}
	for sample := range c.samples {
		maps.DeleteFunc(all, func(code weak.Pointer[machine.Code], _ *record) bool { return code.Value() == nil })
		// The outermost function makes the largest batch, and the same one in every run.
		roots := all.add(sample)
		hottest := slices.IndexFunc(roots, func(code *machine.Code) bool { return all[weak.Make(code)].heat >= hotAfter })
		if len(roots) > 0 {
			root := roots[max(hottest, 0)]
			c.consider(root, all[weak.Make(root)])
		}
	}
}

// add takes in a sample, and returns those of its stack that could head a batch.
func (all records) add(sample machine.Sample) (roots []*machine.Code) {
	for i, code := range sample.Stack {
		// A cell's statements run once, so only a loop of theirs can gain.
		if code.IsCompiled() || code.Func().Code() != code || code.TopLevel && len(loopHeads(code.Body.(*ir.Function))) == 0 {
			continue
		}
		r := cmp.Or(all[weak.Make(code)], new(record))
		all[weak.Make(code)] = r
		if r.failed {
			continue
		}
		r.heat += sample.Time
		for _, other := range slices.Concat(sample.Stack, sample.Seen) {
			if !other.TopLevel && !slices.Contains(sample.Stack[:i+1], other) && !slices.Contains(r.companions, weak.Make(other)) {
				r.companions, r.uncached = append(r.companions, weak.Make(other)), false
			}
		}
		roots = append(roots, code)
	}
	return roots
}

func (c *Compiler) consider(root *machine.Code, r *record) {
	isHot := r.heat >= hotAfter
	if !isHot && (r.heat < warmAfter || r.uncached) {
		return
	}
	if size := root.Size; size > maxStatements {
		r.failed = true
		c.logInterpreted(root, fmt.Errorf("it has %d statements, and the limit is %d", size, maxStatements))
		return
	}
	companions := alive(r.companions)
	slices.SortFunc(companions, compareCodes)
	switch err := c.compile(context.Background(), gather(append([]*machine.Code{root}, companions...), batchStatements), isHot); {
	case err == nil:
		*r = record{}
	case errors.Is(err, errUncached):
		r.uncached = true
	default:
		r.failed = true
	}
}

// compareCodes orders functions by what is the same in every run.
func compareCodes(a, b *machine.Code) int {
	bySite := func(x, y machine.Site) int { return cmp.Or(cmp.Compare(x.Line, y.Line), cmp.Compare(x.Text, y.Text)) }
	if order := cmp.Or(cmp.Compare(a.Name, b.Name), slices.CompareFunc(a.Sites, b.Sites, bySite)); order != 0 {
		return order
	}
	return cmp.Compare(a.Body.(*ir.Function).String(), b.Body.(*ir.Function).String())
}

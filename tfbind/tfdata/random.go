package tfdata

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A randomStep is a Shuffle, or a step whose function draws random numbers. All its
// uses in a pass have one key, so they stay aligned.
type randomStep struct {
	shuffles bool
	// settled is shared by all that cache it under one seed, since any two may meet in a Zip.
	settled atomic.Pointer[settledKey]
}

type settledKey struct {
	seed int64 // that tf.Seed had been given
	key  *tf.Tensor
}

// A fate is what the steps after a random one have made of it. Where two uses differ
// the later constant holds for both, since a cache cannot follow the other use.
type fate int

const (
	fresh             fate = iota // it draws anew for each pass, and each time it is started
	repeated                      // fresh, and a Repeat follows
	cachedAfterRepeat             // settled, but the turns within the cache differ
	cached                        // the same whenever it is started
)

type randomUse struct {
	step *randomStep
	fate fate
	key  *tf.Tensor // once a Cache has settled it
}

// randomness lists the random steps of a pipeline, each once. It is never changed.
type randomness []randomUse

func (r randomness) index(step *randomStep) int {
	return slices.IndexFunc(r, func(u randomUse) bool { return u.step == step })
}

func (r randomness) has(f fate) bool {
	return slices.ContainsFunc(r, func(u randomUse) bool { return u.fate == f })
}

// reshuffles reports whether the order differs from pass to pass.
func (r randomness) reshuffles() bool {
	return slices.ContainsFunc(r, func(u randomUse) bool { return u.step.shuffles && u.fate <= repeated })
}

func (r randomness) with(step *randomStep) randomness {
	return append(slices.Clip(r), randomUse{step: step})
}

func (r randomness) turned(from, to fate) randomness {
	r = slices.Clone(r)
	for i := range r {
		if r[i].fate == from {
			r[i].fate = to
		}
	}
	return r
}

func (r randomness) zipped(other randomness) randomness {
	r = slices.Clone(r)
	for _, u := range other {
		i := r.index(u.step)
		if i < 0 {
			r = append(r, u)
			continue
		}
		if own := r[i].fate; own != u.fate && (own == cachedAfterRepeat || u.fate == cachedAfterRepeat) {
			notice.Give("only one side of this Zip has Repeat before Cache, so what both shuffle or augment may not stay aligned; put Repeat after Cache, or Cache after Zip")
		}
		if r[i].key != nil && u.key != nil && r[i].key != u.key {
			notice.Give("the sides of this Zip were cached under different seeds, so what both shuffle or augment is not aligned; call tf.Seed before both")
		}
		r[i].fate, r[i].key = max(r[i].fate, u.fate), cmp.Or(r[i].key, u.key)
	}
	return r
}

// settle gives a key for good to each use that has none.
func (r randomness) settle(draw func() *tf.Tensor) randomness {
	r = r.turned(fresh, cached).turned(repeated, cachedAfterRepeat)
	seed := tf.RandomState().Slice("2").Value().(int64)
	for i, u := range r {
		drawn := &settledKey{seed, draw()}
		if old := u.step.settled.Load(); old == nil || old.seed != seed {
			u.step.settled.CompareAndSwap(old, drawn)
		}
		r[i].key = cmp.Or(u.key, u.step.settled.Load().key)
	}
	return r
}

// keysFrom returns a source of keys that depend on nothing but base, which may be nil.
func keysFrom(base *tf.Tensor) func() *tf.Tensor {
	count := 0
	return func() *tf.Tensor {
		count++
		key := tf.Const([]int{count, 0})
		if base != nil {
			key = key.Add(base)
		}
		return key
	}
}

// seeds returns the inputs that make step's op repeatable, and whether it is to differ
// each time that a Repeat starts it again.
func (p *pass) seeds(step *randomStep) (inputs []any, anew bool) {
	var use randomUse
	if i := p.random.index(step); i >= 0 {
		use = p.random[i]
	}
	if use.key != nil {
		p.keys[step] = use.key
	} else if p.keys[step] == nil {
		p.keys[step] = p.draw()
	}
	key := p.keys[step]
	// Two zeros would mean no seed.
	return []any{key.Slice("1"), key.Slice("0").Add(1), op("DummySeedGenerator", nil)}, use.fate != cached
}

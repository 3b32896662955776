package tfdata

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const (
	// autotune leaves a number of threads or a buffer's size to TensorFlow.
	autotune = -1
	// mostHeld limits what a step holds at once, since TensorFlow reserves room for
	// all of it, and aborts if there is none.
	mostHeld = 100_000_000
)

// step returns the dataset that an op makes of d and more inputs.
func (d *Dataset) step(name string, specs []tf.Spec, inputs ...any) *Dataset {
	return &Dataset{specs: specs, traits: d.traits, build: func(p *pass) *tf.Tensor {
		return p.dataset(name, signature(specs), append([]any{d.build(p)}, inputs...)...)
	}}
}

// regrouped is step for an op that changes what an element is.
func (d *Dataset) regrouped(name string, specs []tf.Spec, inputs ...any) *Dataset {
	next := d.step(name, specs, inputs...)
	next.paths = false
	return next
}

func (d *Dataset) mustHold(op, what string, n int) {
	d.mustExist(op)
	if n < 1 || n > mostHeld {
		panic(misuse(op, "the %s is %d, want from 1 to %d", what, n, mostHeld))
	}
}

func (d *Dataset) mustCount(op string, n int) {
	d.mustExist(op)
	if n < 0 {
		panic(misuse(op, "the count is %d, want at least 0", n))
	}
}

func optional(op string, given []int, otherwise int) int {
	if len(given) > 1 {
		panic(misuse(op, "got %d numbers, want at most one", len(given)))
	}
	return append(slices.Clip(given), otherwise)[0]
}

// Shuffle draws each element at random from a buffer of the next so many. The order
// is new on each pass, and repeats after tf.Seed. A buffer that holds all elements
// gives every order the same chance.
func (d *Dataset) Shuffle(buffer int) *Dataset {
	d.mustHold("Shuffle", "buffer's size", buffer)
	next, step := &Dataset{specs: d.specs, traits: d.traits}, &randomStep{shuffles: true}
	next.random = d.random.with(step)
	next.build = func(p *pass) *tf.Tensor {
		input := d.build(p)
		seeds, anew := p.seeds(step)
		return p.dataset("ShuffleDatasetV3", signature(d.specs, "reshuffle_each_iteration", anew), append([]any{input, buffer}, seeds...)...)
	}
	return next
}

// stacked returns the specs of size elements along a new first axis.
func stacked(specs []tf.Spec, size int) []tf.Spec {
	specs = slices.Clone(specs)
	for i, s := range specs {
		if s.Shape != nil {
			specs[i].Shape = append([]int{size}, s.Shape...)
		}
	}
	return specs
}

func (s settings) batchSize(size int) int {
	if s.dropRemainder {
		return size
	}
	return -1
}

// Batch stacks so many elements, which must have one shape, along a new first axis.
// The last batch may be smaller, unless [DropRemainder] is given.
func (d *Dataset) Batch(size int, options ...Option) *Dataset {
	d.mustHold("Batch", "size", size)
	s := settingsOf("Batch", options, "DropRemainder")
	return d.regrouped("BatchDatasetV2", stacked(d.specs, s.batchSize(size)), size, s.dropRemainder)
}

// PaddedBatch is [Dataset.Batch] for elements that differ in size. It pads each axis
// at its end to the longest in the batch: with zeros or empty strings, unless
// [PadWith] is given.
func (d *Dataset) PaddedBatch(size int, options ...Option) *Dataset {
	const name = "PaddedBatch"
	d.mustHold(name, "size", size)
	s := settingsOf(name, options, "DropRemainder", "PadWith")
	if s.padding != nil && len(s.padding) != len(d.specs) {
		panic(misuse(name, "got %d values to pad with, want one for each of %s", len(s.padding), describe(d.specs)))
	}
	var padded, values []*tf.Tensor
	for i, spec := range d.specs {
		if spec.Shape == nil {
			panic(misuse(name, "a rank is unknown in %s; set it in a Map, with Reshape", describe(d.specs)))
		}
		padding := zeroOf(spec.DType)
		if s.padding != nil {
			as("PadWith", func() { padding = tf.Const(s.padding[i], spec.DType) })
		}
		if padding.Rank() != 0 {
			panic(misuse("PadWith", "got %v, want a scalar", padding))
		}
		padded, values = append(padded, tf.Const(spec.Shape)), append(values, padding)
	}
	specs := stacked(d.specs, s.batchSize(size))
	next := &Dataset{specs: specs, traits: d.traits, build: func(p *pass) *tf.Tensor {
		return p.dataset("PaddedBatchDatasetV2", shapesOnly(specs), d.build(p), size, padded, values, s.dropRemainder)
	}}
	next.paths = false
	return next
}

func zeroOf(dtype tf.DType) *tf.Tensor {
	switch dtype {
	case tf.String:
		return tf.Const("")
	case tf.Bool:
		return tf.Const(false)
	}
	return tf.Const(0, dtype)
}

// Unbatch makes an element of each row of d's elements.
func (d *Dataset) Unbatch() *Dataset {
	d.mustExist("Unbatch")
	return d.regrouped("UnbatchDataset", rowsOf("Unbatch", d.specs))
}

// rowsOf returns the specs of one row of each tensor.
func rowsOf(op string, specs []tf.Spec) []tf.Spec {
	rows, count := slices.Clone(specs), -1
	for i, s := range specs {
		if s.Shape == nil {
			continue
		}
		if len(s.Shape) == 0 || min(count, s.Shape[0]) >= 0 && s.Shape[0] != count {
			panic(misuse(op, "got %s, want tensors with equally many rows", describe(specs)))
		}
		rows[i].Shape, count = s.Shape[1:], max(count, s.Shape[0])
	}
	return rows
}

// Window stacks each run of size elements along a new first axis, starting a run
// every shift elements. Only whole windows are given.
func (d *Dataset) Window(size, shift int) *Dataset {
	d.mustHold("Window", "size", size)
	d.mustHold("Window", "shift", shift)
	windows := d.regrouped("SlidingWindowDataset", stacked(d.specs, size), size, shift, 1)
	if traced := !op("Identity", nil, 0).HasValue(); traced {
		return windows // d may depend on Interleave's element, and nothing asks for the count there
	}
	// TensorFlow's own count is wrong, and a Cache would end there.
	return windows.counted(func() int {
		n := d.Len()
		if n < 0 {
			return -1
		}
		return max(n-size+shift, 0) / shift
	})
}

// counted tells TensorFlow how many elements a pass over d has, unless count gives -1.
func (d *Dataset) counted(count func() int) *Dataset {
	return &Dataset{specs: d.specs, traits: d.traits, build: func(p *pass) *tf.Tensor {
		if n := count(); n >= 0 {
			return p.dataset("AssertCardinalityDataset", signature(d.specs), d.build(p), n)
		}
		return d.build(p)
	}}
}

// Take gives the first count elements, or all if there are fewer.
func (d *Dataset) Take(count int) *Dataset {
	d.mustCount("Take", count)
	return d.step("TakeDataset", d.specs, count)
}

// Skip leaves out the first count elements.
func (d *Dataset) Skip(count int) *Dataset {
	d.mustCount("Skip", count)
	d.noticeSplit("Skip")
	return d.step("SkipDataset", d.specs, count)
}

// Shard gives the elements at index, index+count, index+2*count and so on.
func (d *Dataset) Shard(count, index int) *Dataset {
	d.mustExist("Shard")
	if index < 0 || index >= count {
		panic(misuse("Shard", "got the index %d, want at least 0 and less than the count, %d", index, count))
	}
	d.noticeSplit("Shard")
	return d.step("ShardDataset", d.specs, count, index)
}

func (d *Dataset) noticeSplit(op string) {
	if d.random.reshuffles() {
		notice.Give("%s of a shuffled dataset picks other elements on each pass, so the parts of a split overlap; split before Shuffle, or give ImageFolder a Subset", op)
	}
}

// Repeat goes through d count times or, with no count, for ever. Each time is
// shuffled and augmented anew.
func (d *Dataset) Repeat(count ...int) *Dataset {
	const forever = -1
	d.mustCount("Repeat", optional("Repeat", count, 0))
	next := d.step("RepeatDataset", d.specs, optional("Repeat", count, forever))
	next.random = d.random.turned(fresh, repeated)
	return next
}

// Prefetch keeps elements ready while the consumer works: as many as given, or as
// TensorFlow finds useful.
func (d *Dataset) Prefetch(count ...int) *Dataset {
	d.mustHold("Prefetch", "count", optional("Prefetch", count, 1))
	return d.step("PrefetchDataset", d.specs, optional("Prefetch", count, autotune))
}

// Cache keeps the elements of the first whole pass in memory, and gives later passes
// those. What is random before it is therefore settled now, also for any other Cache
// of it until [tf.Seed] is given another seed: shuffle and augment after it.
func (d *Dataset) Cache() *Dataset {
	d.mustExist("Cache")
	key := tf.RandomKey()
	if !key.HasValue() {
		panic(misuse("Cache", "all the calls of a traced function would share one cache; put Cache after Interleave"))
	}
	cache := tf.Op("AnonymousMemoryCache", nil, nil) // it lasts as long as the second output
	settled := *d
	settled.random = d.random.settle(keysFrom(key))
	input := &settled
	if settled.random.has(cachedAfterRepeat) {
		// A cache that was left unfinished starts its input again, whose seeds would then
		// have moved on. Interleave makes it anew each time.
		input = Rows([]int{0}).Interleave(func(*tf.Tensor) *Dataset { return &settled }, 1).counted(d.Len)
	}
	return &Dataset{specs: d.specs, traits: settled.traits, build: func(p *pass) *tf.Tensor {
		return p.dataset("CacheDatasetV2", signature(d.specs), p.buildApart(input, keysFrom(key)), "", cache[0])
	}}
}

// Zip joins the datasets' elements side by side, and ends with the shortest. A
// shuffled or augmented dataset that several of them come from is the same in each: if
// one caches it, the others too give what [Dataset.Cache] settled.
func Zip(datasets ...*Dataset) *Dataset {
	if len(datasets) == 0 {
		panic(misuse("Zip", "got no datasets, want at least one"))
	}
	datasets = slices.Clone(datasets)
	next := new(Dataset)
	for _, d := range datasets {
		d.mustExist("Zip")
		next.specs = append(next.specs, d.specs...)
		next.random, next.hasEffects = next.random.zipped(d.random), next.hasEffects || d.hasEffects
	}
	next.build = func(p *pass) *tf.Tensor {
		handles := make([]*tf.Tensor, len(datasets))
		for i, d := range datasets {
			handles[i] = d.build(p)
		}
		return p.dataset("ZipDataset", signature(next.specs), handles)
	}
	return next
}

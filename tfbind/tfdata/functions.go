package tfdata

import (
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Map replaces each element by what fn returns for it. fn takes an element's tensors
// as separate *tf.Tensor parameters or as one []*tf.Tensor, and returns any number of
// either. It may be a *tf.Func.
//
// fn runs now, to be traced as by tf.Function; TensorFlow then runs its ops on
// several elements at once, and keeps their order. It may use tensors, variables and
// tables from outside. Its random ops differ for each element and pass, and repeat
// after tf.Seed. If it changes a variable, it takes one element at a time.
func (d *Dataset) Map(fn any) *Dataset {
	d.mustExist("Map")
	body := callable("Map", fn, d.specs)
	if d.paths {
		return d.mapFiles(body, func(path *tf.Tensor) { body([]*tf.Tensor{path}) })
	}
	return d.mapped(body)
}

func (d *Dataset) mapped(body func([]*tf.Tensor) []*tf.Tensor) *Dataset {
	f := tracer.Trace("Map", d.specs, func(element []*tf.Tensor) []*tf.Tensor {
		results := body(element)
		if len(results) == 0 || slices.Contains(results, nil) {
			panic(misuse("Map", "the function returns nothing or a nil, want at least one tensor; Filter leaves elements out"))
		}
		return results
	})
	as("Map", f.CheckSizes)
	next := &Dataset{specs: specsOf(f.Results), traits: traits{random: d.random, hasEffects: d.hasEffects || f.Assigns}}
	step := new(randomStep)
	if f.Random {
		next.random = d.random.with(step)
	}
	next.build = func(p *pass) *tf.Tensor {
		input := p.seeded(step, f, d)
		attrs := signature(next.specs, "f", f.Body, "preserve_cardinality", true)
		if f.Assigns {
			return p.dataset("MapDataset", attrs, input, f.Captures)
		}
		attrs["deterministic"] = "true"
		return p.dataset("ParallelMapDatasetV2", attrs, input, f.Captures, autotune)
	}
	return next
}

// mapFiles is mapped for elements that start with a path. TensorFlow's errors name
// no file, so each call notes its path until it succeeds. After a failure, try is
// run on those that are left, of which some were only cut off.
func (d *Dataset) mapFiles(body func([]*tf.Tensor) []*tf.Tensor, try func(path *tf.Tensor)) *Dataset {
	var open *tf.Tensor
	tf.Eagerly(func() {
		open = op("AnonymousMutableHashTable", tf.Attrs{"key_dtype": tf.String, "value_dtype": tf.Int64})
	})
	next := d.mapped(func(element []*tf.Tensor) []*tf.Tensor {
		// IdentityN gives no output before it has all its inputs, which sets the order.
		key := element[0].Reshape(1)
		tf.Op("LookupTableInsertV2", []any{open, key, []int{0}}, nil)
		noted := op("LookupTableSizeV2", nil, open)
		results := body(tf.Op("IdentityN", []any{append(element, noted)}, nil)[:len(element)])
		if slices.Contains(results, nil) {
			return results
		}
		done := tf.Op("IdentityN", []any{append([]*tf.Tensor{key}, results...)}, nil)
		tf.Op("LookupTableRemoveV2", []any{open, done[0]}, nil)
		return done[1:]
	})
	findCulprit := func() (named error) {
		tf.Eagerly(func() {
			paths := op("LookupTableExportV2", tf.Attrs{"Tkeys": tf.String, "Tvalues": tf.Int64}, open).Flat().([]string)
			for _, path := range slices.Sorted(slices.Values(paths)) {
				if err := tf.Try(func() { try(tf.Const(path)) }); err != nil {
					named = plainly("read "+path, err)
					return
				}
			}
		})
		return named
	}
	build := next.build
	next.build = func(p *pass) *tf.Tensor {
		if !next.hasEffects {
			p.culprits = append(p.culprits, findCulprit)
		}
		return build(p)
	}
	return next
}

// seeded builds the input of the step that calls f: the elements of d and, if f is
// random, a state of its own with each.
func (p *pass) seeded(step *randomStep, f *function, d *Dataset) *tf.Tensor {
	input := d.build(p)
	if !f.Random {
		return input
	}
	seeds, anew := p.seeds(step)
	numbers := p.dataset("RandomDatasetV2", signature([]tf.Spec{tf.Input("", tf.Int64)}, "rerandomize_each_iteration", anew), seeds...)
	states := p.dataset("BatchDatasetV2", signature([]tf.Spec{stateSpec}), numbers, stateSpec.Shape[0], true)
	return p.dataset("ZipDataset", signature(append(slices.Clip(d.specs), stateSpec)), []*tf.Tensor{input, states})
}

var stateSpec = tf.Input("", tf.Int64, 3)

// callable returns fn as a function of a list of tensors.
func callable(op string, fn any, specs []tf.Spec) func([]*tf.Tensor) []*tf.Tensor {
	f, isFunc := fn.(*tf.Func)
	if !isFunc {
		mustTake(op, fn, specs)
		as(op, func() { f = tf.Function(fn) })
	}
	return func(element []*tf.Tensor) []*tf.Tensor {
		args := make([]any, len(element))
		for i, t := range element {
			args[i] = t
		}
		return f.CallAll(args...)
	}
}

var tensorType, listType = reflect.TypeFor[*tf.Tensor](), reflect.TypeFor[[]*tf.Tensor]()

// mustTake checks that fn is a function of such tensors, of which the last
// parameter may take any number as a list.
func mustTake(op string, fn any, specs []tf.Spec) {
	f := reflect.ValueOf(fn)
	if f.Kind() != reflect.Func || f.IsNil() {
		panic(misuse(op, "got %T, want a function that is not nil", fn))
	}
	params := slices.Collect(f.Type().Ins())
	fits := len(params) == len(specs)
	if last := len(params) - 1; last >= 0 && params[last] == listType {
		params, fits = params[:last], last <= len(specs)
	}
	if !fits || slices.ContainsFunc(params, func(t reflect.Type) bool { return !tensorType.AssignableTo(t) }) {
		panic(misuse(op, "got a %T, want a *tf.Tensor parameter for each of %s, or one []*tf.Tensor", fn, describe(specs)))
	}
}

// Filter keeps the elements for which fn returns true, as a bool scalar. fn is
// otherwise as for [Dataset.Map].
func (d *Dataset) Filter(fn any) *Dataset {
	d.mustExist("Filter")
	test, n := callable("Filter", fn, d.specs), len(d.specs)
	// Map runs the test, since it does so in parallel and can seed it.
	marked := d.mapped(func(element []*tf.Tensor) []*tf.Tensor {
		keep := test(element)
		if len(keep) != 1 || keep[0] == nil || keep[0].DType() != tf.Bool || keep[0].Rank() > 0 {
			panic(misuse("Filter", "the function returns %v, want one bool scalar; All and Any make one of several", keep))
		}
		return append(element, keep[0])
	})
	isMarked := tracer.Trace("Filter", marked.specs, func(element []*tf.Tensor) []*tf.Tensor { return element[n:] })
	kept := &Dataset{specs: marked.specs, traits: marked.traits, build: func(p *pass) *tf.Tensor {
		return p.dataset("FilterDataset", signature(marked.specs, "predicate", isMarked.Body), marked.build(p), isMarked.Captures)
	}}
	next := kept.cheaplyMapped(func(element []*tf.Tensor) []*tf.Tensor { return element[:n] })
	next.paths = d.paths
	return next
}

// cheaplyMapped is mapped for a function that is not worth a thread, nor random.
func (d *Dataset) cheaplyMapped(body func([]*tf.Tensor) []*tf.Tensor) *Dataset {
	f := tracer.Trace("Map", d.specs, body)
	specs := specsOf(f.Results)
	return &Dataset{specs: specs, traits: d.traits, build: func(p *pass) *tf.Tensor {
		attrs := signature(specs, "f", f.Body, "preserve_cardinality", true, "force_synchronous", true)
		return p.dataset("MapDataset", attrs, d.build(p), f.Captures)
	}}
}

// Interleave makes a dataset of each element with fn, and takes one element in turn
// from each of cycle such datasets, opening the next when one ends. With a cycle of
// 1 they simply follow each other. fn takes what [Dataset.Map]'s does and returns a
// *Dataset; it is traced now and for each pass.
//
//	tfdata.Files("train-*.tfrecord").Shuffle(100).Interleave(tfdata.Records, 4)
func (d *Dataset) Interleave(fn any, cycle int) *Dataset {
	const name = "Interleave"
	d.mustHold(name, "cycle", cycle)
	mustTake(name, fn, d.specs)
	var first *Dataset
	trial := tracer.Trace(name, d.specs, func(element []*tf.Tensor) []*tf.Tensor {
		first = datasetOf(fn, element)
		return element
	})
	next := &Dataset{specs: first.specs, traits: traits{random: d.random, hasEffects: d.hasEffects || first.hasEffects}}
	step := &randomStep{shuffles: first.random.reshuffles()}
	if trial.Random || first.random.has(fresh) || first.random.has(repeated) {
		next.random = d.random.with(step)
	}
	next.build = func(p *pass) *tf.Tensor {
		f := tracer.Trace(name, d.specs, func(element []*tf.Tensor) []*tf.Tensor {
			inner := datasetOf(fn, element)
			if describe(inner.specs) != describe(next.specs) {
				panic(misuse(name, "the function now gives %s, and at first gave %s", describe(inner.specs), describe(next.specs)))
			}
			return []*tf.Tensor{p.buildApart(inner, tf.RandomKey)}
		})
		p.functions = append(p.functions, f)
		return p.dataset("InterleaveDataset", signature(next.specs, "f", f.Body), p.seeded(step, f, d), f.Captures, cycle, 1)
	}
	return next
}

// datasetOf calls a function that mustTake has checked.
func datasetOf(fn any, element []*tf.Tensor) *Dataset {
	f := reflect.ValueOf(fn)
	if f.Type().NumOut() != 1 || f.Type().Out(0) != reflect.TypeFor[*Dataset]() {
		panic(misuse("Interleave", "got a %T, want a function that returns a *tfdata.Dataset", fn))
	}
	var args []reflect.Value
	for i := range f.Type().NumIn() {
		if f.Type().In(i) == listType {
			args = append(args, reflect.ValueOf(element[i:]))
		} else {
			args = append(args, reflect.ValueOf(element[i]))
		}
	}
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	d := call(args)[0].Interface().(*Dataset)
	d.mustExist("Interleave")
	return d
}

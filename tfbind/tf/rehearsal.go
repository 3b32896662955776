package tf

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

// longestRehearsal ends one that its many small ops, or changed state, make slow.
const longestRehearsal = 10 * time.Second

// A rehearsal walks an op again without any effect, on copies of its variables, and
// tells an observer of each op inside. It fails at one that needs other state.
type rehearsal func(observer) error

type observer func(s step, took time.Duration, failure *Error)

// rehearsalOf is set by init because it runs ops. Were execute recursive, the
// compiler would move the operands of every op to the heap.
var rehearsalOf func(step) rehearsal

func init() {
	rehearsalOf = func(s step) rehearsal {
		for i, t := range s.inputs {
			if t.resource == nil {
				s.inputs[i] = t.alias("") // the caller may close its own
			}
		}
		return s.rehearse
	}
}

func (s step) rehearse(observe observer) error {
	ctx, cancel := context.WithTimeout(caller.Context(), longestRehearsal)
	defer cancel()
	w := walker{ctx: ctx, run: func(s step) (outputs []*Tensor) {
		if !s.harmless() {
			if s.kernel.outputs > 0 {
				panic(errorf(s.kernel.def.Name, nil, "it cannot be rehearsed"))
			}
			return nil
		}
		began := time.Now()
		e, failed := errors.AsType[*Error](Try(func() { outputs = s.kernel.execute(s.device, s.inputs, nil) }))
		observe(s, time.Since(began), e)
		if failed {
			panic(e)
		}
		return outputs
	}}
	return Try(func() {
		Eagerly(func() {
			copies := map[*Tensor]*Tensor{}
			for _, t := range s.inputs {
				if t.resource != nil && copies[t] == nil {
					copies[t] = Variable(t.snapshot())
				}
			}
			s.inputs = substituted(s.inputs, copies)
			w.op(s)
		})
	})
}

// harmless reports whether running s once more changes nothing but its variables.
func (s step) harmless() bool {
	k := s.kernel
	switch k.def.Name {
	case "Assert", "CheckNumerics", "CheckNumericsV2", "LookupTableFindV2", "LookupTableSizeV2", "LookupTableExportV2":
		return true
	}
	isHandle := func(t *Tensor) bool { return t.dtype == Resource }
	switch {
	case !k.def.Stateful:
		return true
	case k.keeps || k.blocks || len(k.functions) > 0 || slices.ContainsFunc(s.inputs, isHandle):
		return false
	}
	return k.def.Attr("seed2") != nil || slices.ContainsFunc(s.inputs, (*Tensor).IsVariable)
}

// failure returns the error for a run of k that TensorFlow refused. Of a failure
// inside a function it tells neither the op nor the line, so a rehearsal finds them.
func (k *kernel) failure(err error, device string, inputs []*Tensor) *Error {
	if !k.walkable() {
		return wrapError(k.def.Name, err, inputs...)
	}
	whole := wrapError(k.def.Name, err, inputs[:len(inputs)-len(k.functions[0].outside)]...)
	status, refused := errors.AsType[*tfbind.Status](err)
	if !refused || slices.Contains([]int{tfbind.Cancelled, tfbind.ResourceExhausted, tfbind.Aborted, tfbind.Unavailable}, status.Code) {
		return whole
	}
	// What the call assigned before it failed may make another op fail now.
	assigns := slices.ContainsFunc(k.functions, func(f *function) bool { return slices.ContainsFunc(f.body.trace.steps, step.assigns) })
	found := whole
	_ = rehearsalOf(step{kernel: k, device: device, inputs: slices.Clone(inputs)})(func(s step, _ time.Duration, e *Error) {
		if e == nil {
			return
		}
		again, _ := errors.AsType[*tfbind.Status](e)
		if again != nil && again.Code == status.Code && (!assigns || withoutNumbers(e.Message) == withoutNumbers(whole.Message)) {
			inner := *whole
			inner.Op, inner.Operands = s.kernel.def.Name, e.Operands
			found = s.site.explain(&inner)
		}
	})
	return found
}

var digits = lazyRegexp(`-?\d+`)

func withoutNumbers(text string) string { return digits().ReplaceAllString(text, "") }

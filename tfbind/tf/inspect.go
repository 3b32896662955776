package tf

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/optime"
	"github.com/tfrepl/tfrepl/tfbind/hook/traces"
)

// executeRecorded is execute for an op that the user asked for, which a profile counts.
func (k *kernel) executeRecorded(device string, inputs, outputs []*Tensor) []*Tensor {
	r := optime.Active()
	if r == nil {
		return k.execute(device, inputs, outputs)
	}
	first, began := !k.idle.ran.Load(), time.Now()
	outputs = k.execute(device, inputs, outputs)
	took := time.Since(began)
	if !k.walkable() {
		recordTime(r, k.def.Name, inputs, took)
		return outputs
	}
	r.Called(k, took, first, func() (optime.Op, optime.Rehearsal) {
		f := k.functions[0]
		op := optime.Op{Name: k.def.Name, Operands: describeAll(inputs[:len(inputs)-len(f.outside)]), Line: f.body.trace.line, Traced: true}
		return op, rehearsalOf(step{kernel: k, device: device, inputs: slices.Clone(inputs)}).timed
	})
	return outputs
}

// inspectRun shows a session's run to a profile and to CheckNaN, as one op.
func inspectRun(r *request, results []*Tensor, began time.Time) {
	if recorder := optime.Active(); recorder != nil {
		recordTime(recorder, r.op, r.values, time.Since(began))
	}
	if !checkingNaN() {
		return
	}
	fed := slices.Clone(r.values)
	for i, t := range fed {
		if t.resource != nil {
			fed[i] = t.snapshot()
		}
	}
	fetched := slices.DeleteFunc(slices.Clone(results), func(t *Tensor) bool { return t == nil })
	if e := checkNumbers(r.op, nil, fed, fetched); e != nil {
		e.Message += "; a session is checked as a whole, but a model's Func op by op"
		panic(e)
	}
}

func recordTime(r *optime.Recorder, op string, inputs []*Tensor, took time.Duration) {
	var room [128]byte
	key := append(append(room[:0], op...), 0)
	for _, t := range inputs {
		key = append(key, byte(t.dtype), byte(len(t.shape)))
		for _, size := range t.shape {
			key = binary.AppendUvarint(key, uint64(size))
		}
	}
	r.Ran(key, took, func() optime.Op { return optime.Op{Name: op, Operands: describeSome(inputs)} })
}

func describeSome(tensors []*Tensor) string {
	const most = 4
	if len(tensors) > most {
		return fmt.Sprintf("%s and %d more", describeAll(tensors[:most]), len(tensors)-most)
	}
	return describeAll(tensors)
}

// timed returns each op with its time. An op's first run makes its kernel, so a
// brief rehearsal is made again.
func (rehearse rehearsal) timed() (ops []optime.Op) {
	for range 2 {
		ops = nil
		began := time.Now()
		err := rehearse(func(s step, took time.Duration, _ *Error) {
			op := optime.Op{Name: s.kernel.def.Name, Operands: describeSome(s.inputs), Line: s.site.String(), Traced: true, Calls: 1, Time: took}
			if s.site.isGradient() {
				op.Line += ", gradient of " + s.site.gradientOf
			}
			if s.outputs != nil { // or it only hands a result over
				ops = append(ops, op)
			}
		})
		if err != nil {
			return nil
		}
		if time.Since(began) > longestRehearsal/5 {
			break
		}
	}
	return ops
}

// whyAgain says why none of f's traces serves a call, or is "" if it has had none.
func (f *Func) whyAgain(device string, flat []any) string {
	list := f.variants.Load()
	if list == nil {
		return ""
	}
	last := (*list)[len(*list)-1]
	switch {
	case last.epoch != traces.Epoch():
		return "a name was declared again"
	case last.device != device:
		return "it was called on another device"
	case len(last.args) != len(flat):
		return "a list has another length"
	}
	for i, own := range last.args {
		if sameArgument(own, flat[i]) {
			continue
		}
		now, before := describeArgument(flat[i]), describeArgument(own)
		if now == before {
			return "an argument is another " + now
		}
		return fmt.Sprintf("an argument is %s, and was %s", now, before)
	}
	return "its trace had been dropped"
}

func describeArgument(arg any) string {
	switch arg := arg.(type) {
	case *Tensor:
		if arg.IsVariable() {
			return "variable"
		}
		if arg.native.probabilities {
			return arg.describe() + " of probabilities"
		}
		return arg.describe()
	case plainValue:
		return fmt.Sprintf("%.40s", fmt.Sprint(arg.value))
	}
	return fmt.Sprint(arg)
}

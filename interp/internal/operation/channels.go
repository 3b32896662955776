package operation

import (
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// MakeChan takes a size.
type MakeChan struct{ Chan reflect.Type }

func (o MakeChan) Func() reflect.Value {
	both := reflect.ChanOf(reflect.BothDir, o.Chan.Elem())
	return unary(intType, o.Chan, func(size reflect.Value) reflect.Value {
		if size.Int() < 0 {
			panic(machine.RuntimeError("makechan: size out of range"))
		}
		return celltype.Adapt(reflect.MakeChan(both, int(size.Int())), o.Chan)
	})
}

// choose is a blocking select that an interrupt ends.
func choose(cases ...reflect.SelectCase) (chosen int, received reflect.Value, ok bool) {
	interrupt := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(machine.Interruption())}
	chosen, received, ok = reflect.Select(append(cases, interrupt))
	if chosen == len(cases) {
		machine.Stop()
	}
	return chosen, received, ok
}

// Send takes a channel and a value.
type Send struct{ Chan reflect.Type }

func (o Send) Func() reflect.Value {
	return function(types{o.Chan, o.Chan.Elem()}, nil, func(args values) values {
		if machine.Interruption() == nil {
			args[0].Send(args[1])
		} else if !args[0].TrySend(args[1]) {
			choose(reflect.SelectCase{Dir: reflect.SelectSend, Chan: args[0], Send: args[1]})
		}
		return nil
	})
}

// Receive takes a channel, and returns a value and whether it was sent.
type Receive struct{ Chan reflect.Type }

func (o Receive) Func() reflect.Value {
	return function(types{o.Chan}, types{o.Chan.Elem(), boolType}, func(args values) values {
		receive := args[0].TryRecv
		if machine.Interruption() == nil {
			receive = args[0].Recv
		}
		received, ok := receive()
		if !received.IsValid() {
			_, received, ok = choose(reflect.SelectCase{Dir: reflect.SelectRecv, Chan: args[0]})
		}
		return values{received, reflect.ValueOf(ok)}
	})
}

// Select takes each case's channel, followed by the value if it sends. It returns
// the index of the chosen case, or -1; whether a receive succeeded; and a value for
// each case that receives.
type Select struct {
	Cases    []Case
	Blocking bool
}

// A Case is one communication of a select statement.
type Case struct {
	Chan reflect.Type
	Send bool
}

func (o *Select) Func() reflect.Value {
	in, out := types{}, types{intType, boolType}
	resultOf := make([]int, len(o.Cases))
	for i, c := range o.Cases {
		in = append(in, c.Chan)
		if c.Send {
			in = append(in, c.Chan.Elem())
		} else {
			resultOf[i], out = len(out), append(out, c.Chan.Elem())
		}
	}
	zeros := make(values, len(out))
	for i, t := range out {
		zeros[i] = reflect.Zero(t)
	}
	return function(in, out, func(args values) values {
		chosen, received, ok := o.wait(args)
		results := slices.Clone(zeros)
		if chosen == len(o.Cases) {
			chosen = -1
		} else if !o.Cases[chosen].Send {
			results[resultOf[chosen]] = received
		}
		results[0], results[1] = reflect.ValueOf(chosen), reflect.ValueOf(ok)
		return results
	})
}

func (o *Select) wait(args values) (chosen int, received reflect.Value, ok bool) {
	cases := make([]reflect.SelectCase, len(o.Cases), len(o.Cases)+1)
	for i, c := range o.Cases {
		cases[i], args = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: args[0]}, args[1:]
		if c.Send {
			cases[i].Dir, cases[i].Send, args = reflect.SelectSend, args[0], args[1:]
		}
	}
	if o.Blocking {
		return choose(cases...)
	}
	return reflect.Select(append(cases, reflect.SelectCase{Dir: reflect.SelectDefault}))
}

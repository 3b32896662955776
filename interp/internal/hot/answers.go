package hot

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// A twin has no methods, so compiled code cannot ask the runtime about an
// interface's dynamic type. It looks the type word up in a table of answers, which
// the interpreter's own operation fills.

// An answer is what an operation does for one type word.
type answer struct {
	key unsafe.Pointer
	// word is the type word of the result, or nil if an assertion fails. For a method
	// it is a function that takes the data word as the receiver.
	word   unsafe.Pointer
	invoke *unsafe.Pointer // where a method's compiled entry is, once it has one
}

// A question works out the answer from an interface that holds a zero value, or is nil.
type question func(x reflect.Value) answer

type answers struct {
	likely [32]atomic.Pointer[answer] // by a hash of the key, which the prelude repeats

	iface    reflect.Type
	question question
	all      atomic.Pointer[map[unsafe.Pointer]*answer] // never changed, only replaced
	adding   sync.Mutex
}

var (
	noEntry    unsafe.Pointer
	unanswered = &answer{key: unsafe.Pointer(&noEntry)}
)

func newAnswers(iface reflect.Type, q question) *answers {
	a := &answers{iface: iface, question: q}
	a.all.Store(&map[unsafe.Pointer]*answer{})
	for i := range a.likely {
		a.likely[i].Store(unanswered)
	}
	return a
}

func (a *answers) ask(key unsafe.Pointer) *answer {
	if known := (*a.all.Load())[key]; known != nil {
		return known
	}
	x := interfaceOf(a.iface, key, nil)
	if !x.IsNil() && !isPointerShaped(x.Elem().Type()) {
		x = interfaceOf(a.iface, key, reflect.New(x.Elem().Type()).UnsafePointer())
	}
	found := a.question(x)
	found.key = key

	a.adding.Lock()
	defer a.adding.Unlock()
	all := maps.Clone(*a.all.Load())
	all[key] = &found
	a.all.Store(&all)
	a.likely[uintptr(key)*0x9e3779b97f4a7c15>>59].CompareAndSwap(unanswered, &found)
	return &found
}

func interfaceOf(iface reflect.Type, tab, data unsafe.Pointer) reflect.Value {
	return reflect.NewAt(iface, unsafe.Pointer(&[2]unsafe.Pointer{tab, data})).Elem()
}

// wordOf returns the first word of x as a value of type t.
func wordOf(t reflect.Type, x reflect.Value) unsafe.Pointer {
	variable := reflect.New(t)
	variable.Elem().Set(x)
	return *(*unsafe.Pointer)(variable.UnsafePointer())
}

func typeWord(iface, dynamic reflect.Type) unsafe.Pointer {
	return wordOf(iface, reflect.Zero(dynamic))
}

func convertInterface(op operation.Adapt) question {
	return func(x reflect.Value) answer { return answer{word: wordOf(op.To, celltype.Adapt(x, op.To))} }
}

func assertType(op operation.Assert) question {
	return func(x reflect.Value) answer {
		switch {
		case x.IsNil() || !op.Admits(x.Elem().Type()):
			return answer{}
		case op.To.Kind == reflect.Interface:
			return answer{word: wordOf(op.To.Storage(), celltype.Current(x.Elem()))}
		}
		return answer{word: wordOf(x.Type(), x)}
	}
}

func findMethod(op operation.Invoke) question {
	return func(x reflect.Value) answer {
		interpreted := op.Func()
		in := slices.Collect(interpreted.Type().Ins())
		in[0] = reflect.TypeFor[unsafe.Pointer]()
		signature := reflect.FuncOf(in, slices.Collect(interpreted.Type().Outs()), false)
		tab := wordOf(x.Type(), x)
		method, invoke := reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
			args[0] = interfaceOf(x.Type(), tab, args[0].UnsafePointer())
			return rtype.Body(interpreted)(args)
		}), &noEntry
		if !x.IsNil() {
			if own, _ := op.Resolve(x.Elem().Type()); own != nil {
				invoke = own.InvokeEntry()
			} else if compiled := compiledMethod(op, x.Elem().Type(), signature); compiled.IsValid() {
				method = compiled
			}
		}
		return answer{word: wordOf(method.Type(), method), invoke: invoke}
	}
}

// compiledMethod returns a compiled type's method if it can be called with the
// signature, whose receiver is an interface's data word; or else the zero Value.
func compiledMethod(op operation.Invoke, receiver, signature reflect.Type) reflect.Value {
	if !isPointerShaped(receiver) {
		receiver = reflect.PointerTo(receiver)
	}
	_, method := op.Resolve(receiver)
	if !method.IsValid() {
		return method
	}
	in := slices.Collect(signature.Ins())
	in[0] = method.Type().In(0)
	if !celltype.SameLayout(method.Type(), reflect.FuncOf(in, slices.Collect(signature.Outs()), false)) {
		return reflect.Value{}
	}
	return method
}

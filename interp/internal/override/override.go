// Package override replaces the compiled functions that a cell cannot call as they
// are: they would end the process, ignore an interrupt, fail when a cell runs a
// second time, or see the interpreter in place of the cell.
package override

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// Of returns what a cell calls in place of the compiled function fn, named like
// "os.Exit" or "(*sync.Mutex).Lock". For most that is fn.
func Of(name string, fn reflect.Value) reflect.Value {
	if replace := replacements[name]; replace != nil {
		return replace(fn)
	}
	return fn
}

// IsMethodName reports whether a method of that name is replaced on some type.
func IsMethodName(method string) bool { return methodNames()[method] }

var methodNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for name := range replacements {
		if _, method, ok := strings.Cut(name, ")."); ok {
			names[method] = true
		}
	}
	return names
})

// A replacement is given the original function.
type replacement func(original reflect.Value) reflect.Value

func with(fn any) replacement {
	return func(reflect.Value) reflect.Value { return reflect.ValueOf(fn) }
}

var replacements = map[string]replacement{
	"os.Exit":               with(exit),
	"syscall.Exit":          with(exit),
	"log.Fatal":             with(func(v ...any) { fatal(log.Default(), fmt.Sprint(v...)) }),
	"log.Fatalf":            with(func(format string, v ...any) { fatal(log.Default(), fmt.Sprintf(format, v...)) }),
	"log.Fatalln":           with(func(v ...any) { fatal(log.Default(), fmt.Sprintln(v...)) }),
	"(*log.Logger).Fatal":   with(func(l *log.Logger, v ...any) { fatal(l, fmt.Sprint(v...)) }),
	"(*log.Logger).Fatalf":  with(func(l *log.Logger, format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) }),
	"(*log.Logger).Fatalln": with(func(l *log.Logger, v ...any) { fatal(l, fmt.Sprintln(v...)) }),
	"flag.Parse":            with(func() { _ = parseFlags(flag.CommandLine, os.Args[1:]) }),
	"(*flag.FlagSet).Parse": with(parseFlags),

	"time.AfterFunc": with(func(d time.Duration, f func()) *time.Timer { return time.AfterFunc(d, machine.AsChild(f)) }),
	"context.AfterFunc": with(func(ctx context.Context, f func()) func() bool {
		return context.AfterFunc(ctx, machine.AsChild(f))
	}),
	"(*sync.WaitGroup).Go": with(func(wg *sync.WaitGroup, f func()) { wg.Go(machine.AsChild(f)) }),
	"runtime.SetFinalizer": with(setFinalizer),
	"github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled.Pull": supervisePull,

	"time.Sleep":             with(sleep),
	"(*sync.WaitGroup).Wait": with(func(wg *sync.WaitGroup) { await(wg.Wait, func() {}) }),
	"(*sync.Mutex).Lock":     with(lock),
	"(*sync.Mutex).Unlock":   with(unlock),
	"(*sync.RWMutex).Lock":   with(lockToWrite),
	"(*sync.RWMutex).RLock":  with(lockToRead),

	"runtime.Caller":                 with(caller),
	"errors.As":                      with(errorsAs),
	"(*reflect.rtype).Implements":    onCellInterface(implements),
	"(*reflect.rtype).AssignableTo":  onCellInterface(implements),
	"(*reflect.rtype).ConvertibleTo": onCellInterface(implements),
	"(*reflect.rtype).NumMethod":     onCellInterface(numMethod),
	"(*reflect.rtype).Method":        onCellInterface(listMethods),
	"(*reflect.rtype).MethodByName":  onCellInterface(listMethods),
	"(*reflect.rtype).Methods":       onCellInterface(listMethods),
}

func caller(skip int) (pc uintptr, file string, line int, ok bool) {
	if stack := machine.Stack(); skip >= 0 && skip < len(stack) {
		return 0, stack[skip].File, stack[skip].Line, true
	}
	return 0, "", 0, false
}

// setFinalizer runs the finalizer on a goroutine of its own, since a failure
// ends the goroutine, and the runtime has only one for all finalizers.
func setFinalizer(object, finalizer any) {
	fn := reflect.ValueOf(finalizer)
	if fn.Kind() == reflect.Func && fn.Type().NumIn() == 1 {
		signature := reflect.FuncOf([]reflect.Type{fn.Type().In(0)}, nil, false)
		finalizer = reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
			go fn.Call(args)
			return nil
		}).Interface()
	}
	runtime.SetFinalizer(object, finalizer)
}

// supervisePull replaces what the stand-in for iter.Pull calls.
func supervisePull(original reflect.Value) reflect.Value {
	type sequence = func(yield func() bool)
	pull := original.Interface().(func(sequence) (func() bool, func()))
	return reflect.ValueOf(func(seq sequence) (next func() bool, stop func()) {
		return pull(func(yield func() bool) { machine.RunCoroutine(func() { seq(yield) }) })
	})
}

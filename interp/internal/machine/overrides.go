package machine

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"reflect"
	"runtime"
	"sync"
	"time"
)

// Override returns what a cell calls in place of the compiled function fn,
// named like "os.Exit" or "(*sync.Mutex).Lock". For most that is fn. The others
// would end the process, ignore an interrupt, or see the interpreter.
func Override(name string, fn reflect.Value) reflect.Value {
	if replacement := override(name); replacement != nil {
		return reflect.ValueOf(replacement)
	}
	switch name {
	case "(*reflect.rtype).Implements", "(*reflect.rtype).AssignableTo", "(*reflect.rtype).ConvertibleTo",
		"(*reflect.rtype).NumMethod", "(*reflect.rtype).Method", "(*reflect.rtype).MethodByName", "(*reflect.rtype).Methods":
		return reflect.MakeFunc(fn.Type(), func(args []reflect.Value) []reflect.Value { return reflectOnInterface(name, fn, args) })
	}
	return fn
}

func override(name string) any {
	switch name {
	case "os.Exit", "syscall.Exit":
		return exit
	case "log.Fatal":
		return func(v ...any) { fatal(log.Default(), fmt.Sprint(v...)) }
	case "log.Fatalf":
		return func(format string, v ...any) { fatal(log.Default(), fmt.Sprintf(format, v...)) }
	case "log.Fatalln":
		return func(v ...any) { fatal(log.Default(), fmt.Sprintln(v...)) }
	case "(*log.Logger).Fatal":
		return func(l *log.Logger, v ...any) { fatal(l, fmt.Sprint(v...)) }
	case "(*log.Logger).Fatalf":
		return func(l *log.Logger, format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) }
	case "(*log.Logger).Fatalln":
		return func(l *log.Logger, v ...any) { fatal(l, fmt.Sprintln(v...)) }
	case "flag.Parse":
		return func() { _ = parseFlags(flag.CommandLine, os.Args[1:]) }
	case "(*flag.FlagSet).Parse":
		return parseFlags
	case "time.AfterFunc":
		return func(d time.Duration, f func()) *time.Timer { return time.AfterFunc(d, asChild(f)) }
	case "context.AfterFunc":
		return func(ctx context.Context, f func()) func() bool { return context.AfterFunc(ctx, asChild(f)) }
	case "(*sync.WaitGroup).Go":
		return func(wg *sync.WaitGroup, f func()) { wg.Go(asChild(f)) }
	case "time.Sleep":
		return sleep
	case "(*sync.WaitGroup).Wait":
		return func(wg *sync.WaitGroup) { await(wg.Wait, func() {}) }
	case "(*sync.Mutex).Lock":
		return func(m *sync.Mutex) { acquire(m.TryLock, m.Lock, m.Unlock) }
	case "(*sync.Mutex).Unlock":
		return unlock
	case "(*sync.RWMutex).Lock":
		return func(m *sync.RWMutex) { acquire(m.TryLock, m.Lock, m.Unlock) }
	case "(*sync.RWMutex).RLock":
		return func(m *sync.RWMutex) { acquire(m.TryRLock, m.RLock, m.RUnlock) }
	case "errors.As":
		return errorsAs
	case "runtime.Caller":
		return runtimeCaller
	case "runtime.SetFinalizer":
		return setFinalizer
	}
	return nil
}

func exit(status int) {
	self().fail(&Failure{Kind: Exited, Value: status, Message: fmt.Sprintf("os.Exit(%d) was called", status)})
}

func fatal(l *log.Logger, message string) {
	l.Print(message)
	self().fail(&Failure{Kind: Exited, Value: 1, Message: "log.Fatal was called: " + message})
}

// parseFlags keeps flag.ExitOnError from ending the process.
func parseFlags(flags *flag.FlagSet, args []string) error {
	if flags.ErrorHandling() != flag.ExitOnError {
		return flags.Parse(args)
	}
	flags.Init(flags.Name(), flag.ContinueOnError)
	defer flags.Init(flags.Name(), flag.ExitOnError)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		exit(0)
	case err != nil:
		exit(2)
	}
	return nil
}

func sleep(d time.Duration) {
	g, timer := self(), time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-g.interrupted():
		g.stop()
	}
}

func acquire(try func() bool, lock, undo func()) {
	if !try() {
		await(lock, undo)
	}
}

// unlock survives what running a cell twice easily does, and Go finds fatal.
func unlock(m *sync.Mutex) {
	wasUnlocked := m.TryLock()
	if m.Unlock(); wasUnlocked {
		self().fail(&Failure{Kind: Fatal, Message: "sync: unlock of unlocked mutex"})
	}
}

// await calls wait so that an interrupt ends it. If wait returns after that,
// undo gives back what it took.
func await(wait, undo func()) {
	g := self()
	if !g.isCell {
		wait()
		return
	}
	done, interrupted := make(chan any), g.interrupted()
	go func() {
		defer func() {
			select {
			case done <- recover():
			case <-interrupted:
				undo()
			}
		}()
		wait()
	}()
	select {
	case p := <-done:
		if p != nil {
			panic(p)
		}
	case <-interrupted:
		g.stop()
	}
}

// cellInterface returns t's description if it is an interface with methods that
// a cell declared. Package reflect takes such a type for an empty interface.
func cellInterface(t reflect.Type) *Type {
	if own := typeOf(t); own != nil && len(own.structure().Methods) > 0 {
		return own
	}
	return nil
}

func errorsAs(err error, target any) bool {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() || cellInterface(pointer.Type().Elem()) == nil || err == nil {
		return errors.As(err, target)
	}
	if missingMethod(reflect.TypeOf(err), cellInterface(pointer.Type().Elem())) == "" {
		pointer.Elem().Set(reflect.ValueOf(err))
		return true
	}
	if custom, ok := err.(interface{ As(any) bool }); ok && custom.As(target) {
		return true
	}
	causes := []error{errors.Unwrap(err)}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		causes = joined.Unwrap()
	}
	for _, cause := range causes {
		if errorsAs(cause, target) {
			return true
		}
	}
	return false
}

// reflectOnInterface answers a method of reflect.Type that concerns the methods
// of a cell's interface.
func reflectOnInterface(name string, fn reflect.Value, args []reflect.Value) []reflect.Value {
	receiver, _ := reflect.TypeAssert[reflect.Type](args[0])
	subject := receiver
	if len(args) > 1 && args[1].Kind() == reflect.Interface {
		subject, _ = reflect.TypeAssert[reflect.Type](args[1])
	}
	switch iface := cellInterface(subject); {
	case iface == nil:
		return fn.Call(args)
	case name == "(*reflect.rtype).NumMethod":
		return []reflect.Value{reflect.ValueOf(len(iface.structure().Methods))}
	case fn.Type().Out(0) == boolType:
		return []reflect.Value{reflect.ValueOf(missingMethod(receiver, iface) == "")}
	}
	panic("tfrepl: reflect cannot list the methods of an interface type declared in a cell")
}

func runtimeCaller(skip int) (pc uintptr, file string, line int, ok bool) {
	if stack := self().stack(); skip >= 0 && skip < len(stack) {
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

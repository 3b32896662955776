package machine

import (
	"fmt"
	"io"
	"reflect"

	yaegi "github.com/traefik/yaegi/interp"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// A Script is a function as a file for yaegi:
//
//	import . "host"                  // the Types, as T0, T1, ...
//	var K0 T0                        // the Constants, which are set before the first call
//	func New(bind T1) func() {       // makes an activation; T1 is Binder
//		var at int                   // the site, for tracebacks
//		var p0 T2                    // parameters, results and the other variables
//		bind(&at, &p0)
//		return func() { statements }
//	}
type Script struct {
	Source    string
	Types     []reflect.Type
	Constants []reflect.Value
}

// Binder is the type of the parameter through which a [Script] tells where its
// variables are.
type Binder = func(site *int, variables ...any)

// A program is a script that yaegi has compiled.
type program struct {
	create func([]reflect.Value) []reflect.Value // the script's New
	idle   idleActivations
}

// load compiles the code on its first call. Each function has an interpreter to
// itself, so cells share no state in yaegi, cost the same however many came
// before, and are freed when nothing calls them.
func (c *Code) load() *program {
	if p := c.program.Load(); p != nil {
		return p
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	p := c.program.Load()
	if p == nil {
		var err error
		if p, err = compile(c.Body); err != nil {
			Fail(&Failure{Kind: Fatal, Message: fmt.Sprintf("tfrepl cannot run %s; this is a bug in tfrepl: %v", c.Name, err)})
		}
		c.program.Store(p)
	}
	return p
}

// Unload frees yaegi's form of the code, which the next call makes again.
func (c *Code) Unload() { c.program.Store(nil) }

func compile(body Body) (_ *program, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	script := body.Script()
	// yaegi reports each frame of a panic on its standard error.
	interpreter := yaegi.New(yaegi.Options{Stderr: io.Discard})
	types := make(map[string]reflect.Value, len(script.Types))
	for i, t := range script.Types {
		types[fmt.Sprint("T", i)] = reflect.Zero(reflect.PointerTo(t))
	}
	if err := interpreter.Use(yaegi.Exports{"host/host": types}); err != nil {
		return nil, err
	}
	if _, err := interpreter.Eval(script.Source); err != nil {
		return nil, err
	}
	globals := interpreter.Symbols("main")["main"]
	for i, constant := range script.Constants {
		globals[fmt.Sprint("K", i)].Set(constant)
	}
	return &program{create: rtype.Body(globals["New"])}, nil
}

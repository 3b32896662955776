package machine

import (
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// A Call is a call statement that the machine makes on the running function's
// variables. That saves package reflect packing the arguments and unpacking them
// again, and it keeps the user's panics out of yaegi.
type Call struct {
	Callee  Operand
	Args    []Operand
	Targets []int // the variables that take the results, if any do
	// Operation says that the callee was made by reflect.MakeFunc, and that the
	// arguments have just its parameters' types.
	Operation bool
	Spread    bool  // the last arguments are the elements of the variadic parameter
	Place     Place // where the goroutine is while a compiled callee runs
}

// An Operand is a constant, or if that is the zero Value, a variable of the
// running function.
type Operand struct {
	Constant reflect.Value
	Variable int
}

func (o *Operand) in(variables []reflect.Value) reflect.Value {
	if o.Constant.IsValid() {
		return o.Constant
	}
	return variables[o.Variable]
}

// Statement returns what a [Script] calls to have c made.
func (c *Call) Statement() func() {
	make := c.ofAnyValue
	if c.Callee.Constant.IsValid() && !c.Spread {
		if callee := closureOf(c.Callee.Constant); callee != nil {
			make = c.ofFunc(callee.f)
		} else if quick := c.shortcut(); quick != nil {
			make = quick
		}
	}
	return func() {
		g := lookup()
		g.setPlace(c.Place)
		g.outsideYaegi(make)
	}
}

// outsideYaegi does a step for the innermost frame, on its variables.
func (g *goroutine) outsideYaegi(step func(*goroutine, []reflect.Value)) {
	fr, returned := g.top, false
	defer func() {
		if returned {
			return
		}
		if value := recover(); value != nil {
			panic(disguised{g.caught(fr, value)})
		}
	}()
	step(g, fr.variables)
	g.depth, returned = fr.depth, true
	g.setPlace(InCell)
}

// disguised is how a panic passes through yaegi, which would call the Error method
// of the panic's own value. Go does not, and it may have effects or panic itself.
type disguised struct{ failure *Failure }

func (c *Call) ofFunc(f *Func) func(*goroutine, []reflect.Value) {
	return func(g *goroutine, variables []reflect.Value) {
		a := f.code.Load().activate()
		for i := range c.Args {
			a.variables[i].Set(c.Args[i].in(variables))
		}
		c.assign(variables, g.perform(a))
		a.release()
	}
}

func (c *Call) ofAnyValue(_ *goroutine, variables []reflect.Value) {
	fn, args := c.Callee.in(variables), make([]reflect.Value, len(c.Args))
	for i := range c.Args {
		args[i] = c.Args[i].in(variables)
	}
	switch {
	case c.Operation:
		c.assign(variables, rtype.Body(fn)(args))
	case c.Spread:
		c.assign(variables, Apply(fn, pack(fn.Type(), args)))
	default:
		c.assign(variables, Apply(fn, args))
	}
}

func (c *Call) assign(variables, results []reflect.Value) {
	for i, target := range c.Targets {
		variables[target].Set(results[i])
	}
}

// pack puts the variadic arguments of a function of the given type into a slice.
func pack(signature reflect.Type, args []reflect.Value) []reflect.Value {
	fixed := signature.NumIn() - 1
	slice := reflect.MakeSlice(signature.In(fixed), len(args)-fixed, len(args)-fixed)
	for i, element := range args[fixed:] {
		slice.Index(i).Set(element)
	}
	return append(args[:fixed], slice)
}

// Apply calls any function value, with arguments whose variadic part is already a slice.
func Apply(fn reflect.Value, args []reflect.Value) []reflect.Value {
	if c := closureOf(fn); c != nil {
		return c.call(args)
	}
	if fn.IsNil() {
		panic(ErrNilPointer)
	}
	return celltype.CallPacked(fn, args)
}

// Keep copies values, which may be an activation's variables.
func Keep(values ...reflect.Value) []reflect.Value {
	copies := make([]reflect.Value, len(values))
	for i, v := range values {
		copies[i] = reflect.New(v.Type()).Elem()
		copies[i].Set(v)
	}
	return copies
}

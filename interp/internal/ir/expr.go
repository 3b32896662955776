package ir

import (
	"go/token"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// An Expr is an expression. The comment of each kind shows how it is printed for yaegi.
type Expr interface {
	Type() reflect.Type
	// Operands returns the expressions that it is made of.
	Operands() []Expr
}

// A Register is a local variable whose address is never taken. Most are assigned once.
//
//	t7             as it is made
//	p0, o0, r0     once it has a variable: a parameter, a result, any other
type Register struct {
	Of       reflect.Type
	ID       int // differs among a function's registers
	Variable int // index into Function.Variables, once that is set
}

// A Constant is a value that is known when the function is lowered: a literal, a
// function, or the address of a package-level variable.
//
//	K0
type Constant struct {
	Value     reflect.Value
	Operation operation.Operation // set if Value is its function
}

// Func returns the cell's function that k is, or nil.
func (k *Constant) Func() *machine.Func {
	if k.Value.Kind() != reflect.Func {
		return nil
	}
	return machine.FuncOf(k.Value)
}

// Nil stands only to the right of == or !=.
//
//	nil
type Nil struct{ Of reflect.Type }

// A Deref is the place that an atom points to.
//
//	*r0
type Deref struct{ Pointer Expr }

// A Field is an exported field of a struct, or of one that an atom points to.
//
//	r0.F1
type Field struct {
	Of    Expr
	Index int
}

// An Element is one of a slice, string or array, or of an array that an atom points
// to. The index is an int atom that a [CheckIndex] has passed, where one is needed.
//
//	r0[r1]
type Element struct{ Of, Index Expr }

// An Entry is a map's element for a key, both atoms. It is read whole or assigned whole.
//
//	r0[r1]
type Entry struct{ Map, Key Expr }

// An Address is that of a field or element which lies outside the registers.
//
//	&r0.F1
type Address struct{ Place Expr }

// A Unary applies -, ^ or ! to an atom.
//
//	-r0
type Unary struct {
	Op token.Token
	X  Expr
}

// A Binary applies an operator other than && and ||. The operands have one type,
// except in a shift.
//
//	r0 + r1.F0
type Binary struct {
	Op   token.Token
	X, Y Expr
}

// A Convert changes an atom from one kind of number to another, or to or from a string.
//
//	int(r0)
type Convert struct {
	X  Expr
	To reflect.Type
}

// A Boxed is an atom, of a type that has one form, as a value of type any. Package
// reflect does that unasked in an assignment and for an argument, so it stands only there.
//
//	r0
type Boxed struct{ X Expr }

// A Length is the length or capacity of an atom.
//
//	len(r0)    cap(r0)
type Length struct {
	X        Expr
	Capacity bool
}

// An Append adds one element, which is no slice or array. Both are atoms.
//
//	append(r0, r1)
type Append struct{ Slice, Element Expr }

// A New allocates a zero value.
//
//	new(T0)
type New struct{ Of reflect.Type }

var (
	anyType  = reflect.TypeFor[any]()
	boolType = reflect.TypeFor[bool]()
	intType  = reflect.TypeFor[int]()
)

func (e *Register) Type() reflect.Type { return e.Of }
func (e *Constant) Type() reflect.Type { return e.Value.Type() }
func (e *Nil) Type() reflect.Type      { return e.Of }
func (e *Deref) Type() reflect.Type    { return e.Pointer.Type().Elem() }
func (e *Field) Type() reflect.Type    { return e.StructField().Type }
func (e *Entry) Type() reflect.Type    { return e.Map.Type().Elem() }
func (e *Address) Type() reflect.Type  { return reflect.PointerTo(e.Place.Type()) }
func (e *Unary) Type() reflect.Type    { return e.X.Type() }
func (e *Convert) Type() reflect.Type  { return e.To }
func (e *Boxed) Type() reflect.Type    { return anyType }
func (e *Length) Type() reflect.Type   { return intType }
func (e *Append) Type() reflect.Type   { return e.Slice.Type() }
func (e *New) Type() reflect.Type      { return reflect.PointerTo(e.Of) }

func (e *Element) Type() reflect.Type {
	if e.Of.Type().Kind() == reflect.String {
		return reflect.TypeFor[byte]()
	}
	return Pointee(e.Of.Type()).Elem()
}

func (e *Binary) Type() reflect.Type {
	if IsComparison(e.Op) {
		return boolType
	}
	return e.X.Type()
}

func (e *Register) Operands() []Expr { return nil }
func (e *Constant) Operands() []Expr { return nil }
func (e *Nil) Operands() []Expr      { return nil }
func (e *Deref) Operands() []Expr    { return []Expr{e.Pointer} }
func (e *Field) Operands() []Expr    { return []Expr{e.Of} }
func (e *Element) Operands() []Expr  { return []Expr{e.Of, e.Index} }
func (e *Entry) Operands() []Expr    { return []Expr{e.Map, e.Key} }
func (e *Address) Operands() []Expr  { return []Expr{e.Place} }
func (e *Unary) Operands() []Expr    { return []Expr{e.X} }
func (e *Binary) Operands() []Expr   { return []Expr{e.X, e.Y} }
func (e *Convert) Operands() []Expr  { return []Expr{e.X} }
func (e *Boxed) Operands() []Expr    { return []Expr{e.X} }
func (e *Length) Operands() []Expr   { return []Expr{e.X} }
func (e *Append) Operands() []Expr   { return []Expr{e.Slice, e.Element} }
func (e *New) Operands() []Expr      { return nil }

// StructField describes the field.
func (e *Field) StructField() reflect.StructField { return Pointee(e.Of.Type()).Field(e.Index) }

// Pointee returns what t points to, or t if it is no pointer.
func Pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// IsComparison reports whether op is one of == != < <= > >=.
func IsComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

// IsShift reports whether op is << or >>.
func IsShift(op token.Token) bool { return op == token.SHL || op == token.SHR }

// IsUpdate reports whether op may be written as op=. Those that may cannot panic.
func IsUpdate(op token.Token) bool {
	switch op {
	case token.ADD, token.SUB, token.MUL, token.AND, token.OR, token.XOR:
		return true
	}
	return false
}

// IsAtom reports whether e is a register or a constant.
func IsAtom(e Expr) bool {
	switch e.(type) {
	case *Register, *Constant:
		return true
	}
	return false
}

// Holder returns the register that a place is or lies within, or nil if the place
// is reached through a pointer or slice.
func Holder(place Expr) *Register {
	switch place := place.(type) {
	case *Register:
		return place
	case *Field, *Element:
		if whole := place.Operands()[0]; whole.Type().Kind() == reflect.Struct || whole.Type().Kind() == reflect.Array {
			return Holder(whole)
		}
	}
	return nil
}

// Walk calls visit for each of the expressions and for all that they are made of.
func Walk(exprs []Expr, visit func(Expr)) {
	for _, e := range exprs {
		visit(e)
		Walk(e.Operands(), visit)
	}
}

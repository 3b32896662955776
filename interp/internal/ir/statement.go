package ir

import (
	"go/token"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// A Statement is one step. The comment of each kind shows how it is printed for yaegi.
type Statement interface {
	// Operands returns the expressions that it reads, or changes in part.
	Operands() []Expr
	// Writes returns the registers that it assigns whole.
	Writes() []*Register
}

// An Assign gives a place or an [Entry] a value of its type. Only a register takes
// more than an atom.
//
//	r0 = r1 + r2    r0.F1 = r2
type Assign struct{ Place, Value Expr }

// An Update applies an operator, one that [IsUpdate], to a number in a place.
//
//	r0[r1] += r2
type Update struct {
	Place Expr
	Op    token.Token
	Value Expr // an operand
}

// A Lookup is v, ok = m[k]. Value must be zero beforehand, since yaegi leaves it as
// it is when the key is missing.
//
//	r0, r1 = r2[r3]
type Lookup struct {
	Value, Found *Register
	Entry        *Entry
}

// A Call calls an atom with atoms, which for any callee but an operation may be
// [Boxed]. The machine makes it, so yaegi sees only a constant that stands for it all.
//
//	K0() // r0, r1 = r2(r3, r4)
type Call struct {
	Targets []*Register // one for each result, or none
	Callee  Expr
	Args    []Expr
	Spread  bool          // the last arguments are the elements of the variadic parameter
	Place   machine.Place // where a compiled callee takes the goroutine
}

// Operation returns the operation that c calls, or nil. One with spread arguments
// counts as any function value, since only a call of that packs them.
func (c *Call) Operation() operation.Operation {
	if k, ok := c.Callee.(*Constant); ok && !c.Spread {
		return k.Operation
	}
	return nil
}

// A Guard panics with a run-time error if a comparison holds.
//
//	if r0 == nil { K0() }
type Guard struct {
	If    *Binary
	Error machine.RuntimeError
}

// A CheckIndex panics, at a site, if an index is out of range. Package reflect
// checks too, but its message has no numbers. So leaving a check out can cost a
// message and never a result.
//
//	if r0 < 0 { at = K0; K1() }
//	if r0 >= len(r1) { at = K0; K1() }
type CheckIndex struct {
	Index, AsInt Expr // an atom of any integer type, and the same as an int
	Within       Expr // a slice or string atom, or the constant length of an array
	Low, High    bool // which ends are in doubt
	Site         int
}

// A Mark says which site the code is at. One precedes each statement that can panic
// or call, unless the site is known to be that already. A function starts at site 0.
//
//	at = K0
type Mark struct{ Site int }

// A Poll lets an interrupt stop the code. One starts every block that a jump back
// leads to, and one follows every call that may run compiled code. At a loop's, the
// machine may also take the rest of the call over, to run it compiled.
//
//	if *K0 { K1() }    if *K0 { if K1() { return } }
type Poll struct {
	Site int
	Loop bool
}

// A Branch jumps if a bool atom or a comparison holds.
//
//	if r0 < r1 { goto b2 }
type Branch struct {
	If Expr
	To *Block
}

// A Jump goes to another block.
//
//	goto b2
type Jump struct{ To *Block }

// A Return leaves the function, with the values that its result registers have. It
// lists none after a call that panics.
//
//	return
type Return struct{ Results []*Register }

func (s *Assign) Operands() []Expr {
	if _, isWhole := s.Place.(*Register); isWhole {
		return []Expr{s.Value}
	}
	return []Expr{s.Place, s.Value}
}

func (s *Update) Operands() []Expr     { return []Expr{s.Place, s.Value} }
func (s *Lookup) Operands() []Expr     { return []Expr{s.Entry, s.Value} }
func (s *Call) Operands() []Expr       { return append([]Expr{s.Callee}, s.Args...) }
func (s *Guard) Operands() []Expr      { return []Expr{s.If} }
func (s *CheckIndex) Operands() []Expr { return []Expr{s.Index, s.AsInt, s.Within} }
func (s *Mark) Operands() []Expr       { return nil }
func (s *Poll) Operands() []Expr       { return nil }
func (s *Branch) Operands() []Expr     { return []Expr{s.If} }
func (s *Jump) Operands() []Expr       { return nil }

func (s *Return) Operands() []Expr {
	results := make([]Expr, len(s.Results))
	for i, r := range s.Results {
		results[i] = r
	}
	return results
}

func (s *Assign) Writes() []*Register {
	if r, isWhole := s.Place.(*Register); isWhole {
		return []*Register{r}
	}
	return nil
}

func (s *Update) Writes() []*Register     { return nil }
func (s *Lookup) Writes() []*Register     { return []*Register{s.Value, s.Found} }
func (s *Call) Writes() []*Register       { return s.Targets }
func (s *Guard) Writes() []*Register      { return nil }
func (s *CheckIndex) Writes() []*Register { return nil }
func (s *Mark) Writes() []*Register       { return nil }
func (s *Poll) Writes() []*Register       { return nil }
func (s *Branch) Writes() []*Register     { return nil }
func (s *Jump) Writes() []*Register       { return nil }
func (s *Return) Writes() []*Register     { return nil }

// Reads returns the registers whose values s needs.
func Reads(s Statement) (registers []*Register) {
	Walk(s.Operands(), func(e Expr) {
		if r, ok := e.(*Register); ok {
			registers = append(registers, r)
		}
	})
	return registers
}

// Changes returns the registers that s assigns, whole or in part.
func Changes(s Statement) []*Register {
	var holder *Register
	switch s := s.(type) {
	case *Assign:
		holder = Holder(s.Place)
	case *Update:
		holder = Holder(s.Place)
	}
	if holder != nil {
		return []*Register{holder}
	}
	return s.Writes()
}

// Copy returns the two registers of a statement that only copies one to the other, or nils.
func Copy(s Statement) (to, from *Register) {
	if assign, ok := s.(*Assign); ok {
		to, _ = assign.Place.(*Register)
		from, _ = assign.Value.(*Register)
	}
	if to == nil || from == nil {
		return nil, nil
	}
	return to, from
}

// IsIdle reports whether s copies a variable to itself. Such a statement is kept so
// that the registers can still be checked, and is not printed.
func (f *Function) IsIdle(s Statement) bool {
	to, from := Copy(s)
	return to != nil && f.Variables != nil && to.Variable == from.Variable
}

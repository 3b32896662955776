package ir

import (
	"go/token"
	"go/types"
	"slices"
)

// Annotations tie a function's statements to its source, for the debugger. They
// stand among the statements until the registers have their variables, and are
// then set aside, so that running the function costs nothing for them.
type Annotations struct {
	Source *Source
	// Owner is where the function is declared. The body of a range over a function
	// is a function too, whose Owner is that of the loop.
	Owner      token.Pos
	IsLoopBody bool
	// Blocks has each block's statements with the Steps, Binds and Hazards among them.
	Blocks [][]Statement
}

// A Source is the text of a cell or file.
type Source struct {
	Name  string
	Lines []string
}

// A Step is where a statement of the source starts. A loop has a second at the
// start of its body, with the line of its header, and a function has one at its
// closing brace.
type Step struct {
	Pos        token.Pos
	Line       int
	BeforeLoop bool // the variables that the line declares do not exist yet
}

// A Local is a variable of the source that is not at package level.
type Local struct {
	Name     string
	Type     types.Type
	Pos, End token.Pos // of its scope
	Indirect bool      // it lives in memory, and what is bound to it is its address
}

// A Bind says that a local has a value from here on. That is anything which could
// be assigned to a register, or nil if the value cannot be had.
type Bind struct {
	Local *Local
	Value Expr
}

// A Hazard precedes each statement that can panic or call, where a [Mark] does so only
// if the site changes. A call that is under way or has failed stands at one.
type Hazard struct{ Site int }

// A Trap calls the debugger if that has armed it. Only the debugger's copy of a
// function has any.
//
//	if *K0 { K1() }
type Trap struct {
	Armed  *bool
	Spring func()
}

func (s *Step) Operands() []Expr   { return nil }
func (s *Hazard) Operands() []Expr { return nil }
func (s *Trap) Operands() []Expr   { return nil }

func (s *Bind) Operands() []Expr {
	if s.Value == nil {
		return nil
	}
	return []Expr{s.Value}
}

func (s *Step) Writes() []*Register   { return nil }
func (s *Bind) Writes() []*Register   { return nil }
func (s *Hazard) Writes() []*Register { return nil }
func (s *Trap) Writes() []*Register   { return nil }

// SetAnnotationsAside takes them out of f's blocks.
func (f *Function) SetAnnotationsAside() {
	if f.Annotations == nil {
		return
	}
	for _, block := range f.Blocks {
		f.Annotations.Blocks = append(f.Annotations.Blocks, block.Statements)
		block.Statements = slices.DeleteFunc(slices.Clone(block.Statements), func(s Statement) bool {
			switch s.(type) {
			case *Step, *Bind, *Hazard:
				return true
			}
			return false
		})
	}
}

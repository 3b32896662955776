package ir

import (
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
)

// Check returns the first way in which f breaks the rules of the form, or nil.
func (f *Function) Check() (err error) {
	c := &checker{Function: f}
	defer func() {
		// Asking a malformed expression for its type panics too.
		if p := recover(); p != nil {
			err = fmt.Errorf("function %q, block %d, %T: %v", f.Code.Name, c.block, c.statement, p)
		}
	}()
	c.flow()
	for _, block := range f.Blocks {
		for _, s := range block.Statements {
			c.block, c.statement = block.Index, s
			c.check(s)
		}
	}
	c.registers()
	return nil
}

type checker struct {
	*Function
	block     int
	statement Statement
}

func require(holds bool, fault string) {
	if !holds {
		panic(fault)
	}
}

func sameType(a, b reflect.Type) {
	if a != b {
		panic(fmt.Sprintf("the types %v and %v differ", a, b))
	}
}

func (c *checker) flow() {
	for i, block := range c.Blocks {
		c.block = i
		require(block.Index == i, "the block has another's index")
		for j, s := range block.Statements {
			rest := block.Statements[j+1:]
			c.statement = s
			switch s := s.(type) {
			case *Branch:
				c.target(s.To)
				if len(rest) > 0 {
					_, jumps := rest[0].(*Jump)
					require(jumps, "more than a jump follows a branch")
				}
			case *Jump:
				c.target(s.To)
				require(len(rest) == 0, "a statement follows a jump")
			case *Return:
				require(len(rest) == 0, "a statement follows a return")
			}
		}
	}
	require(len(c.predecessors()[len(c.Blocks)]) == 0, "the code runs off its end")
}

func (c *checker) target(to *Block) {
	require(to.Index < len(c.Blocks) && c.Blocks[to.Index] == to, "the target is no block of the function")
	if to.Index <= c.block {
		poll, _ := to.Statements[0].(*Poll)
		require(poll != nil && poll.Loop, "a loop does not poll")
	}
}

func (c *checker) check(s Statement) {
	switch s := s.(type) {
	case *Assign:
		sameType(s.Place.Type(), s.Value.Type())
		if _, isRegister := s.Place.(*Register); isRegister {
			checkValue(s.Value)
			break
		}
		atoms(s.Value)
		if entry, ok := s.Place.(*Entry); ok {
			checkValue(entry)
		} else {
			checkPlace(s.Place)
		}
	case *Update:
		require(IsUpdate(s.Op), "the operator cannot update")
		checkValue(&Binary{s.Op, s.Place, s.Value})
	case *Lookup:
		checkValue(s.Entry)
		sameType(s.Value.Of, s.Entry.Type())
		sameType(s.Found.Of, boolType)
	case *Call:
		checkCall(s)
	case *Guard:
		checkCondition(s.If)
	case *CheckIndex:
		atoms(s.Operands()...)
		sameType(s.AsInt.Type(), intType)
		c.site(s.Site)
	case *Mark:
		c.site(s.Site)
	case *Poll:
		c.site(s.Site)
	case *Branch:
		checkCondition(s.If)
	case *Return:
		require(s.Results == nil || slices.Equal(s.Results, c.Results), "it returns other registers than the results")
	}
}

func (c *checker) site(site int) { require(0 <= site && site < len(c.Code.Sites), "no such site") }

func checkCall(call *Call) {
	atoms(call.Callee)
	signature := call.Callee.Type()
	params := slices.Collect(signature.Ins())
	if call.Spread {
		last := len(params) - 1
		require(signature.IsVariadic() && call.Operation() == nil, "the callee takes no spread arguments")
		params = append(params[:last], slices.Repeat([]reflect.Type{params[last].Elem()}, len(call.Args)-last)...)
	}
	require(len(call.Args) == len(params), "the number of arguments is wrong")
	for i, arg := range call.Args {
		sameType(arg.Type(), params[i])
		if boxed, ok := arg.(*Boxed); ok && call.Operation() == nil {
			arg = boxed.X
		}
		atoms(arg)
	}
	require(len(call.Targets) == 0 || len(call.Targets) == signature.NumOut(), "the number of results is wrong")
	for i, r := range call.Targets {
		sameType(r.Of, signature.Out(i))
	}
}

func atoms(exprs ...Expr) {
	for _, e := range exprs {
		if !IsAtom(e) {
			panic(fmt.Sprintf("a %T stands where an atom must", e))
		}
	}
}

func checkCondition(e Expr) {
	require(e.Type().Kind() == reflect.Bool, "the condition is no bool")
	if comparison, ok := e.(*Binary); ok {
		checkValue(comparison)
	} else {
		atoms(e)
	}
}

func checkPlace(e Expr) {
	switch e := e.(type) {
	case *Deref:
		atoms(e.Pointer)
		require(e.Pointer.Type().Kind() == reflect.Pointer, "it follows what is no pointer")
	case *Field:
		require(e.StructField().IsExported(), "the field is not exported")
		checkPlace(e.Of)
	case *Element:
		atoms(e.Index)
		sameType(e.Index.Type(), intType)
		checkPlace(e.Of)
	default:
		atoms(e)
	}
}

// checkValue checks what can be assigned to a register.
func checkValue(e Expr) {
	switch e := e.(type) {
	case *Binary:
		checkBinary(e)
	case *Address:
		checkPlace(e.Place)
		require(Holder(e.Place) == nil, "it takes the address of a register")
	case *Entry:
		atoms(e.Map, e.Key)
		sameType(e.Key.Type(), e.Map.Type().Key())
	case *Append:
		atoms(e.Slice, e.Element)
		sameType(e.Element.Type(), e.Slice.Type().Elem())
	case *Unary, *Convert, *Boxed, *Length, *New:
		atoms(e.Operands()...)
	default:
		checkPlace(e)
	}
}

func checkBinary(e *Binary) {
	if !IsShift(e.Op) {
		sameType(e.X.Type(), e.Y.Type())
	}
	operands := e.Operands()
	if _, isNil := e.Y.(*Nil); isNil && (e.Op == token.EQL || e.Op == token.NEQ) {
		operands = operands[:1]
	}
	for _, operand := range operands {
		checkPlace(operand)
		kind := operand.Type().Kind()
		require(IsAtom(operand) || reflect.Int <= kind && kind <= reflect.Float64, "a place that is an operand holds no number")
	}
}

// registers checks that none is read before it is assigned, and that two which share
// a variable never need different values in it.
func (c *checker) registers() {
	liveOut, atEntry := c.Liveness()
	c.block, c.statement = 0, nil
	for _, r := range atEntry {
		require(slices.Contains(c.Params, r), "a register is read before it is assigned")
	}
	if c.Variables == nil {
		return
	}
	for i, r := range slices.Concat(c.Params, c.Results) {
		require(r.Variable == i, "a parameter or result is not in its own variable")
	}
	for _, block := range c.Blocks {
		live := map[int]RegisterSet{} // by variable
		add := func(r *Register) {
			sameType(r.Of, c.Variables[r.Variable])
			if live[r.Variable] == nil {
				live[r.Variable] = RegisterSet{}
			}
			live[r.Variable][r] = true
		}
		for r := range maps.Keys(liveOut[block.Index]) {
			add(r)
		}
		for _, s := range slices.Backward(block.Statements) {
			c.block, c.statement = block.Index, s
			for _, r := range Changes(s) {
				add(r)
				require(len(live[r.Variable]) == 1 || c.IsIdle(s), "it overwrites a variable whose value is still needed")
			}
			for _, r := range s.Writes() {
				delete(live[r.Variable], r)
			}
			for _, r := range Reads(s) {
				add(r)
			}
		}
	}
}

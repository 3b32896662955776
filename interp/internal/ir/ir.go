// Package ir is the lowered form of a function: blocks of typed statements over
// registers. Package lower makes it, and printers write it out; nothing reads
// what they write but yaegi or the Go compiler.
//
// The form is the small part of Go that yaegi runs correctly. It has no type
// declaration, method, function literal, composite literal, constant expression,
// defer, go, for, switch or select. All else that Go can do is a call of one of
// package operation's functions.
//
// Every type is a reflect.Type in storage form. Expressions have no effects but to
// panic or allocate, and hardly nest:
//
//	atom     a register or a constant
//	place    a register, *atom, or a field or element of a place or atom
//	operand  an atom, or a place that holds a number
//
// [Function.Check] holds a function to these rules and to those that each type states.
package ir

import (
	"iter"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A Function is the body of a [machine.Code].
type Function struct {
	Code    *machine.Code
	Params  []*Register
	Results []*Register
	Blocks  []*Block // the first is the entry
	// Variables has the type of each variable: the parameters, the results, and then
	// the rest. It is nil until the registers have been given variables.
	Variables []reflect.Type
	// Annotations is nil if the function is not the user's.
	Annotations *Annotations
}

// A Block is entered at its start alone. A [Branch], a [Jump] or both may end it,
// or else a [Return]. Where it does not jump or return, the next block follows.
type Block struct {
	Index      int
	Site       int // where the code has last said that it is, on entry; or UnknownSite
	Statements []Statement
}

// UnknownSite is the site of a block whose predecessors end at different ones.
const UnknownSite = -1

// Statements yields every statement, in the order of the blocks.
func (f *Function) Statements() iter.Seq[Statement] {
	return func(yield func(Statement) bool) {
		for _, block := range f.Blocks {
			for _, s := range block.Statements {
				if !yield(s) {
					return
				}
			}
		}
	}
}

// JumpTargets maps each block that needs a label to the last one that jumps to it. For
// the head of a loop, that is about where the loop ends.
func (f *Function) JumpTargets() map[*Block]*Block {
	targets := map[*Block]*Block{}
	for _, block := range f.Blocks {
		for _, s := range block.Statements {
			switch s := s.(type) {
			case *Branch:
				targets[s.To] = block
			case *Jump:
				targets[s.To] = block
			}
		}
	}
	return targets
}

// predecessors returns, for each block by index, those that can run just before it.
func (f *Function) predecessors() [][]*Block {
	preds := make([][]*Block, len(f.Blocks)+1) // the last is for running off the end
	for _, block := range f.Blocks {
		goesOn := true
		for _, s := range block.Statements {
			switch s := s.(type) {
			case *Branch:
				preds[s.To.Index] = append(preds[s.To.Index], block)
			case *Jump:
				preds[s.To.Index], goesOn = append(preds[s.To.Index], block), false
			case *Return:
				goesOn = false
			}
		}
		if goesOn {
			preds[block.Index+1] = append(preds[block.Index+1], block)
		}
	}
	return preds
}

// A RegisterSet holds the registers that map to true.
type RegisterSet = map[*Register]bool

// Liveness returns, for each block by index, the registers whose values are still
// to be read after it; and those that are to be read when the function starts.
func (f *Function) Liveness() (liveOut []RegisterSet, atEntry []*Register) {
	type need struct { // a register's value is needed at the start of a block
		*Block
		*Register
	}
	var needs []need
	liveOut, written := make([]RegisterSet, len(f.Blocks)), make([]RegisterSet, len(f.Blocks))
	for i, block := range f.Blocks {
		liveOut[i], written[i] = RegisterSet{}, RegisterSet{}
		for _, s := range block.Statements {
			for _, r := range Reads(s) {
				if !written[i][r] {
					needs = append(needs, need{block, r})
				}
			}
			for _, r := range s.Writes() {
				written[i][r] = true
			}
		}
	}
	preds := f.predecessors()
	for i := 0; i < len(needs); i++ {
		block, r := needs[i].Block, needs[i].Register
		if block.Index == 0 {
			atEntry = append(atEntry, r)
		}
		for _, pred := range preds[block.Index] {
			if !liveOut[pred.Index][r] && !written[pred.Index][r] {
				needs = append(needs, need{pred, r})
			}
			liveOut[pred.Index][r] = true
		}
	}
	return liveOut, atEntry
}

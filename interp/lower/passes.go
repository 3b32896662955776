package lower

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// Verify has the result of every pass checked, at some cost in time. Tests set it.
var Verify bool

var passes = []struct {
	name string
	run  func(*function)
}{
	{"annotate", (*function).annotate},
	{"order", (*function).order},
	{"skip", (*function).skip},
	{"tables", (*function).tables},
	{"spread", (*function).spread},
	{"fuse", (*function).fuse},
	{"translate", (*function).translate},
	{"registers", func(f *function) { shareRegisters(f.lowered) }},
}

// lower takes one function through the passes.
func (c *compilation) lower(source *ssa.Function) *machine.Code {
	f := newFunction(c, source)
	c.observe("build", f)
	for _, pass := range passes {
		pass.run(f)
		c.observe(pass.name, f)
	}
	f.lowered.SetAnnotationsAside()
	for _, block := range f.lowered.Blocks {
		f.lowered.Code.Size += len(block.Statements)
	}
	return f.lowered.Code
}

func (c *compilation) observe(pass string, f *function) {
	if c.afterPass != nil {
		c.afterPass(pass, f)
	}
	if !Verify {
		return
	}
	if err := f.check(); err != nil {
		panic(fmt.Sprintf("after the pass %s: %v", pass, err))
	}
}

func (f *function) check() error {
	if f.lowered != nil {
		return f.lowered.Check()
	}
	for _, block := range f.blocks {
		if err := f.checkSchedule(block); err != nil {
			return fmt.Errorf("%s, block %d: %w", f.source, block.Index, err)
		}
	}
	return nil
}

// checkSchedule checks that each of a block's instructions either runs once or is
// absorbed, that it runs after its operands, and that the block ends as it did.
func (f *function) checkSchedule(block *ssa.BasicBlock) error {
	schedule, done := f.instructions[block], map[ssa.Instruction]bool{}
	for _, instruction := range schedule {
		if done[instruction] || f.absorbed[instruction] {
			return fmt.Errorf("%v runs twice, or though it is absorbed", instruction)
		}
		_, isPhi := instruction.(*ssa.Phi)
		if !isPhi && slices.ContainsFunc(operands(instruction), func(v ssa.Value) bool { return !f.isReady(v, block, done) }) {
			return fmt.Errorf("%v runs before an operand is there", instruction)
		}
		done[instruction] = true
	}
	for _, instruction := range block.Instrs {
		if !done[instruction] && !f.absorbed[instruction] {
			return fmt.Errorf("%v is lost", instruction)
		}
	}
	if schedule[len(schedule)-1] != block.Instrs[len(block.Instrs)-1] {
		return fmt.Errorf("it ends in %v", schedule[len(schedule)-1])
	}
	return nil
}

// isReady reports whether v can be used in block, once the instructions done have run.
func (f *function) isReady(v ssa.Value, block *ssa.BasicBlock, done map[ssa.Instruction]bool) bool {
	producer, ok := v.(ssa.Instruction)
	switch {
	case !ok:
		return true
	case f.spreadOf[v] != nil:
		return !slices.ContainsFunc(f.spreadOf[v], func(element ssa.Value) bool { return !f.isReady(element, block, done) })
	case f.absorbed[producer]:
		return f.known[v].IsValid()
	}
	return done[producer] || producer.Block() != block
}

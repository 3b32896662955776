package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"iter"
	"maps"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A Linker compiles the units of one session, one at a time.
type Linker struct {
	// Methods has the symbol of every method that a named type has now.
	Methods map[*types.Func]*Symbol

	boxed  map[*celltype.Type]types.Type        // types whose method sets the machine has
	locals map[*types.TypeName][]*celltype.Type // type arguments of the instance that declares each
	epoch  int                                  // changes when compiled instances may be stale

	afterPass func(pass string, f *function) // for tests
}

// NewLinker returns a Linker that has compiled nothing.
func NewLinker() *Linker {
	return &Linker{
		Methods: map[*types.Func]*Symbol{},
		boxed:   map[*celltype.Type]types.Type{},
		locals:  map[*types.TypeName][]*celltype.Type{},
	}
}

// Types yields the types that the Linker may look at again.
func (l *Linker) Types() iter.Seq[types.Type] { return maps.Values(l.boxed) }

// Generated is a letter that marks the names which tfrepl makes up. No user is
// likely to type it: it is U+01C0.
const Generated = "ǀ"

// A compilation is the state of one call of Compile.
type compilation struct {
	*Linker
	root    *Unit
	units   []*Unit                  // the root, and those that it takes generic code from
	symbols map[types.Object]*Symbol // of all those units
	program *ssa.Program
	markers []marker

	described map[types.Type]*celltype.Type
	started   map[*celltype.Type]bool // named types whose description has begun
	funcs     map[*ssa.Function]*machine.Func
	queue     []*ssa.Function
	owner     *ssa.Function // being lowered
	pos       token.Pos     // being lowered

	methodsDone map[*celltype.Type]bool
	installs    []func()
	undos       []func()
	outdated    bool
}

// Compile gives the unit's functions their code. If it fails, with a *Refusal,
// nothing has changed. outdated reports that stored values need [celltype.Upgrade].
func (l *Linker) Compile(unit *Unit) (outdated bool, err error) {
	c := &compilation{
		Linker:      l,
		root:        unit,
		symbols:     map[types.Object]*Symbol{},
		described:   map[types.Type]*celltype.Type{},
		started:     map[*celltype.Type]bool{},
		funcs:       map[*ssa.Function]*machine.Func{},
		methodsDone: map[*celltype.Type]bool{},
	}
	if err := c.run(); err != nil {
		for _, undo := range c.undos {
			undo()
		}
		return false, err
	}
	for _, install := range c.installs {
		install()
	}
	return c.outdated, nil
}

func (c *compilation) run() (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case *Refusal:
			err = p
		default:
			err = &Refusal{c.pos, fmt.Sprint("tfrepl cannot compile this; that is a bug in tfrepl: ", p)}
		}
	}()
	units := []*Unit{c.root}
	if driver := c.adoptTemplates(); driver != nil {
		units = append(units, driver)
	}
	if c.root.ChangesMethods {
		c.epoch++
	}
	portions := c.gather(units)
	defer c.insertMarkers(portions)()
	c.program = build(portions)

	for _, unit := range units {
		for _, decl := range unit.Funcs {
			if object := unit.Info.Defs[decl.Name].(*types.Func); !isGeneric(object) {
				c.pos = decl.Name.Pos()
				c.interpreted(c.program.FuncValue(object))
			}
		}
	}
	if c.root.ChangesMethods {
		for _, t := range c.boxed {
			c.needMethods(t)
		}
	}
	for i := 0; i < len(c.queue); i++ {
		fn := c.queue[i]
		c.owner = fn
		code := c.lower(fn)
		c.installs = append(c.installs, func() { c.funcs[fn].SetCode(code) })
	}
	return nil
}

func (c *compilation) refuse(format string, args ...any) {
	panic(&Refusal{c.pos, fmt.Sprintf(format, args...)})
}

func isGeneric(fn *types.Func) bool {
	return fn.Signature().TypeParams().Len()+fn.Signature().RecvTypeParams().Len() > 0
}

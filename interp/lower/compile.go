package lower

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/weaklist"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// A Linker compiles the units of one session, one at a time.
type Linker struct {
	tables map[*celltype.Type]weak.Pointer[methodTable]      // of the types whose method sets the machine has
	locals map[weak.Pointer[types.TypeName]][]*celltype.Type // type arguments of the instance that declares each
	epoch  int                                               // changes when compiled instances may be stale

	// isDynamic has all the types described so far, and tells which enter or leave an interface.
	isDynamic map[*celltype.Type]bool
	additions int // of modules, when those were last joined

	// These decide what stays alive: see lifetime.go.
	stored       *storedTables
	cache        []any            // tables and instances that the next cell may need again
	instantiated map[*Symbol]bool // the symbols of those instances
	codes        weaklist.List[machine.Code]
	sweeps       int
	leastLive    uint64 // bytes of heap, since the last collection that Sweep made
	isExposed    bool   // a compiled package may have kept a value of a cell's type

	afterPass func(pass string, f *function) // for tests
}

// NewLinker returns a Linker that has compiled nothing.
func NewLinker() *Linker {
	return &Linker{
		tables:       map[*celltype.Type]weak.Pointer[methodTable]{},
		locals:       map[weak.Pointer[types.TypeName]][]*celltype.Type{},
		isDynamic:    map[*celltype.Type]bool{},
		stored:       new(storedTables),
		instantiated: map[*Symbol]bool{},
	}
}

// VisitTypes visits the types that the Linker may look at again.
func (l *Linker) VisitTypes(visit func(types.Type)) {
	for _, table := range l.liveTables() {
		visit(table.of)
	}
}

// Generated is a letter that marks the names which tfrepl makes up. No user is
// likely to type it: it is U+01C0.
const Generated = "ǀ"

// A compilation is the state of one call of Compile.
type compilation struct {
	*Linker
	root    *Unit
	units   []*Unit                  // the root, and those that it takes generic code from
	symbols map[types.Object]*Symbol // of all those units
	origins map[ast.Node]any         // likewise
	program *ssa.Program
	markers []marker

	described map[types.Type]*celltype.Type
	started   map[*celltype.Type]bool // named types whose description has begun
	funcs     map[*ssa.Function]*machine.Func
	instances map[*ssa.Function]*instance
	queue     []*ssa.Function
	owner     *ssa.Function // being lowered
	pos       token.Pos     // being lowered
	// causes has the place in a cell that first led to each function to lower.
	causes map[*ssa.Function]token.Pos

	boxedOrAsserted map[*celltype.Type]bool

	stale     []*methodTable // those to make again, because methods have changed
	tableDone map[*celltype.Type]*methodTable
	needed    []*methodTable // by the function being lowered
	toStore   []*methodTable
	installs  []func()
	undos     []func()
	outdated  bool
}

// Compile gives the unit's functions their code. If it fails, with a *Refusal,
// nothing has changed. outdated reports that stored values need [celltype.Upgrade].
func (l *Linker) Compile(unit *Unit) (outdated bool, err error) {
	c := &compilation{
		Linker:    l,
		root:      unit,
		symbols:   map[types.Object]*Symbol{},
		described: map[types.Type]*celltype.Type{},
		started:   map[*celltype.Type]bool{},
		funcs:     map[*ssa.Function]*machine.Func{},
		origins:   map[ast.Node]any{},
		instances: map[*ssa.Function]*instance{},
		tableDone: map[*celltype.Type]*methodTable{},
		causes:    map[*ssa.Function]token.Pos{},

		boxedOrAsserted: map[*celltype.Type]bool{},
	}
	if err := c.run(); err != nil {
		for _, undo := range c.undos {
			undo()
		}
		return false, err
	}
	machine.Change(func() {
		for _, install := range c.installs {
			install()
		}
		for _, table := range c.toStore {
			l.store(table)
		}
		c.joinTypes()
	})
	for _, decl := range unit.Funcs {
		fn := unit.Info.Defs[decl.Name].(*types.Func)
		unit.Symbols[fn].Origin = unit.Origins[decl]
		if decl.Recv != nil {
			setMethodSymbol(fn, unit.Symbols[fn])
		}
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
		c.stale = c.liveTables()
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
	for _, table := range c.stale {
		c.tableOf(table.of)
	}
	for i := 0; i < len(c.queue); i++ {
		fn := c.queue[i]
		c.owner, c.needed = fn, nil
		code := c.lower(fn)
		code.Accesses = c.accesses(fn)
		c.keep(fn, code, c.needed)
		c.installs = append(c.installs, func() { c.funcs[fn].SetCode(code) })
	}
	return nil
}

func (c *compilation) refuse(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if at := symbols.Fset.Position(c.pos); c.cause() != c.pos && at.IsValid() {
		message += fmt.Sprintf(" (in the generic code at %s:%d)", at.Filename, at.Line)
	}
	panic(&Refusal{c.cause(), message})
}

// cause returns the place in a cell that is being lowered, or that has led to what is.
func (c *compilation) cause() token.Pos {
	if file := c.root.File; file != nil && file.Base() <= int(c.pos) && int(c.pos) <= file.Base()+file.Size() {
		return c.pos
	}
	return cmp.Or(c.causes[c.owner], c.pos)
}

func isGeneric(fn *types.Func) bool {
	return fn.Signature().TypeParams().Len()+fn.Signature().RecvTypeParams().Len() > 0
}

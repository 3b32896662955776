package lower

import (
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// What keeps what alive
//
// Code holds the variables that it uses, which may be large. So the Linker holds no code
// for its own sake, and the collector frees what nothing can call any more:
//
//   - A method's symbol hangs on its object, and lives as long as the checker's type.
//   - An instance of generic code for a cell's type lives as long as its callers.
//   - The descriptors of types are never freed, and the collector cannot tell whether an
//     interface holds a value of some type. So a descriptor leads to its methods weakly,
//     and the code that puts the type in an interface holds them, unless such a value may
//     be stored. Then they last as long as the session: see [Linker.Close].

// A carrier is the type of an object that only carries a method's symbol.
type carrier struct{ *Symbol }

func (c carrier) Underlying() types.Type { return c }
func (carrier) String() string           { return "symbol" }

const carrierName = "symbol" + Generated

// MethodSymbol returns the symbol of a method that a unit has declared, or else nil.
func MethodSymbol(method *types.Func) *Symbol {
	scope := method.Origin().Scope()
	if scope == nil || scope.Lookup(carrierName) == nil {
		return nil
	}
	return scope.Lookup(carrierName).Type().(carrier).Symbol
}

func setMethodSymbol(method *types.Func, symbol *Symbol) {
	method.Scope().Insert(types.NewVar(token.NoPos, nil, carrierName, carrier{symbol}))
}

// storedTables has the method tables of the types whose values may be stored in an
// interface. All the session's code holds it, since any may come across such a value.
type storedTables struct{ all []*methodTable }

// unloadEvery is how many sweeps pass before all code is unloaded.
const unloadEvery = 16

// Sweep is for when a type has lost its name. It lets go of the code that the Linker
// has kept only so as not to compile it again.
func (l *Linker) Sweep() {
	for symbol := range l.instantiated {
		maps.DeleteFunc(symbol.weakInstances, isFreed)
	}
	maps.DeleteFunc(l.tables, isFreed)
	maps.DeleteFunc(l.locals, func(name weak.Pointer[types.TypeName], _ []*celltype.Type) bool { return name.Value() == nil })
	clear(l.instantiated)
	l.cache = nil
	// Most of the memory of a stored type's methods is yaegi's, and those that are still
	// called are soon loaded again.
	l.sweeps++
	if l.sweeps%unloadEvery == 0 {
		l.unload()
	}
	l.collectIfGrown()
}

// collectIfGrown makes a collection during which no weak pointer is followed. Following
// one keeps its target through a collection that is under way, and every cell follows
// them all. So among cells in quick succession, old values could outlast every other.
func (l *Linker) collectIfGrown() {
	const leastGrowth = 32 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > l.leastLive+max(l.leastLive/4, leastGrowth) {
		runtime.GC()
		metrics.Read(live)
		l.leastLive = live[0].Value.Uint64()
	}
	l.leastLive = min(l.leastLive, live[0].Value.Uint64())
}

func isFreed[K, V any](_ K, p weak.Pointer[V]) bool { return p.Value() == nil }

func (l *Linker) unload() {
	for _, code := range l.codes.Alive() {
		code.Unload()
	}
}

// Close is for when the session has lost all its names. A value of one of its types can
// then be left only with code that is still held, or with a compiled package. So unless
// the session has used a package that may keep one, its methods go with the last of its code.
func (l *Linker) Close() {
	l.Sweep()
	l.unload()
	if l.isExposed {
		return
	}
	for _, table := range l.stored.all {
		table.aim((*machine.Func).WeakValue)
	}
}

// keep has the code of fn hold what must live as long as it does.
func (c *compilation) keep(fn *ssa.Function, code *machine.Code, tables []*methodTable) {
	c.codes.Add(code)
	code.Keeps = append(code.Keeps, tables, c.instances[fn])
	outermost := fn
	for f := fn; f != nil; f = f.Parent() {
		if origin := c.origins[f.Syntax()]; origin != nil {
			code.Keeps = append(code.Keeps, origin)
		}
		outermost = f
	}
	if isOfSession(outermost) {
		code.Keeps = append(code.Keeps, c.stored)
		c.isExposed = c.isExposed || exposes(fn)
	}
}

// isOfSession reports whether fn is of no use to other sessions.
func isOfSession(fn *ssa.Function) bool {
	receiver := fn.Signature.Recv()
	return isOfCell(fn.Object()) || len(fn.FreeVars) > 0 || mentionsCell(fn.TypeArgs()...) || receiver != nil && mentionsCell(receiver.Type())
}

func isOfCell(object types.Object) bool {
	return object != nil && object.Pkg() != nil && object.Pkg().Path() == "main"
}

// mentionsCell reports whether one of the types is made of one that a cell declares.
func mentionsCell(list ...types.Type) (found bool) {
	walker := typewalk.Walker{Visit: func(t types.Type) []types.Type {
		named, ok := t.(*types.Named)
		found = found || ok && isOfCell(named.Obj())
		return typewalk.Parts(t)
	}}
	for _, t := range list {
		walker.Walk(t)
	}
	return found
}

// forgetful lists the packages, with those below them, that hold an interface value only
// within what they return or were given. They may keep a function, which holds its code.
var forgetful = strings.Fields(`main bufio bytes cmp compress container encoding/base64 encoding/binary encoding/csv
	encoding/hex encoding/json errors fmt hash image io iter maps math path reflect regexp runtime slices sort strconv
	strings sync text/tabwriter time unicode unsafe github.com/tfrepl/tfrepl`)

// exposes reports whether fn may give a value to compiled code that outlasts the session.
func exposes(fn *ssa.Function) bool {
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			if start, ok := instruction.(*ssa.Go); ok && !startsOwnCode(start) {
				return true
			}
			if slices.ContainsFunc(operands(instruction), mayKeep) {
				return true
			}
		}
	}
	return false
}

func startsOwnCode(start *ssa.Go) bool {
	callee := start.Call.StaticCallee()
	return callee != nil && (callee.Parent() != nil || isOfCell(callee.Object()))
}

func mayKeep(v ssa.Value) bool {
	member, ok := v.(interface{ Object() types.Object })
	if !ok || member.Object() == nil || member.Object().Pkg() == nil {
		return false
	}
	path := member.Object().Pkg().Path()
	return path != "os" && !slices.ContainsFunc(forgetful, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}

// borrowers start the full names of functions that are done with their arguments when
// they return.
var borrowers = []string{
	"fmt.Print", "fmt.Fprint", "fmt.Sprint", "fmt.Append", "encoding/json.Marshal", "encoding/json.Unmarshal",
	"sort.Sort", "sort.Stable", "sort.Slice", "reflect.DeepEqual", "github.com/tfrepl/tfrepl/display.Show",
}

// isOnlyLent reports whether v goes nowhere but to calls of borrowers, perhaps among
// their variadic arguments.
func (c *compilation) isOnlyLent(v ssa.Value) bool {
	return !slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		switch user := user.(type) {
		case *ssa.Call:
			return !c.borrows(user.Call.StaticCallee())
		case *ssa.Store:
			arguments, ok := baseOf(user.Addr).(*ssa.Alloc)
			return !ok || arguments.Comment != "varargs" || !c.isOnlyLent(sliceOf(arguments))
		}
		_, isNote := user.(*ssa.DebugRef)
		return !isNote
	})
}

// sliceOf returns the slice that go/ssa makes of an array of variadic arguments.
func sliceOf(arguments *ssa.Alloc) ssa.Value {
	for _, user := range slices.Backward(*arguments.Referrers()) {
		if slice, ok := user.(*ssa.Slice); ok {
			return slice
		}
	}
	return arguments
}

func (c *compilation) borrows(fn *ssa.Function) bool {
	if fn == nil || fn.Object() == nil {
		return false
	}
	if symbol := c.functionSymbol(fn); symbol != nil {
		return symbol.value.IsValid() // it is Native
	}
	name := fn.Object().(*types.Func).FullName()
	return slices.ContainsFunc(borrowers, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

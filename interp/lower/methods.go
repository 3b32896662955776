package lower

import (
	"go/types"
	"reflect"
	"slices"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// A methodTable holds the methods of a type that enters an interface, and of the
// pointer to it, and the tables of all that reflection can reach from it.
type methodTable struct {
	of      types.Type
	methods map[tableEntry]*machine.Func // also those that the type has lost
	parts   []*methodTable
	// isStored is set once the type's descriptor holds the methods itself.
	isStored bool
}

type tableEntry struct {
	receiver *celltype.Type
	celltype.MethodKey
}

// aim has the descriptors lead to the given value of each method.
func (table *methodTable) aim(value func(*machine.Func) reflect.Value) {
	for entry, f := range table.methods {
		entry.receiver.AimMethod(entry.MethodKey, value(f))
	}
}

// store notes that a value of the table's type may stay in an interface.
func (l *Linker) store(table *methodTable) {
	if table.isStored {
		return
	}
	table.isStored = true
	table.aim((*machine.Func).Value)
	if mentionsCell(table.of) { // or else other sessions may have the same type
		l.stored.all = append(l.stored.all, table)
	}
	for _, part := range table.parts {
		l.store(part)
	}
}

// liveTables returns the tables that the collector has not freed.
func (l *Linker) liveTables() (all []*methodTable) {
	for _, p := range l.tables {
		if table := p.Value(); table != nil {
			all = append(all, table)
		}
	}
	return all
}

// needMethods hands over the method sets of t, which the function being lowered puts in
// an interface. mayStay says whether that may outlast the function's call.
func (c *compilation) needMethods(t types.Type, mayStay bool) {
	table := c.tableOf(t)
	if table == nil {
		return
	}
	if !slices.Contains(c.needed, table) {
		c.needed = append(c.needed, table)
	}
	if mayStay {
		c.toStore = append(c.toStore, table)
	}
}

// tableOf returns nil for a type that has no methods of ours anywhere in it.
func (c *compilation) tableOf(t types.Type) *methodTable {
	t = types.Unalias(t)
	described := c.describe(t)
	if described.HasOneForm() || c.tableDone[described] != nil {
		return c.tableDone[described]
	}
	table := c.tables[described].Value()
	if table != nil && !c.root.ChangesMethods {
		return table
	}
	if table == nil {
		table = &methodTable{of: t, methods: map[tableEntry]*machine.Func{}}
		c.installs = append(c.installs, func() { c.tables[described], c.cache = weak.Make(table), append(c.cache, table) })
	}
	c.tableDone[described] = table
	switch structure := t.Underlying().(type) {
	case *types.Interface:
	case *types.Signature:
		c.addParts(table, slices.Concat(typewalk.Parts(structure.Params()), typewalk.Parts(structure.Results()))...)
	default:
		c.addParts(table, typewalk.Parts(structure)...)
	}
	if _, isPointer := t.Underlying().(*types.Pointer); !isPointer && !types.IsInterface(t) && (described.Name != "" || len(described.Fields) > 0) {
		c.setMethods(table, types.NewPointer(t)) // first, since t's methods are reached through it too
		c.setMethods(table, t)
	}
	if !mentionsCell(t) {
		c.toStore = append(c.toStore, table)
	}
	return table
}

func (c *compilation) addParts(table *methodTable, parts ...types.Type) {
	for _, t := range parts {
		part := c.tableOf(t)
		if part == nil || slices.Contains(table.parts, part) {
			continue
		}
		c.installs = append(c.installs, func() { table.parts = append(table.parts, part) })
		if table.isStored {
			c.toStore = append(c.toStore, part)
		}
	}
}

func (c *compilation) setMethods(table *methodTable, t types.Type) {
	methods := map[celltype.MethodKey]*machine.Func{}
	for selection := range c.program.MethodSets.MethodSet(t).Methods() {
		method := selection.Obj().(*types.Func)
		// No interface can have a generic method, and of a built-in package's unexported
		// ones the types are not known.
		if method.Signature().TypeParams() != nil || !method.Exported() && !isInterpreted(method.Pkg()) && !isOfModule(method.Pkg()) {
			continue
		}
		methods[c.methodKey(method)] = c.method(c.program.MethodValue(selection))
		if method.Exported() || isOfModule(method.Pkg()) {
			c.addParts(table, method.Type())
		}
	}
	described := c.describe(t)
	c.installs = append(c.installs, func() {
		values := map[celltype.MethodKey]reflect.Value{}
		for key, f := range methods {
			values[key] = f.Value()
			if !table.isStored {
				values[key] = f.WeakValue()
			}
			table.methods[tableEntry{described, key}] = f
		}
		c.outdated = described.SetMethods(values) || c.outdated
	})
}

func (c *compilation) method(fn *ssa.Function) *machine.Func {
	if c.compiled(fn).IsValid() {
		c.refuse("the methods of %s are not available in cells", fn.Signature.Recv().Type())
	}
	return c.interpreted(fn)
}

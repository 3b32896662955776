package lower

import (
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// A translator writes a function's instructions as statements.
type translator struct {
	*function
	siteTracker

	current *ir.Block
	blockOf map[*ssa.BasicBlock]*ir.Block
	// values has an atom for each value, but a larger expression for one that is fused.
	values    map[ssa.Value]ir.Expr
	places    map[ssa.Value]ir.Expr   // what fused addresses point to
	tuples    map[ssa.Value][]ir.Expr // the parts of multiple results
	incoming  map[*ssa.Phi]*ir.Register
	constants map[any]*ir.Constant  // by literalKey, or by operation
	holders   map[ir.Expr]*ir.Local // by the register that is the local's whole memory
	registers int                   // how many have been made
}

// The translate pass writes a statement or two for each instruction. What yaegi
// does right, it is left to do; the rest becomes a call of an operation.
//
//	n, ok := v.(T)    t1, t2 = Assert(t0)
func (f *function) translate() {
	f.lowered = &ir.Function{Code: &machine.Code{Name: displayName(f.source), Wrapper: isWrapper(f.source)}, Annotations: f.annotations}
	f.lowered.Code.Method, f.lowered.Code.TopLevel = f.source.Signature.Recv() != nil, f.source.Parent() == nil && f.lowered.Code.Name == ""
	f.lowered.Code.Body = f.lowered
	t := &translator{
		function:    f,
		siteTracker: newSiteTracker(),
		blockOf:     map[*ssa.BasicBlock]*ir.Block{},
		values:      map[ssa.Value]ir.Expr{},
		places:      map[ssa.Value]ir.Expr{},
		tuples:      map[ssa.Value][]ir.Expr{},
		incoming:    map[*ssa.Phi]*ir.Register{},
		holders:     map[ir.Expr]*ir.Local{},
		constants:   map[any]*ir.Constant{},
	}
	t.declareParameters()
	for i, source := range f.blocks {
		t.blockOf[source] = &ir.Block{Index: i}
		f.lowered.Blocks = append(f.lowered.Blocks, t.blockOf[source])
	}
	t.pos = f.source.Pos()
	for _, source := range f.blocks {
		t.current = t.blockOf[source]
		t.enter(source)
		for _, instruction := range f.instructions[source] {
			if instruction.Pos().IsValid() {
				t.pos = instruction.Pos()
			}
			t.instruction(instruction)
		}
		t.leave(source)
	}
	t.dropNeedlessMarks()
	if f.annotations != nil && len(f.lowered.Code.Sites) == 0 { // a profile needs some line
		t.pos = f.source.Pos()
		t.here(false)
	}
}

// displayName names a function in tracebacks.
func displayName(fn *ssa.Function) string {
	switch {
	case fn.Parent() != nil && fn.Synthetic != "": // the body of a range over a function
		return displayName(fn.Parent())
	case fn.Parent() != nil && displayName(fn.Parent()) == "":
		return "a function literal"
	case fn.Parent() != nil:
		return "a function literal in " + strings.TrimPrefix(displayName(fn.Parent()), "a function literal in ")
	case strings.Contains(fn.Object().Name(), Generated): // the statements of a cell
		return ""
	case fn.Signature.Recv() != nil:
		if name := typewalk.NameOf(fn.Signature.Recv().Type()); name != nil {
			return name.Name() + "." + fn.Object().Name()
		}
	}
	return fn.Object().Name()
}

func (t *translator) declareParameters() {
	fn, code := t.lowered, t.lowered.Code
	parameter := func(v ssa.Value) {
		r := t.register(t.storage(v.Type()))
		fn.Params, t.values[v] = append(fn.Params, r), r
	}
	for _, v := range t.source.Params {
		parameter(v)
	}
	for _, v := range t.source.FreeVars {
		parameter(v)
	}
	code.Defers = t.source.Recover != nil
	if code.Defers {
		// The block for after a recovered panic loads each result from its variable.
		for _, instruction := range t.source.Recover.Instrs {
			if load, ok := instruction.(*ssa.UnOp); ok {
				parameter(load.X)
				t.fused[load.X] = false
				code.OwnedResults = append(code.OwnedResults, t.storage(load.Type()))
			}
		}
	} else {
		for v := range t.source.Signature.Results().Variables() {
			fn.Results = append(fn.Results, t.register(t.storage(v.Type())))
		}
	}
	code.Params, code.Results = len(fn.Params), len(fn.Results)
}

func (t *translator) instruction(instruction ssa.Instruction) {
	switch i := instruction.(type) {
	case *ssa.Phi:
		t.define(i, t.phi(i))
	case *ssa.Alloc:
		t.alloc(i)
	case *ssa.FieldAddr:
		t.fieldAddress(i)
	case *ssa.IndexAddr:
		t.elementAddress(i)
	case *ssa.Field:
		t.field(i)
	case *ssa.Index:
		t.element(i)
	case *ssa.Store:
		t.store(i)
		t.noteStore(i)
	case *ssa.UnOp:
		t.unary(i)
	case *ssa.BinOp:
		t.binary(i)
	case *ssa.ChangeType:
		t.changeType(i)
	case *ssa.ChangeInterface:
		t.values[i] = t.coerce(t.value(i.X), t.storage(i.Type()))
	case *ssa.Convert:
		t.convert(i)
	case *ssa.MakeInterface:
		t.box(i)
	case *ssa.Extract:
		t.values[i] = t.coerce(t.tuples[i.Tuple][i.Index], t.storage(i.Type()))
	case *ssa.Lookup:
		t.lookup(i)
	case *ssa.MapUpdate:
		entry := &ir.Entry{Map: t.container(i.Map), Key: t.value(i.Key)}
		t.mark()
		t.assign(entry, t.value(i.Value))
	case *ssa.Call:
		t.call(i)
	case *ssa.Go:
		t.goStatement(i)
	case *ssa.Defer:
		t.deferStatement(i)
	case *ssa.Panic:
		t.panicStatement(i)
	case *ssa.Return:
		t.returnStatement(i)
	case *note:
		t.note(i)
	case *ssa.If, *ssa.Jump: // see leave
	case *ssa.RunDefers: // the machine does that after any return
	default:
		t.delegate(instruction)
	}
}

func (t *translator) emit(s ir.Statement) { t.current.Statements = append(t.current.Statements, s) }

func (t *translator) assign(place, value ir.Expr) { t.emit(&ir.Assign{Place: place, Value: value}) }

func (t *translator) register(typ reflect.Type) *ir.Register {
	t.registers++
	return &ir.Register{Of: typ, ID: t.registers - 1}
}

// evaluate puts e into a new register.
func (t *translator) evaluate(e ir.Expr) *ir.Register {
	r := t.register(e.Type())
	t.assign(r, e)
	return r
}

// atom returns e as a register or a constant.
func (t *translator) atom(e ir.Expr) ir.Expr {
	if ir.IsAtom(e) {
		return e
	}
	return t.evaluate(e)
}

// define gives v the value of e: now, or where it is used if it is fused.
func (t *translator) define(v ssa.Value, e ir.Expr) {
	if !t.fused[v] {
		e = t.coerce(t.evaluate(e), t.storage(v.Type()))
	}
	t.values[v] = e
}

func (t *translator) value(v ssa.Value) ir.Expr {
	if e, ok := t.values[v]; ok {
		return e
	}
	switch v := v.(type) {
	case *ssa.Const:
		key := literalKey{typ: t.storage(v.Type())}
		if v.Value != nil {
			key.text = v.Value.ExactString()
		}
		return t.literal(key, func() reflect.Value { return t.constant(v) })
	case *ssa.Global:
		t.values[v] = &ir.Constant{Value: t.variable(v)}
	case *ssa.Function:
		fn := t.compiled(v)
		if !fn.IsValid() {
			fn = t.interpreted(v).Value()
		}
		t.values[v] = &ir.Constant{Value: fn}
	default:
		t.values[v] = &ir.Constant{Value: t.known[v]}
	}
	return t.values[v]
}

func (t *translator) valuesOf(list []ssa.Value) []ir.Expr {
	all := make([]ir.Expr, len(list))
	for i, v := range list {
		all[i] = t.value(v)
	}
	return all
}

// A literalKey lets a function have one constant for a value that it uses often.
type literalKey struct {
	typ  reflect.Type
	text string // empty for the zero value
}

func (t *translator) literal(key literalKey, value func() reflect.Value) *ir.Constant {
	if t.constants[key] == nil {
		t.constants[key] = &ir.Constant{Value: value()}
	}
	return t.constants[key]
}

func (t *translator) zero(typ reflect.Type) *ir.Constant {
	return t.literal(literalKey{typ: typ}, func() reflect.Value { return reflect.Zero(typ) })
}

func (t *translator) integer(n int) *ir.Constant {
	return t.literal(literalKey{intType, strconv.Itoa(n)}, func() reflect.Value { return reflect.ValueOf(n) })
}

func (t *translator) operation(op operation.Operation) *ir.Constant {
	if t.constants[op] == nil {
		t.constants[op] = &ir.Constant{Value: op.Func(), Operation: op}
	}
	return t.constants[op]
}

// phi returns the register in which a phi's predecessors leave its value. The phi
// itself copies that to another, so that phis which swap their values work.
func (t *translator) phi(phi *ssa.Phi) *ir.Register {
	if t.incoming[phi] == nil {
		t.incoming[phi] = t.register(t.storage(phi.Type()))
	}
	return t.incoming[phi]
}

// leave ends the current block.
func (t *translator) leave(source *ssa.BasicBlock) {
	var successors []*ir.Block
	for _, successor := range source.Succs {
		successors = append(successors, t.blockOf[successor])
		for _, instruction := range successor.Instrs {
			phi, ok := instruction.(*ssa.Phi)
			if !ok {
				break
			}
			t.assign(t.phi(phi), t.value(phi.Edges[slices.Index(successor.Preds, source)]))
		}
	}
	t.siteAfter[source] = t.site
	isNext := func(block *ir.Block) bool { return block.Index == t.current.Index+1 }
	if branch, ok := source.Instrs[len(source.Instrs)-1].(*ssa.If); ok {
		condition := t.value(branch.Cond)
		// Testing the opposite saves a jump.
		if test, ok := condition.(*ir.Binary); ok && isNext(successors[0]) && opposite(test) != token.ILLEGAL {
			condition = &ir.Binary{Op: opposite(test), X: test.X, Y: test.Y}
			slices.Reverse(successors)
		}
		t.emit(&ir.Branch{If: condition, To: successors[0]})
		successors = successors[1:]
	}
	if len(successors) > 0 && !isNext(successors[0]) {
		t.emit(&ir.Jump{To: successors[0]})
	}
}

func (t *translator) returnStatement(r *ssa.Return) {
	for i, result := range t.lowered.Results {
		t.assign(result, t.value(r.Results[i]))
	}
	t.emit(&ir.Return{Results: t.lowered.Results})
}

package hot

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

// A body prints a member's statements, once. It gives each register a variable of
// its own, since the compiler shares them better than we do.
type body struct {
	*program
	fn      *member
	outer   *body // in which it is written out, or nil
	inlined *int  // the weight that guesses and shortcuts have written out in the outermost body
	resumes bool
	// applied has the closures that are only called, each with its function. Such a
	// register holds just the captured variables, which then need not escape.
	applied  map[*ir.Register]*member
	shadows  []*ir.Constant
	hasFrame bool // see [body.needsFrame]
	guarded  bool // calls of members need their guard

	text             *strings.Builder // of the current block
	stackedVariables string           // their declarations; see [shortcut]
	site             int
	read             map[*ir.Register]bool
	inLiteral        bool // that a go or defer statement calls
	// wentOut says that the last call may have run code that does not poll.
	wentOut bool
}

func newBody(p *program, m *member, outer *body) *body {
	b := &body{program: p, fn: m, outer: outer, inlined: new(int), read: map[*ir.Register]bool{}}
	b.applied, b.shadows, b.guarded = p.applied(m), m.shadowed(), !m.brief
	if outer != nil {
		b.inlined = outer.inlined
	}
	return b
}

// plain returns the statements as an ordinary function, from its parameters on.
func (b *body) plain() string {
	declare := func(registers []*ir.Register) (declared []string) {
		for _, r := range registers {
			declared = append(declared, name(r)+" "+b.twinOf(r))
		}
		return declared
	}
	blocks, shared := b.blocks(nil)
	shared = slices.DeleteFunc(shared, func(r *ir.Register) bool {
		return slices.Contains(b.fn.Params, r) || slices.Contains(b.fn.Results, r)
	})
	return fmt.Sprintf("(k *K, g *thread, d int, %s) (%s) {\n%s%s%s}",
		list(declare(b.fn.Params)...), list(declare(b.fn.Results)...), b.declare(shared, nil), b.prologue(), blocks)
}

// resumable prints the statements as a function that takes over the interpreter's
// variables v, at the block with the index head.
func (b *body) resumable() {
	b.resumes = true
	// The interpreter's variable for one that outlasts its block holds a whole closure.
	homes := b.fn.homes()
	maps.DeleteFunc(b.applied, func(r *ir.Register, _ *member) bool { return homes[r] == nil })
	ways := b.waysIn()
	blocks, shared := b.blocks(ways)
	fmt.Fprintf(&b.functions, "\n%sfunc r%d(k *K, g *thread, d int, v *[%d]P, head int) {\n%s%s%s%s}\n", b.directive(0), b.fn.index,
		len(b.fn.Variables), b.declare(shared, b.inInterpreter), b.prologue(), ways[nil], blocks)
}

func (b *body) inInterpreter(r *ir.Register) string {
	return b.valueAt(r.Of, fmt.Sprintf("v[%d]", r.Variable))
}

// waysIn returns the jumps that lead to the block head: for nil those at the start,
// and for a loop's head those to the loops within. Entering each loop by its own
// head keeps them loops to the compiler, which otherwise allocates registers badly.
func (b *body) waysIn() map[*ir.Block]string {
	end := b.fn.JumpTargets()
	ways, outer := map[*ir.Block]string{}, map[*ir.Block]*ir.Block{}
	for i, head := range b.fn.loops {
		for _, earlier := range b.fn.loops[:i] {
			if head.Index <= end[earlier].Index {
				outer[head] = earlier
			}
		}
		ways[outer[head]] += fmt.Sprintf("\tif head == %d { head = 0; goto b%[1]d }\n", head.Index)
		for way := outer[head]; way != nil; way = outer[way] {
			ways[outer[way]] += fmt.Sprintf("\tif head == %d { goto b%d }\n", head.Index, way.Index)
		}
	}
	for head, jumps := range ways {
		ways[head] = "\tif head != 0 {\n" + jumps + "\t}\n"
	}
	return ways
}

func (b *body) prologue() string {
	text := b.declareShadows() + b.stackedVariables
	if b.fn.Code.Wrapper {
		text += "\tif d == g.recovering { g.recovering++ }\n"
	}
	if b.hasFrame {
		text += "\tat := g.site; _ = at\n"
	} else if b.fn.Code.Defers {
		text += "\treturned := false; _ = returned\n"
	}
	return text
}

// blocks prints the blocks, each after its ways in, and returns the registers that
// outlast one. The others are declared in their block, so that what they point to
// need not escape from a loop.
func (b *body) blocks(ways map[*ir.Block]string) (text string, shared []*ir.Register) {
	b.hasFrame = b.needsFrame()
	homes, own := b.fn.homes(), map[*ir.Block][]*ir.Register{}
	for _, r := range slices.SortedFunc(maps.Keys(homes), func(x, y *ir.Register) int { return cmp.Compare(x.ID, y.ID) }) {
		own[homes[r]] = append(own[homes[r]], r)
	}
	var all strings.Builder
	jumps := b.fn.JumpTargets()
	for _, block := range b.fn.Blocks {
		if jumps[block] != nil {
			fmt.Fprintf(&all, "b%d:\n%s", block.Index, ways[block])
		}
		for _, part := range b.fn.parts[block.Index] {
			text := ""
			if s := b.shortcutFor(part, own[part]); s != nil {
				text = fmt.Sprintf("if %s < g.limit&k.live %s else ", depthWith(s.margin), b.shortcut(s, part, own[part]))
			}
			text += b.block(part, own[part], func(_ int, s ir.Statement) { b.statement(s) })
			all.WriteString("\t" + text + "\n")
		}
	}
	return all.String(), own[nil]
}

func (b *body) block(block *ir.Block, own []*ir.Register, printStatement func(int, ir.Statement)) string {
	b.text, b.site = new(strings.Builder), max(block.Site, 0)
	for i, s := range block.Statements {
		printStatement(i, s)
		b.keepShadows(s)
	}
	return "{\n" + b.declare(own, nil) + b.text.String() + "\t}"
}

func (b *body) declare(registers []*ir.Register, initial func(*ir.Register) string) string {
	var text strings.Builder
	for _, r := range registers {
		fmt.Fprintf(&text, "\tvar %s %s", name(r), b.twinOf(r))
		if initial != nil {
			text.WriteString(" = " + initial(r))
		}
		if !b.read[r] {
			text.WriteString("; _ = " + name(r))
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (b *body) twinOf(r *ir.Register) string {
	if m := b.applied[r]; m != nil {
		return b.twin(m.Code.Func().Captures())
	}
	return b.twin(r.Of)
}

func name(r *ir.Register) string { return "t" + strconv.Itoa(r.ID) }

func names(registers []*ir.Register) (all []string) {
	for _, r := range registers {
		all = append(all, name(r))
	}
	return all
}

func (b *body) directive(site int) string {
	return fmt.Sprintf("/*line %s:%d*/", siteFile, b.fn.firstLine+site)
}

// here is the directive for the code that is being printed.
func (b *body) here() string {
	if b.inLiteral {
		return glue
	}
	return b.directive(b.site)
}

// at prints a statement, on one line, that belongs to a site.
func (b *body) at(site int, statement string) {
	b.text.WriteString("\t" + b.directive(site) + statement + "\n")
}

func (b *body) statement(s ir.Statement) {
	switch s := s.(type) {
	case *ir.Assign:
		b.at(b.site, b.assign(s.Place, s.Value))
	case *ir.Update:
		b.at(b.site, b.update(s))
	case *ir.Lookup:
		b.at(b.site, assignment(names(s.Writes()), b.lookup(s.Entry)))
	case *ir.Call:
		b.at(b.site, b.call(s))
	case *ir.Guard:
		b.at(b.site, fmt.Sprintf("if %s { panic(%s) }", b.expr(s.If), b.constant(s.Error, reflect.ValueOf(new(any(s.Error))).Elem())))
	case *ir.CheckIndex:
		b.checkIndex(s)
	case *ir.Mark:
		b.site = s.Site
		if b.hasFrame { // its deferred calls run when Go's stack has lost the line
			b.at(b.site, fmt.Sprint("*at = ", s.Site))
		}
	case *ir.Poll:
		if s.Loop || b.wentOut {
			b.at(s.Site, "if g.limit == 0 { g.poll(d) }")
		}
	case *ir.Branch:
		b.at(b.site, fmt.Sprintf("if %s { goto b%d }", b.expr(s.If), s.To.Index))
	case *ir.Jump:
		b.at(b.site, fmt.Sprint("goto b", s.To.Index))
	case *ir.Return:
		for _, r := range s.Results {
			if b.resumes {
				b.at(b.site, b.inInterpreter(r)+" = "+b.expr(r))
			}
		}
		if b.fn.Code.Defers && !b.hasFrame {
			b.at(b.site, "returned = true")
		}
		b.at(b.site, "return")
	default:
		panic(fmt.Sprintf("no printed form for %T", s))
	}
}

func (b *body) assign(place, value ir.Expr) string {
	if entry, ok := value.(*ir.Entry); ok && needsDescriptor(entry.Map.Type()) {
		return name(place.(*ir.Register)) + ", _ = " + b.lookup(entry)
	}
	if e, ok := value.(*ir.Append); ok {
		return fmt.Sprintf("if s, x := %s, %s; len(s) < cap(s) { %s = s[:len(s)+1]; %[4]s[len(s)] = x } else { %[3]s = grown(s, x) }",
			b.expr(e.Slice), b.value(e.Element, e.Type().Elem()), name(place.(*ir.Register)), b.expr(place))
	}
	x := b.value(value, place.Type())
	switch place := place.(type) {
	case *ir.Register:
		return name(place) + " = " + x
	case *ir.Entry:
		if needsDescriptor(place.Map.Type()) {
			return fmt.Sprintf("store(%s, %s)", b.mapOperands(place), x)
		}
	}
	return b.expr(place) + " = " + x
}

func (b *body) update(s *ir.Update) string {
	if s.Op == token.MUL { // which must be rounded
		return b.assign(s.Place, &ir.Binary{Op: s.Op, X: s.Place, Y: s.Value})
	}
	return fmt.Sprintf("%s %s= %s", b.expr(s.Place), s.Op, b.expr(s.Value))
}

// checkIndex leaves the check to the compiler, which then drops that of the element.
func (b *body) checkIndex(s *ir.CheckIndex) {
	within := b.expr(s.Within)
	if s.Within.Type().Kind() == reflect.Int {
		within = "[" + within + "]struct{}{}"
	}
	if b.hasFrame {
		b.at(s.Site, fmt.Sprintf("if uint(%s) >= uint(len(%s)) { *at = %d }", b.variable(s.AsInt), within, s.Site))
	}
	b.at(s.Site, fmt.Sprintf("_ = %s[%s]", within, b.variable(s.Index)))
}

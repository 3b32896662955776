package ir

import (
	"fmt"
	"go/token"
	"math"
	"reflect"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Script prints f, whose registers have their variables, for yaegi.
func (f *Function) Script() machine.Script {
	p := newPrinter(f)
	p.blocks()

	var declarations strings.Builder
	for i, constant := range p.script.Constants {
		fmt.Fprintf(&declarations, "var K%d %s\n", i, p.typeName(constant.Type()))
	}
	fmt.Fprintf(&declarations, "func New(bind %s) func() {\nvar at int\n", p.typeName(reflect.TypeFor[machine.Binder]()))
	addresses := []string{"&at"}
	for i, t := range f.Variables {
		fmt.Fprintf(&declarations, "var %s %s\n", p.variable(i), p.typeName(t))
		addresses = append(addresses, "&"+p.variable(i))
	}
	p.script.Source = fmt.Sprintf("package main\nimport . \"host\"\n%sbind(%s)\nreturn func() {\n%s}\n}\n",
		&declarations, strings.Join(addresses, ", "), &p.text)
	return p.script
}

// String prints f's statements for people, at any stage: as for yaegi, but with
// what each constant and type stands for in place of its name.
func (f *Function) String() string {
	p := newPrinter(f)
	p.spellOut = true
	p.blocks()
	return p.text.String()
}

type printer struct {
	*Function
	block     *Block // being printed
	jumps     map[*Block]*Block
	text      strings.Builder
	script    machine.Script
	spellOut  bool
	types     map[reflect.Type]string
	constants map[any]string // by *Constant, or by what the printer itself made one for
}

func newPrinter(f *Function) *printer {
	return &printer{Function: f, types: map[reflect.Type]string{}, constants: map[any]string{}}
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(&p.text, "\t"+format+"\n", args...) }

func (p *printer) blocks() {
	p.jumps = p.JumpTargets()
	for _, block := range p.Blocks {
		if p.jumps[block] != nil {
			fmt.Fprintf(&p.text, "b%d:\n", block.Index)
			if !p.spellOut && !p.canTakeLabel(block) {
				p.line("{}")
			}
		}
		for _, s := range block.Statements {
			if !p.IsIdle(s) {
				p.block = block
				p.statement(s)
			}
		}
	}
}

// canTakeLabel reports whether a block's first statement can. yaegi does not see a
// label on a label, and recurses for ever on a return with one.
func (p *printer) canTakeLabel(block *Block) bool {
	for _, s := range block.Statements {
		if !p.IsIdle(s) {
			_, isReturn := s.(*Return)
			return !isReturn
		}
	}
	return false
}

func (p *printer) statement(s Statement) {
	switch s := s.(type) {
	case *Assign:
		if op, ok := s.Value.(*Binary); ok && IsUpdate(op.Op) && p.isSameVariable(s.Place, op.X) {
			p.statement(&Update{s.Place, op.Op, op.Y})
		} else {
			p.line("%s = %s", p.expr(s.Place), p.expr(s.Value))
		}
	case *Update:
		p.line("%s %s= %s", p.expr(s.Place), s.Op, p.rightOperand(&Binary{s.Op, s.Place, s.Value}))
	case *Lookup:
		p.line("%s, %s = %s", p.expr(s.Value), p.expr(s.Found), p.expr(s.Entry))
	case *Call:
		p.line("%s", p.call(s))
	case *Guard:
		fail := p.helper(s.Error, fmt.Sprintf("panic(%q)", s.Error), func() any { return func() { panic(s.Error) } })
		p.line("if %s { %s }", p.expr(s.If), fail)
	case *CheckIndex:
		p.checkIndex(s)
	case *Mark:
		p.line("%s", p.mark(s.Site))
	case *Poll:
		p.poll(s)
	case *Trap:
		armed := p.name(s.Armed, func() reflect.Value { return reflect.ValueOf(s.Armed) })
		p.line("if *%s { %s }", armed, p.helper(s, "trap", func() any { return s.Spring }))
	case *Branch:
		p.line("if %s { goto b%d }", p.expr(s.If), s.To.Index)
	case *Jump:
		p.line("goto b%d", s.To.Index)
	case *Return:
		p.line("return")
	}
}

func (p *printer) isSameVariable(a, b Expr) bool {
	x, _ := a.(*Register)
	y, _ := b.(*Register)
	return x != nil && y != nil && p.Variables != nil && x.Variable == y.Variable
}

func (p *printer) mark(site int) string {
	if p.spellOut {
		return fmt.Sprint("at line ", p.Code.Sites[site].Line)
	}
	return "at = " + p.name(site, func() reflect.Value { return reflect.ValueOf(site) })
}

func (p *printer) checkIndex(s *CheckIndex) {
	report := operation.OutOfRange{Index: s.Index.Type(), Indexed: s.Within.Type()}
	fail := p.mark(s.Site) + "; " + p.call(&Call{Callee: &Constant{report.Func(), report}, Args: []Expr{s.Index, s.Within}})
	if s.Low {
		p.line("if %s < 0 { %s }", p.expr(s.AsInt), fail)
	}
	length := s.Within
	if length.Type() != intType {
		length = &Length{X: length}
	}
	if s.High {
		p.line("if %s { %s }", p.expr(&Binary{token.GEQ, s.AsInt, length}), fail)
	}
}

func (p *printer) poll(s *Poll) {
	if p.spellOut {
		p.line("poll")
		return
	}
	raised := func(flag *machine.Flag) string {
		return p.name(flag, func() reflect.Value { return reflect.ValueOf(&flag.Raised) })
	}
	if s.Loop {
		p.line("if *%s { if %s { return } }", raised(&machine.LoopFlag), p.helper(s, "", func() any { return p.loopPoll(s) }))
	} else {
		p.line("if *%s { %s }", raised(&machine.CallFlag), p.helper(*s, "", func() any { return machine.Poll(s.Site) }))
	}
}

func (p *printer) loopPoll(s *Poll) func() bool {
	statements := 0
	for _, block := range p.Blocks[p.block.Index : p.jumps[p.block].Index+1] {
		statements += len(block.Statements)
	}
	return machine.LoopPoll(s.Site, p.block.Index, statements)
}

// helper prints a call of a compiled func(), which people are shown as meaning.
func (p *printer) helper(key any, meaning string, build func() any) string {
	if p.spellOut {
		return meaning
	}
	return p.name(key, func() reflect.Value { return reflect.ValueOf(build()) }) + "()"
}

func (p *printer) call(s *Call) string {
	if p.spellOut {
		return p.spellOutCall(s)
	}
	call := &machine.Call{Callee: operand(s.Callee), Operation: s.Operation() != nil, Spread: s.Spread, Place: s.Place}
	for _, arg := range s.Args {
		call.Args = append(call.Args, operand(arg))
	}
	for _, r := range s.Targets {
		call.Targets = append(call.Targets, r.Variable)
	}
	return p.helper(s, "", func() any { return call.Statement() })
}

func operand(e Expr) machine.Operand {
	switch e := e.(type) {
	case *Boxed:
		return operand(e.X)
	case *Constant:
		return machine.Operand{Constant: e.Value}
	}
	return machine.Operand{Variable: e.(*Register).Variable}
}

func (p *printer) spellOutCall(s *Call) string {
	var targets, args []string
	for _, r := range s.Targets {
		targets = append(targets, p.expr(r))
	}
	for _, arg := range s.Args {
		args = append(args, p.expr(arg))
	}
	call := p.expr(s.Callee) + "(" + strings.Join(args, ", ") + ")"
	if targets == nil {
		return call
	}
	return strings.Join(targets, ", ") + " = " + call
}

func (p *printer) expr(e Expr) string {
	switch e := e.(type) {
	case *Register:
		if p.Variables == nil {
			return fmt.Sprint("t", e.ID)
		}
		return p.variable(e.Variable)
	case *Constant:
		if p.spellOut {
			return spellOut(e)
		}
		return p.name(e, func() reflect.Value { return e.Value })
	case *Nil:
		return "nil"
	case *Deref:
		return "*" + p.expr(e.Pointer)
	case *Field:
		return p.expr(e.Of) + "." + e.StructField().Name
	case *Element:
		return p.expr(e.Of) + "[" + p.expr(e.Index) + "]"
	case *Entry:
		return p.expr(e.Map) + "[" + p.expr(e.Key) + "]"
	case *Address:
		return "&" + p.expr(e.Place)
	case *Unary:
		return e.Op.String() + p.expr(e.X)
	case *Binary:
		return p.expr(e.X) + " " + e.Op.String() + " " + p.rightOperand(e)
	case *Convert:
		return p.typeName(e.To) + "(" + p.expr(e.X) + ")"
	case *Boxed:
		return p.expr(e.X)
	case *Length:
		if e.Capacity {
			return "cap(" + p.expr(e.X) + ")"
		}
		return "len(" + p.expr(e.X) + ")"
	case *Append:
		return "append(" + p.expr(e.Slice) + ", " + p.expr(e.Element) + ")"
	case *New:
		return "new(" + p.typeName(e.Of) + ")"
	}
	panic(fmt.Sprintf("no printed form for %T", e))
}

// rightOperand writes a small int as a literal, which yaegi reads faster than a variable.
func (p *printer) rightOperand(e *Binary) string {
	if k, ok := e.Y.(*Constant); ok && k.Type() == intType && !IsShift(e.Op) {
		if n := k.Value.Int(); 0 < n && n <= math.MaxInt32 || n == 0 && IsComparison(e.Op) {
			return fmt.Sprint(n)
		}
	}
	return p.expr(e.Y)
}

func (p *printer) variable(index int) string {
	params, results := len(p.Params), len(p.Results)
	switch {
	case index < params:
		return fmt.Sprint("p", index)
	case index < params+results:
		return fmt.Sprint("o", index-params)
	}
	return fmt.Sprint("r", index-params-results)
}

// name returns the script's one constant for key.
func (p *printer) name(key any, value func() reflect.Value) string {
	if p.constants[key] == "" {
		p.constants[key] = fmt.Sprint("K", len(p.script.Constants))
		p.script.Constants = append(p.script.Constants, value())
	}
	return p.constants[key]
}

func (p *printer) typeName(t reflect.Type) string {
	switch {
	case p.spellOut || t.PkgPath() == "" && t.Name() == t.Kind().String():
		return t.String()
	case t.Kind() == reflect.Pointer && t.Name() == "" && t.Elem().Kind() == reflect.Array:
		return "*" + p.typeName(t.Elem()) // yaegi indexes through no other pointer
	case p.types[t] == "":
		p.types[t] = fmt.Sprint("T", len(p.script.Types))
		p.script.Types = append(p.script.Types, t)
	}
	return p.types[t]
}

func spellOut(k *Constant) string {
	switch op := k.Operation.(type) {
	case nil:
	case operation.Builtin:
		return op.Name
	case operation.Copy:
		return fmt.Sprintf("Copy<%v>", op.Template)
	default:
		return Pointee(reflect.TypeOf(op)).Name()
	}
	switch v := k.Value; {
	case v.Kind() == reflect.String:
		return fmt.Sprintf("%q", v)
	case rtype.HasPointers(v.Type()) && !v.IsZero():
		return fmt.Sprintf("<%v>", v.Type()) // its address would differ from run to run
	}
	return fmt.Sprint(k.Value)
}

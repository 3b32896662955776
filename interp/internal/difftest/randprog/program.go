// Package randprog writes random Go programs that are well typed, terminate, and
// print the same under every correct implementation. It imports only the
// standard library.
//
// Three rules keep clear of what the spec leaves unordered. An expression may
// print but neither writes a variable nor panics; writes and panics are
// statements of their own. For that, a generated value is never nil and a slice
// never empty, except inside a template that knows what it is doing. And the
// capacity that append chooses is always clipped before it can be seen.
//
// Deleting a statement with the lines indented under it keeps those rules, which
// is how a program is shrunk.
package randprog

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Suffix ends every top-level name but main, so that programs can be renamed to
// share a package.
const Suffix = "_0"

const constantCount = 2

//go:embed prelude.txt
var prelude string

type generator struct {
	*rand.Rand
	out       strings.Builder
	ids       int
	types     []*typ
	functions []function
	variables []variable // those in scope
	labels    []string   // of the enclosing loops
	results   []*typ     // of the enclosing function
	nesting   int
	noCalls   bool // of function values, which could recurse
	straight  bool // no panic, defer or return, which would differ at a cell's top level
}

type variable struct {
	name string
	typ  *typ
}

type function struct {
	name            string
	params, results []*typ
}

// Generate returns the source of the program with the given seed.
func Generate(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.out.WriteString(prelude)
	for i := range constantCount {
		g.line(0, "const K%d%s = %d", i, Suffix, 3+g.IntN(100))
	}
	g.declareTypes()
	for range 4 {
		t, name := g.anyType(), g.name("g")+Suffix
		g.line(0, "var %s %s = %s", name, t, g.literal(t, 1))
		g.variables = append(g.variables, variable{name, t})
	}
	for range 4 {
		g.declareFunction()
	}
	g.line(0, "func main() {")
	g.line(1, "quiet%s = false", Suffix)
	g.results = nil
	for range 3 {
		g.straight = true
		for range 5 {
			g.statement(1)
		}
		g.straight = false
		g.line(1, "try%s(func() {", Suffix)
		g.block(2, 7)
		g.line(1, "})")
	}
	for _, v := range g.variables {
		g.line(1, "fmt.Println(%s)", g.observe(v.name, v.typ))
	}
	g.line(0, "}")
	return g.out.String()
}

func (g *generator) declareFunction() {
	f := function{name: g.name("f") + Suffix}
	outer := len(g.variables)
	var params, results, setup []string
	for range g.IntN(4) {
		v := variable{g.name("p"), g.anyType()}
		f.params, g.variables = append(f.params, v.typ), append(g.variables, v)
		params = append(params, v.name+" "+v.typ.name)
	}
	named := g.oneIn(2)
	for range g.IntN(3) {
		v := variable{g.name("r"), g.anyType()}
		f.results = append(f.results, v.typ)
		if named {
			setup = append(setup, v.name+" = "+g.value(v.typ, 1)+"; ")
			results = append(results, v.name+" "+v.typ.name)
			g.variables = append(g.variables, v)
		} else {
			results = append(results, v.typ.name)
		}
	}
	// Recovering would return invalid zero values, unless the results were set.
	if named && g.oneIn(2) {
		setup = append(setup, "defer report"+Suffix+"()")
	}
	g.line(0, "func %s(%s) (%s) { %s", f.name, strings.Join(params, ", "), strings.Join(results, ", "), strings.Join(setup, ""))
	g.results = f.results
	g.block(1, 4)
	g.line(1, "return %s", g.values(f.results, 2))
	g.line(0, "}")
	g.variables, g.functions = g.variables[:outer], append(g.functions, f)
}

// block writes up to n statements, then prints the variables that they declared.
func (g *generator) block(indent, n int) {
	outer := len(g.variables)
	g.nesting++
	for range 1 + n/2 + g.IntN(n-n/2) {
		g.statement(indent)
	}
	g.nesting--
	for _, v := range g.variables[outer:] {
		g.line(indent, "fmt.Println(%q, %s)", v.name, g.observe(v.name, v.typ))
	}
	g.variables = g.variables[:outer]
}

func (g *generator) statement(indent int) {
	switch n := g.IntN(20); {
	case n < 2 || g.nesting == 0 && n < 7:
		g.expand(indent, "?A{_v} := @A; _ = _v")
	case n < 4 && len(g.functions) > 0 && !g.straight:
		g.call(indent, pick(g, g.functions))
	case n < 7 && len(g.labels) > 0:
		jump := pick(g, []string{"break", "continue"}) + pick(g, []string{"", " " + pick(g, g.labels)})
		g.line(indent, "if %s { %s }", g.value(boolType, 2), jump)
	case n == 7 && g.nesting > 1 && !g.straight:
		g.line(indent, "if %s { return %s }", g.value(boolType, 2), g.values(g.results, 1))
	default:
		template := pick(g, templates())
		for g.nesting > 2 && blockLine.MatchString(template) || g.straight && leavesEarly(template) {
			template = pick(g, templates())
		}
		g.expand(indent, template)
	}
}

func leavesEarly(template string) bool {
	isContained := strings.HasPrefix(template, "try"+Suffix)
	return !isContained && (strings.Contains(template, "defer ") || strings.Contains(template, "panic("))
}

func (g *generator) call(indent int, f function) {
	call := fmt.Sprintf("%s(%s)", f.name, g.values(f.params, 2))
	if len(f.results) == 0 || g.oneIn(5) {
		g.line(indent, "%s%s", pick(g, []string{"", "", "defer "}), call)
		return
	}
	var names []string
	for _, t := range f.results {
		names = append(names, g.name("v"))
		g.variables = append(g.variables, variable{names[len(names)-1], t})
	}
	list := strings.Join(names, ", ")
	g.line(indent, "%s := %s; _%s = %s", list, call, strings.Repeat(", _", len(names)-1), list)
}

func (g *generator) line(indent int, format string, args ...any) {
	g.out.WriteString(strings.Repeat("\t", indent) + fmt.Sprintf(format, args...) + "\n")
}

func (g *generator) name(prefix string) string {
	g.ids++
	return fmt.Sprint(prefix, g.ids)
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, choices []T) T { return choices[g.IntN(len(choices))] }

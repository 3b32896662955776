package export

import (
	"go/types"
	"regexp"
	"strings"
)

// A helper is a function that the program gets if it needs it. In its source, NAME
// stands for its name, and a package is written as its path in braces.
type helper struct{ base, name, source string }

var (
	checkError = helper{base: "check", source: `func NAME(err error) {
	if err != nil {
		panic(err)
	}
}`}
	must = helper{base: "must", source: `func NAME[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}`}
	tolerate = helper{base: "tolerate", source: `// NAME runs code that is expected to fail.
func NAME(code func()) {
	defer func() {
		if failure := recover(); failure != nil {
			{fmt}.Fprintln({os}.Stderr, failure)
		}
	}()
	code()
}`}
	shell = helper{base: "shell", source: `func NAME(line string) {
	command := {os/exec}.Command("/bin/sh", "-c", line)
	command.Stdout, command.Stderr = {os}.Stdout, {os}.Stderr
	if err := command.Run(); err != nil {
		panic(err)
	}
}`}
)

var packageInBraces = regexp.MustCompile(`\{[a-z/]+\}`)

// forwarder returns the name of a function that calls whichever body e has by then,
// as the value of a cell's function does.
func (p *Program) forwarder(e *entity) string {
	if e.forwarder != "" {
		return e.forwarder
	}
	signature := e.object.Type().(*types.Signature)
	var params, results []*types.Var
	var arguments []string
	for param := range signature.Params().Variables() {
		name := p.fresh("arg")
		params, arguments = append(params, types.NewParam(0, nil, name, param.Type())), append(arguments, name)
	}
	if signature.Variadic() {
		arguments[len(arguments)-1] += "..."
	}
	body := e.name + "(" + strings.Join(arguments, ", ") + ")"
	for result := range signature.Results().Variables() {
		results = append(results, types.NewParam(0, nil, "", result.Type()))
	}
	if results != nil {
		body = "return " + body
	}
	header := p.spell(types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), types.NewTuple(results...), signature.Variadic()))
	e.forwarder = p.fresh(e.name + "Latest")
	p.helpers = append(p.helpers, helper{source: "func " + e.forwarder + strings.TrimPrefix(header, "func") + " { " + body + " }"})
	return e.forwarder
}

// helper returns h's name in the program.
func (p *Program) helper(h helper) string {
	for _, known := range p.helpers {
		if known.base == h.base {
			return known.name
		}
	}
	h.name = p.claim(h.base)
	h.source = packageInBraces.ReplaceAllStringFunc(strings.ReplaceAll(h.source, "NAME", h.name), func(path string) string {
		return p.use(strings.Trim(path, "{}"))
	})
	p.helpers = append(p.helpers, h)
	return h.name
}

package machine

import (
	"math"
	"runtime"
	"slices"
	"strconv"
)

// An Entry is one call in a traceback.
type Entry struct {
	Function string
	Site
}

// Stack lists the calls of the user's code that the calling goroutine is in, innermost first.
func Stack() []Entry { return self().stack() }

func (g *goroutine) stack() []Entry { return entries(g.calls()) }

func entries(calls []Frame) (list []Entry) {
	for _, call := range calls {
		if call.Site < len(call.Code.Sites) && call.Code.Sites[call.Site].File != "" && !call.Code.Wrapper {
			list = append(list, Entry{call.Code.Name, call.Code.Sites[call.Site]})
		}
	}
	return list
}

// calls lists every call that the calling goroutine g is in, innermost first. Those of
// compiled code come from Go's stack, and fill the gaps in the frames' depths.
func (g *goroutine) calls() []Frame {
	compiled := g.compiledCalls()
	calls := make([]Frame, 0, g.top.depth+len(compiled))
	fillTo := func(depth int) {
		for ; len(calls) < depth && len(compiled) > 0; compiled = compiled[:len(compiled)-1] {
			call := compiled[len(compiled)-1]
			calls = append(calls, Frame{Code: call.Code, Site: call.Site, Depth: len(calls) + 1})
		}
	}
	for fr := g.root; fr != g.top; {
		fr = fr.child
		fillTo(fr.depth - 1)
		switch {
		case fr.compiled:
			fillTo(len(calls) + 1)
		case fr.stale:
			calls = append(calls, Frame{Code: fr.code, Site: *fr.site, Depth: fr.depth})
		default:
			calls = append(calls, Frame{fr.code, *fr.site, fr.depth, fr.variables, fr.returning})
		}
	}
	fillTo(math.MaxInt)
	slices.Reverse(calls)
	return calls
}

func (g *goroutine) compiledCalls() (calls []Frame) {
	if !g.ranCompiled {
		return nil
	}
	addresses := make([]uintptr, 64)
	n := runtime.Callers(2, addresses)
	for ; n == len(addresses); n = runtime.Callers(2, addresses) {
		addresses = make([]uintptr, 8*n)
	}
	for _, pc := range addresses[:n] {
		if call := accelerator.Locate(pc); call.Code != nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// currentLine returns the innermost line of [Stack], as "cell 1:3", or "".
func currentLine() string {
	g := lookup()
	if g == nil {
		return ""
	}
	calls := g.stack()
	if len(calls) == 0 {
		return ""
	}
	return calls[0].File + ":" + strconv.Itoa(calls[0].Line)
}

func (fr *frame) currentSite() Site {
	if fr.activation == nil || *fr.site >= len(fr.code.Sites) {
		return Site{}
	}
	return fr.code.Sites[*fr.site]
}

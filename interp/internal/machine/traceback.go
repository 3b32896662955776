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

// calls lists every call that the calling goroutine g is in, innermost first.
func (g *goroutine) calls() []Frame {
	if !g.ranCompiled {
		return g.callsAt(nil)
	}
	return g.callsAt(returnAddresses(true))
}

// callsAt takes the calls of compiled code from Go's stack. They fill the gaps in the frames' depths.
func (g *goroutine) callsAt(addresses []uintptr) []Frame {
	compiled := g.compiledCalls(addresses)
	calls := make([]Frame, 0, g.top.depth+len(compiled))
	fillTo := func(depth int) {
		for ; len(calls) < depth && len(compiled) > 0; compiled = compiled[:len(compiled)-1] {
			if call := compiled[len(compiled)-1]; call.Code != nil {
				calls = append(calls, Frame{Code: call.Code, Site: call.Site, Depth: len(calls) + 1})
			}
		}
	}
	for fr := g.root; fr != g.top; {
		fr = fr.child
		fillTo(fr.depth - 1)
		switch {
		case fr.unwinds: // the calls between its own and the deferred one have ended
			fillTo(fr.depth)
			for len(compiled) > 0 && compiled[len(compiled)-1].Code != nil {
				compiled = compiled[:len(compiled)-1]
			}
			compiled = compiled[:max(0, len(compiled)-1)]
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

const fewAddresses = 64

// returnAddresses returns those of the calling goroutine's stack, or just a few.
func returnAddresses(all bool) []uintptr {
	for room := fewAddresses; ; room *= 8 {
		addresses := make([]uintptr, room)
		if n := runtime.Callers(2, addresses); n < room || !all {
			return addresses[:n]
		}
	}
}

func (g *goroutine) compiledCalls(addresses []uintptr) (calls []Frame) {
	if !g.ranCompiled {
		return nil
	}
	for _, pc := range addresses {
		if call := accelerator.Locate(pc); call.Code != nil || call.Site == Unwinding {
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

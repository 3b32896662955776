package machine

import "strconv"

// An Entry is one call in a traceback.
type Entry struct {
	Function string
	Site
}

// Stack lists the calls of the user's code that the calling goroutine is in, innermost first.
func Stack() []Entry { return self().stack() }

func (g *goroutine) stack() []Entry {
	var entries []Entry
	for fr := g.top; fr.activation != nil; fr = fr.parent {
		if site := fr.currentSite(); site.File != "" && !fr.code.Wrapper {
			entries = append(entries, Entry{fr.code.Name, site})
		}
	}
	return entries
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

package tf

import (
	"cmp"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
)

// A site is where the user's code asked for an op that runs, or is differentiated,
// after that code has returned. Only traces and CheckNaN pay for finding it.
type site struct {
	line       string
	part       string // of a model, such as a layer
	gradientOf string // the op at that line, if it is its rule that asks
}

// here returns the site of the scope's next op.
func (s scope) here() *site {
	if s.site != nil {
		return s.site
	}
	at := &site{line: caller.Line()}
	watch.Parts.Send(&at.part)
	return at
}

// siteToKeep is nil unless the op joins the trace g, or is checked.
func (s scope) siteToKeep(g *Graph) *site {
	if g != nil && g.trace != nil || g == nil && checkingNaN() {
		return s.here()
	}
	return nil
}

// backward returns the site of the rule for op, which ran at this one.
func (at *site) backward(op string) *site {
	return &site{at.line, at.part, cmp.Or(at.gradientOf, op)}
}

func (at *site) isGradient() bool { return at != nil && at.gradientOf != "" }

// String returns the site as "cell 1:3, in Dense(16)", or "".
func (at *site) String() string {
	switch {
	case at == nil:
		return ""
	case at.line != "" && at.part != "":
		return at.line + ", in " + at.part
	}
	return cmp.Or(at.line, at.part)
}

// explain returns e as an error of the op at this site, unless it has one already.
func (at *site) explain(e *Error) *Error {
	if at == nil || e.hasSite {
		return e
	}
	explained := *e
	explained.hasSite = true
	if at.isGradient() {
		explained.Op, explained.Message = "gradient of "+at.gradientOf, "in its "+e.Op+", "+e.Message
	}
	if place := at.String(); place != "" {
		explained.Message += " (at " + place + ")"
	}
	return &explained
}

// explainPanicAt, when deferred, gives an op's error the site that *at then holds.
func explainPanicAt(at **site) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		panic((*at).explain(r))
	default:
		panic(r)
	}
}

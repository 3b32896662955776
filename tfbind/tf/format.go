package tf

import (
	"fmt"
	"io"
	"math/big"
	"reflect"
	"strings"
	"unicode/utf8"
)

// String returns t in one line: its dtype and shape, then its values, of which
// a large tensor shows only the corners.
func (t *Tensor) String() string { return t.text("%v") }

// Format applies a verb for numbers or bools, with its flags, to each element that
// [Tensor.String] shows, as in %.2f. The verbs %v, %s and %q take that text as a whole.
func (t *Tensor) Format(state fmt.State, verb rune) {
	var text string
	switch format := fmt.FormatString(state, verb); {
	case verb == 'v' && state.Flag('#'):
		text = t.String()
	case verb == 'v' || verb == 's' || verb == 'q':
		text = fmt.Sprintf(format, t.String())
	default:
		text = t.text(format)
	}
	_, _ = io.WriteString(state, text) // it is fmt's buffer
}

func (t *Tensor) text(format string) string {
	if t == nil {
		return "<nil>"
	}
	var text strings.Builder
	text.WriteString(t.describe())
	if t.resource != nil {
		text.WriteString(" variable")
	}
	if t.graph != nil {
		fmt.Fprintf(&text, " node %q", t.Name())
	} else if t.HasValue() && t.Size() > 0 {
		// Printing must not panic, so what has no value just now shows none.
		_ = Try(func() {
			t.lend("String", func(b []byte) {
				text.WriteByte(' ')
				p := printer{&text, format, t.dtype, t.Size() > printedWhole, printedAtMost}
				p.print(t.shape, b)
			})
		})
	}
	return text.String()
}

const (
	printedWhole  = 100 // elements
	printedAtMost = 250
	printedEdge   = 3 // entries at each end of a long axis
)

type printer struct {
	text   *strings.Builder
	format string // of an element
	dtype  DType
	elide  bool
	budget int
}

func (p *printer) print(shape []int, b []byte) {
	if len(shape) == 0 {
		p.budget--
		p.printElement(reflect.ValueOf(decodeElements(p.dtype, b)).Index(0))
		return
	}
	p.text.WriteByte('[')
	n := shape[0]
	for i, stride := 0, len(b)/n; i < n; i++ {
		if i > 0 {
			p.text.WriteByte(' ')
		}
		if p.budget <= 0 {
			p.text.WriteString("...")
			break
		}
		if p.elide && i == printedEdge && n > 2*printedEdge {
			p.text.WriteString("... ")
			i = n - printedEdge
		}
		p.print(shape[1:], b[i*stride:(i+1)*stride])
	}
	p.text.WriteByte(']')
}

func (p *printer) printElement(v reflect.Value) {
	const longest = 200
	asFloat := strings.ContainsAny(p.format, "eEfFgG")
	switch {
	case p.dtype == String && p.format == "%v":
		fmt.Fprintf(p.text, "%.*q", longest, v)
		if utf8.RuneCountInString(v.String()) > longest {
			p.text.WriteString("...")
		}
	case asFloat && v.CanInt():
		fmt.Fprintf(p.text, p.format, new(big.Float).SetInt64(v.Int()))
	case asFloat && v.CanUint():
		fmt.Fprintf(p.text, p.format, new(big.Float).SetUint64(v.Uint()))
	default:
		fmt.Fprintf(p.text, p.format, v)
	}
}

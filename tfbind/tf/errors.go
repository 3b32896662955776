package tf

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/internal/cluster"
)

// Error is what a misused op panics with, and what a failed run or call returns.
type Error struct {
	Op       string   // the op or function, such as "MatMul"
	Operands []string // their dtypes and shapes, such as "float32[2,3]"
	Message  string
	cause    error
	hasSite  bool // see site.explain
	code     Code // if it is not the cause's
}

// Error returns the op, its operands and the message in one line.
func (e *Error) Error() string {
	text := e.Message
	if n := len(e.Operands); n > 0 {
		const most = 8
		head, last := e.Operands[:n-1], e.Operands[n-1]
		if n > most {
			head, last = head[:most-1], fmt.Sprint(n-most+1, " more")
		}
		if n > 1 {
			last = strings.Join(head, ", ") + " and " + last
		}
		text = "got " + last + "; " + text
	}
	if e.Op != "" {
		text = e.Op + ": " + text
	}
	return text
}

// Unwrap returns the underlying error, such as context.Canceled, or nil.
func (e *Error) Unwrap() error { return e.cause }

// Try runs f and returns the [*Error] that it panics with, or nil. Other panics
// pass through.
func Try(f func()) (err error) {
	defer catch(&err)
	f()
	return nil
}

// catch, when deferred, turns a panic with an *Error into *err.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

// errorf makes the error to panic with. The operands may be none, nil or closed.
func errorf(op string, operands []*Tensor, format string, args ...any) *Error {
	e := &Error{Op: asCalled(op), Message: fmt.Sprintf(format, args...)}
	for _, t := range operands {
		e.Operands = append(e.Operands, t.describe())
	}
	return e
}

// wrapError is errorf for an error from below, less TensorFlow's boilerplate.
func wrapError(op string, err error, operands ...*Tensor) *Error {
	text := err.Error()
	if c := connected.Load(); c != nil {
		text = cluster.Jobs(c.Jobs).Explain(err)
	}
	if _, rest, ok := strings.Cut(text, "Could not find device for node"); ok {
		text = "no kernel takes these dtypes" + kernelDTypes(rest)
	}
	if m := unknownOp().FindStringSubmatch(text); m != nil {
		text = fmt.Sprintf("TensorFlow %s has no op %s; if it is a custom op, first load its library with tf.LoadOps", Version(), m[1])
	}
	e := errorf(op, operands, "%s", strings.TrimSpace(boilerplate().ReplaceAllString(text, "")))
	e.cause = err
	return e
}

var unknownOp = lazyRegexp(`Op type not registered '([^']*)'`)

var boilerplate = lazyRegexp(`\{\{function_node [^}]*\}\} ?|\s*\[\[[^\n]*\]\]$|\s*\[\[\{\{node [^\n]*|(?s)\s*; NodeDef: .*|(?s) for '\{\{node .*|(?s)\nHint: If you want.*|(?s)(\{\{node [^}]*\}\})?\s*The op is created at.*`)

// kernelDTypes picks the dtypes out of TensorFlow's list of an op's kernels.
func kernelDTypes(kernels string) string {
	var names []string
	for _, m := range regexp.MustCompile(`device='CPU'; T in \[(DT_\w+)\]`).FindAllStringSubmatch(kernels, -1) {
		names = append(names, m[1])
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	spelling := strings.NewReplacer("DT_FLOAT", "float32", "DT_DOUBLE", "float64", "DT_HALF", "float16", "DT_", "")
	return "; Cast to one of " + strings.ToLower(spelling.Replace(strings.Join(slices.Compact(names), ", ")))
}

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

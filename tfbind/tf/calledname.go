package tf

import (
	"runtime"
	"strings"
)

// oneOperation matches the names of the methods and functions that users take for
// one op each, unlike those that run the users' own ops, such as Op and Gradients.
var oneOperation = lazyRegexp(`^(?:\(\*Tensor\)\.([A-Z]\w*)|(Where|Concat|Stack|Complex|Einsum|Eye|Full|Arange|Linspace|(?:Zeros|Ones|Random)\w*))$`)

// asCalled returns the name that an error of op should bear. Methods are built of
// one another and of raw ops, and the user knows only the outermost.
func asCalled(op string) string {
	var room [32]uintptr
	frames := runtime.CallersFrames(room[:runtime.Callers(1, room[:])])
	prefix, entry := tensorType.Elem().PkgPath()+".", ""
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name, ours := strings.CutPrefix(frame.Function, prefix)
		if !ours {
			break
		}
		entry = name
	}
	m := oneOperation().FindStringSubmatch(entry)
	if m == nil || op == "" {
		return op
	}
	// AddV2 is only TensorFlow's name for Add, and Sum tells as much as SumKeepDims.
	called := m[1] + m[2]
	if op == called+"V2" || called == op+"KeepDims" {
		return op
	}
	return called
}

package override

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/tfrepl/tfrepl/interp/internal/celltest"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A tester is what testing.T and testing.B embed.
type tester interface {
	Output() io.Writer
	Cleanup(func())
	Fail()
	celltest.Failer
	SkipNow()
}

func init() {
	replacements["(*testing.T).Run"] = with(func(t *testing.T, name string, f func(*testing.T)) bool {
		return t.Run(name, celltest.Supervise(f))
	})
	replacements["(*testing.B).Run"] = with(func(b *testing.B, name string, f func(*testing.B)) bool {
		return b.Run(name, celltest.Supervise(f))
	})
	replacements["(*testing.B).RunParallel"] = with(func(b *testing.B, body func(*testing.PB)) {
		b.RunParallel(celltest.SuperviseParallel(b, body))
	})
	replacements["testing/synctest.Test"] = with(func(t *testing.T, f func(*testing.T)) {
		synctest.Test(t, celltest.InBubble(f))
	})
	replacements["testing.Benchmark"] = with(func(f func(*testing.B)) testing.BenchmarkResult {
		return testing.Benchmark(celltest.Supervise(f))
	})

	onTester("Cleanup", func(t tester, args []reflect.Value) {
		t.Cleanup(celltest.SuperviseCleanup(t, args[0].Interface().(func())))
	})
	onTester("Helper", func(tester, []reflect.Value) {
		if stack := machine.Stack(); len(stack) > 0 {
			helpers.Store(functionOf(stack[0]), true)
		}
	})
	for name, then := range map[string]func(tester){"Log": func(tester) {}, "Error": tester.Fail, "Fatal": tester.FailNow, "Skip": tester.SkipNow} {
		onTester(name, func(t tester, args []reflect.Value) {
			logInTest(t, fmt.Sprintln(args[0].Interface().([]any)...))
			then(t)
		})
		onTester(name+"f", func(t tester, args []reflect.Value) {
			logInTest(t, fmt.Sprintf(args[0].String(), args[1].Interface().([]any)...))
			then(t)
		})
	}
}

// onTester replaces a method, whether it is called on a test or through an interface.
func onTester(method string, body func(t tester, args []reflect.Value)) {
	for _, receiver := range []string{"common", "T", "B"} {
		replacements["(*testing."+receiver+")."+method] = func(original reflect.Value) reflect.Value {
			return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
				body(args[0].Interface().(tester), args[1:])
				return nil
			})
		}
	}
}

// helpers holds the functions that have called Helper.
var helpers sync.Map

func functionOf(call machine.Entry) [2]string { return [2]string{call.File, call.Function} }

// logInTest is Log with the cell's line, where that would give one of the interpreter's.
func logInTest(t tester, text string) {
	text = strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
	if stack := machine.Stack(); len(stack) > 0 {
		call := stack[max(0, slices.IndexFunc(stack, func(call machine.Entry) bool {
			_, isHelper := helpers.Load(functionOf(call))
			return !isHelper
		}))]
		text = fmt.Sprintf("%s:%d: %s", call.File, call.Line, text)
	}
	fmt.Fprintln(t.Output(), text)
}

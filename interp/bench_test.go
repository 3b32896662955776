package interp

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	yaegi "github.com/traefik/yaegi/interp"

	"github.com/tfrepl/tfrepl/interp/engine"
)

// processorTime is less disturbed by other processes than the clock.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// unheard is the output of cells that show nothing.
type unheard struct{ engine.Output }

// inProcess returns a function that times a cell of a new session, without an engine.
func inProcess(b *testing.B) func(code string) time.Duration {
	s := newSession()
	return func(code string) time.Duration {
		start := processorTime()
		if failure := s.Execute(context.Background(), engine.Cell{Code: code, Silent: true}, unheard{}); failure != nil {
			b.Fatal(failure.Lines())
		}
		return processorTime() - start
	}
}

// BenchmarkGuards compares lowered code, with its checks for interrupts and depth
// and its tracebacks, to the same source in plain yaegi.
func BenchmarkGuards(b *testing.B) {
	for _, c := range []struct{ name, code string }{
		{"loop", "func work() int { sum := 0; for i := 0; i < 500000; i++ { sum += i & 3 }; return sum }"},
		{"branches", "func work() int { sum := 0; for i := 0; i < 500000; i++ { if i%3 == 0 { sum += i * 2 } else { sum-- } }; return sum }"},
		{"slice", "func work() int { s := make([]int, 1000); for n := 0; n < 500; n++ { for i := range s { s[i] += i } }; return s[9] }"},
		{"calls", "func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }\nfunc work() int { return fib(22) }"},
		{"closure", "func work() int { n := 0; add := func(d int) { n += d }; for i := 0; i < 50000; i++ { add(i) }; return n }"},
		{"methods", "type T struct{ n int }\nfunc (t *T) Add(d int) { t.n += d }\nfunc work() int { t := &T{}; for i := 0; i < 50000; i++ { t.Add(i) }; return t.n }"},
	} {
		b.Run(c.name, func(b *testing.B) {
			run, plain := inProcess(b), yaegi.New(yaegi.Options{})
			run(c.code)
			if _, err := plain.Eval(c.code); err != nil {
				b.Fatal(err)
			}
			ours, theirs := time.Duration(0), time.Duration(0)
			for b.Loop() {
				ours += run("work()")
				start := processorTime()
				if _, err := plain.Eval("work()"); err != nil {
					b.Fatal(err)
				}
				theirs += processorTime() - start
			}
			b.ReportMetric(float64(ours)/float64(theirs), "x-yaegi")
			b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/op")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkLongSession compares cells 5,000 on with cells 10 on, alternating
// between two sessions. Every cell declares new names and uses old ones.
func BenchmarkLongSession(b *testing.B) {
	start := func(cells int) func() time.Duration {
		run, n := inProcess(b), 0
		run("v0 := 0")
		next := func() time.Duration {
			n++
			return run(fmt.Sprintf("type t%d struct{ n int }\nfunc f%[1]d(t t%[1]d) int { return t.n + 1 }\nv%[1]d := f%[1]d(t%[1]d{v%d})\nv%[1]d", n, n-1))
		}
		for range cells - 1 {
			next()
		}
		return next
	}
	long := start(5000)
	var early, late time.Duration
	for b.Loop() {
		short := start(10)
		for range 20 {
			early, late = early+short(), late+long()
		}
	}
	b.ReportMetric(float64(late)/float64(early), "x-cell10")
	b.ReportMetric(late.Seconds()*1000/float64(20*b.N), "ms/cell")
	b.ReportMetric(0, "ns/op")
}

package interp

import (
	"fmt"
	"go/ast"
	"go/token"
	"math"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
)

const (
	leastRun = 100 * time.Millisecond // long enough that the clock and the loop's start don't count
	slowRun  = 2 * time.Second
	maxCount = 1_000_000_000 // of loops or runs
)

var timingOption = regexp.MustCompile(`-([nr])\s*(\d+)`)

// timingOptions reads -n and -r, which are 0 if they are absent.
func timingOptions(args string) (loops, runs int, err error) {
	for _, option := range timingOption.FindAllStringSubmatch(args, -1) {
		count, _ := strconv.Atoi(option[2])
		switch {
		case count < 1 || count > maxCount:
			return 0, 0, fmt.Errorf("-%s is %s; want 1 to %d", option[1], option[2], maxCount)
		case option[1] == "n":
			loops = count
		default:
			runs = count
		}
	}
	return loops, runs, nil
}

// checkTiming says what is wrong with a command that times code, or returns "".
func checkTiming(cell *source.Cell, line source.Command) string {
	covers := func(pos token.Pos) bool { return line.Pos < pos && pos < line.End }
	hasWork := slices.ContainsFunc(cell.Stmts, func(s ast.Stmt) bool { return covers(s.Pos()) }) ||
		slices.ContainsFunc(cell.Commands, func(c source.Command) bool { return covers(c.Pos) }) ||
		slices.ContainsFunc(cell.Decls, func(d ast.Decl) bool {
			general, ok := d.(*ast.GenDecl)
			return ok && general.Tok == token.VAR && covers(d.Pos())
		})
	switch _, _, err := timingOptions(line.Args); {
	case line.Args != "" && commands[line.Name].repeat == nil:
		return fmt.Sprintf("%s takes no options; %[1]sit does", line.Name)
	case err != nil:
		return line.Name + ": " + err.Error()
	case !hasWork:
		return line.Name + " has no statement to time"
	}
	return ""
}

func startClock(e *execution) (stop func()) {
	compiled, cpu, start := watchCompiling(), cpuTime(), time.Now()
	return func() {
		wall := time.Since(start)
		e.showUncompared(fmt.Sprintf("wall time %s, CPU time %s%s", seconds(wall.Seconds()), seconds((cpuTime() - cpu).Seconds()), compiled()))
	}
}

// watchCompiling returns what to add to a measurement that starts now.
func watchCompiling() (note func() string) {
	ranCompiled, batches := machine.WatchCompiled(), compiler.Batches()
	return func() string {
		switch {
		case compiler.Batches() != batches:
			return "; code was compiled meanwhile, so the next run will be faster"
		case compiler.IsBuilding():
			return "; code is being compiled, so a later run will be faster"
		case ranCompiled():
			return "; it ran compiled"
		}
		return ""
	}
}

// cpuTime covers all of the engine's threads, TensorFlow's too.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func timeRepeatedly(e *execution, args string, body func(n int)) error {
	loops, runs, err := timingOptions(args)
	if err != nil {
		return err
	}
	run := func(n int) time.Duration {
		start := time.Now()
		body(n)
		return time.Since(start)
	}
	compiled, batches := watchCompiling(), compiler.Batches()
	report := measure(loops, runs, run)
	// A mean of slow runs and fast ones tells of neither. With -n, the user counts the runs.
	if compiler.Batches() != batches && loops == 0 {
		compiled = watchCompiling()
		report = measure(loops, runs, run)
	}
	e.showUncompared(report + compiled())
	return nil
}

// measure reports on runs of loops each, and chooses either if it is 0.
func measure(loops, runs int, run func(loops int) time.Duration) string {
	var first time.Duration
	if loops > 0 {
		first = run(loops)
	} else {
		run(1) // may trace a function or load a kernel
		for loops, first = 1, run(1); first < leastRun && loops < maxCount; first = run(loops) {
			loops *= 2
			if first < leastRun/5 {
				loops = min(5*loops, maxCount)
			}
		}
	}
	if runs == 0 {
		runs = 7
		if first > slowRun {
			runs = 3
		}
	}
	// Welford's method, which keeps no list of the runs.
	mean, squares := first.Seconds()/float64(loops), 0.0
	for i := 2; i <= runs; i++ {
		each := run(loops).Seconds() / float64(loops)
		step := each - mean
		mean += step / float64(i)
		squares += step * (each - mean)
	}
	return fmt.Sprintf("%s ± %s per loop (mean ± std. dev. of %s, %s each)",
		seconds(mean), seconds(math.Sqrt(squares/float64(runs))), count(runs, "run"), count(loops, "loop"))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// seconds writes a time to three digits.
func seconds(s float64) string {
	if s >= 60 {
		return time.Duration(s * 1e9).Round(time.Second).String()
	}
	units := []string{"s", "ms", "µs", "ns"}
	for ; s < 0.9995 && len(units) > 1; units = units[1:] {
		s *= 1000
	}
	return fmt.Sprintf("%.3g %s", math.Round(s*1000)/1000, units[0])
}

// showUncompared shows text that a replay does not compare.
func (e *execution) showUncompared(text string) {
	e.out.Display(engine.Content{Data: map[string]any{"text/plain": text}, Metadata: record.NotCompared()})
}

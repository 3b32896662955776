package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// The targets, as multiples of compiled Go's time.
const (
	meanTarget  = 2
	worstTarget = 5
	onceTarget  = 4
)

// rounds follows a program of work/plain.txtar. It calls work for a number of seconds,
// and prints the best round's time and the result.
const rounds = `
func main() {
	best, result := time.Hour, 0
	for began := time.Now(); best == time.Hour || time.Since(began).Seconds() < %v; {
		round := time.Now()
		result = work()
		best = min(best, time.Since(round))
	}
	fmt.Println(best.Seconds(), result)
}
`

// longLoop is statements that take compiled Go about a second with a count of 5e8.
const longLoop = `began, state, ones := time.Now(), uint32(1), 0
for range %d {
	state ^= state << 13
	state ^= state >> 17
	state ^= state << 5
	if state&7 == 1 {
		ones++
	}
}
fmt.Println(time.Since(began).Seconds(), ones)
`

// plain times ordinary Go in a script against the same code compiled, and CPython.
func (b *bench) plain() error {
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	p := plainBench{b, strings.TrimSpace(string(buildCache))}
	name := func(f txtar.File) string { return f.Name }
	programs, err := chosen(b, append(txtar.Parse([]byte(source("work/plain.txtar"))).Files, txtar.File{Name: "once"}), name)
	if err != nil {
		return err
	}
	// This puts what every plugin needs into Go's build cache.
	if _, err := p.script("for range 1 {}", "_warm", "TFREPL_COMPILE=always").Output(); err != nil {
		return err
	}

	b.printHeader("Row", "tfrepl", "Compiled Go", "tfrepl / Go", "CPython", "CPython / tfrepl", "Target", "Met")
	var ratios []float64
	failures := eachRow(b, programs, name, func(program txtar.File) error {
		if program.Name == "once" {
			return p.once()
		}
		ratio, err := p.warm(program)
		if err == nil {
			ratios = append(ratios, ratio)
		}
		return err
	})
	if len(ratios) > 0 {
		logs := 0.0
		for _, ratio := range ratios {
			logs += math.Log(ratio)
		}
		mean, worst := math.Exp(logs/float64(len(ratios))), slices.Max(ratios)
		b.printRow("Geometric mean of the warm rows", "", "", figure(mean), "", "", fmt.Sprint("≤ ", meanTarget), yesOrNo(mean <= meanTarget))
		b.printRow("Worst of them", "", "", figure(worst), "", "", fmt.Sprint("≤ ", worstTarget), yesOrNo(worst <= worstTarget))
	}
	return failures
}

type plainBench struct {
	*bench
	buildCache string
}

// warm prints a program's row, and returns tfrepl's time as a multiple of compiled Go's.
func (p plainBench) warm(program txtar.File) (ratio float64, err error) {
	// A cell spends its first seconds interpreted, and waiting for the compiler.
	seconds, cellSeconds := 1.5*p.scale, 6*p.scale
	compiled, err := p.build(string(program.Data), fmt.Sprintf(rounds, seconds))
	if err != nil {
		return 0, err
	}
	python := p.command(p.python, "-", program.Name, fmt.Sprint(seconds))
	python.Stdin = strings.NewReader(source("work/plain.py"))
	times, err := timeEach(p.script(string(program.Data)+fmt.Sprintf(rounds, cellSeconds), "_warm"), p.command(compiled), python)
	if err != nil {
		return 0, err
	}
	ours, theirs, cpython := times[0], times[1], times[2]
	p.printRow(program.Name, formatSeconds(ours), formatSeconds(theirs), figure(ours/theirs), formatSeconds(cpython), figure(cpython/ours),
		"ahead of CPython", yesOrNo(ours < cpython))
	return ours / theirs, nil
}

// once prints the rows of one long loop: without a plugin in the cache, and then with it.
func (p plainBench) once() error {
	loop := fmt.Sprintf(longLoop, p.scaled(500_000_000))
	compiled, err := p.build("", "func main() {\n"+loop+"}")
	if err != nil {
		return err
	}
	var firsts, laters, theirs []float64
	for i := range cmp.Or(p.samples, 3) {
		cache := fmt.Sprint("_once", i)
		times, err := timeEach(p.script(loop, cache), p.script(loop, cache), p.command(compiled))
		if err != nil {
			return err
		}
		firsts, laters, theirs = append(firsts, times[0]), append(laters, times[1]), append(theirs, times[2])
	}
	first, later, goTime := median(firsts), median(laters), median(theirs)
	p.printRow("once", formatSeconds(first), formatSeconds(goTime), figure(first/goTime), "", "", fmt.Sprint("≤ ", onceTarget), yesOrNo(first/goTime <= onceTarget))
	p.printRow("once, from the cache", formatSeconds(later), formatSeconds(goTime), figure(later/goTime), "", "", "", "")
	return nil
}

// script returns the command that runs code as a cell, with its plugins in a folder of that name.
func (p plainBench) script(code, cache string, env ...string) *exec.Cmd {
	cmd := p.command(p.tfrepl, "-e", code)
	cmd.Env = slices.Concat(cmd.Env, []string{"XDG_CACHE_HOME=" + filepath.Join(p.dir, cache), "GOCACHE=" + p.buildCache, "TFREPL_COMPILE=auto"}, env)
	return cmd
}

// build returns the path of a compiled program.
func (p plainBench) build(declarations, main string) (string, error) {
	for name, text := range map[string]string{"work.go": declarations, "main.go": `import ("fmt"; "time")` + "\n" + main} {
		if err := os.WriteFile(filepath.Join(p.dir, name), []byte("package main\n"+text), 0o666); err != nil {
			return "", err
		}
	}
	program := filepath.Join(p.dir, "compiled")
	return program, finish(p.command("go", "build", "-o", program, "work.go", "main.go"))
}

// timeEach runs commands that each print their seconds and then the same result.
func timeEach(commands ...*exec.Cmd) (seconds []float64, err error) {
	seconds, results := make([]float64, len(commands)), make([]int64, len(commands))
	for i, cmd := range commands {
		var log strings.Builder
		cmd.Stderr = &log
		printed, err := cmd.Output()
		if err == nil {
			_, err = fmt.Sscan(string(printed), &seconds[i], &results[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", cmd.Path, err, &log)
		}
		if results[i] != results[0] {
			return nil, fmt.Errorf("the sides did not do the same work: tfrepl computed %d, and %s %d", results[0], cmd.Path, results[i])
		}
	}
	return seconds, nil
}

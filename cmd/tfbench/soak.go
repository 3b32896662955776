package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/kernel/wire"
)

// What may be gained during a trial. Up to 128 MB of dead tensors await a
// collection, and malloc keeps the pages that they had. Every cell leaves its
// source, its history and its compiled code.
const (
	memorySlack    = 150e6
	memoryPerCell  = 5e3
	goroutineSlack = 2
	// descriptorSlack is for an eventfd that one engine in five has from its start.
	descriptorSlack = 1
)

// A trial is something that a long session does many times.
type trial struct {
	name, work string
	count      int
	cellsEach  int // how many cells one repetition runs
	repeat     func(k *kernel, count int) error
}

var trials = []trial{
	{"steps", "eager training steps", 1_000_000, 0, trainingSteps("step")},
	{"traced", "traced training steps", 1_000_000, 0, trainingSteps("traced")},
	{"cells", "cells", 5000, 1, each(redeclare)},
	{"attributes", "ops with a new attribute each", 300_000, 0, newAttributes},
	{"types", "changed types", 2000, 1, changeTypes("_ = fmt.Sprint(v)", 1<<20)},
	{"stored-types", "changed types that stay in an interface", 2000, 1, changeTypes("all := []any{v}\n_ = fmt.Sprint(all)", 0)},
	{"resets", "resets", 500, 1, changeTypes("all := []any{v}\n_ = fmt.Sprint(all)\n%reset", 4<<20)},
	{"literals", "literals of 10,000 structs", 10, 1, each(pasteData)},
	{"interrupts", "interrupts", 200, 1, each(interrupt)},
	{"restarts", "engine restarts", 200, 0, each(restart)},
}

func trainingSteps(row string) func(*kernel, int) error {
	return func(k *kernel, count int) error {
		_, err := k.run(fmt.Sprintf("%s\nwork(%d)", strings.Join(cellsOf(row, goCells), "\n"), count))
		return err
	}
}

func newAttributes(k *kernel, count int) error {
	_, err := k.run(fmt.Sprintf("x := tf.Ones(2)\nfor range %d { x.LeakyRelu(rand.Float64()) }", count))
	return err
}

func each(once func(*kernel) error) func(*kernel, int) error {
	return func(k *kernel, count int) (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = once(k)
		}
		return err
	}
}

// redeclare would soon show if the old value of a name were kept.
func redeclare(k *kernel) error {
	_, err := k.run("x := tf.RandomNormal(256, 256)\nfunc twice(x *tf.Tensor) *tf.Tensor { return x.Add(x) }\ntwice(x).Sum()")
	return err
}

// changeTypes runs cells that each declare a type anew, and a value of it with some
// bytes, which its method uses.
func changeTypes(use string, bytes int) func(*kernel, int) error {
	version := 0
	return each(func(k *kernel) error {
		version++
		_, err := k.run(fmt.Sprintf(`type T struct{ field%d int; data []byte }
func (t T) String() string { return fmt.Sprint(size(t), size(v)) }
func (t *T) Grow(n int) { t.data = bytes.Repeat([]byte{1}, n) }
func size(t T) int { return len(t.data) }
v := T{}
v.Grow(%d)
%s`, version, bytes, use))
		return err
	})
}

// literalLimit is how far compiling a literal may raise the engine's peak of memory.
const literalLimit = 250e6

func pasteData(k *kernel) error {
	const peak = "{ status, _ := os.ReadFile(`/proc/self/status`); fmt.Println(regexp.MustCompile(`VmHWM:\\s*(\\d+)`).FindStringSubmatch(string(status))[1]) }\n"
	var before, after float64 // in kB
	if err := k.scan(peak, &before); err != nil {
		return err
	}
	if err := k.scan(literal(10_000)+peak, &after); err != nil {
		return err
	}
	if rise := 1024 * (after - before); rise > literalLimit {
		return fmt.Errorf("the peak of memory rose by %s", formatBytes(rise))
	}
	return nil
}

// literal returns a cell of pasted data.
func literal(rows int) string {
	var cell strings.Builder
	cell.WriteString("type row struct{ ID int; Name string; Tags []string }\nrows := []row{\n")
	for i := range rows {
		fmt.Fprintf(&cell, "{%d, \"row %[1]d\", []string{\"a\", \"b\"}},\n", i)
	}
	return cell.String() + "}\n"
}

func interrupt(k *kernel) error {
	id, err := k.begin("x := tf.Ones(1024, 1024)\nfmt.Println()\nfor { x.Add(x) }")
	for running := false; err == nil && !running; {
		var m *wire.Message
		m, err = k.Next(wire.IOPub)
		running = err == nil && m.ParentID == id && (m.Header.Type == "stream" || m.Header.Type == "error")
	}
	if err == nil {
		_, err = k.Send(wire.Control, "interrupt_request", struct{}{})
	}
	if err == nil {
		_, err = k.Next(wire.Control)
	}
	if err == nil {
		_, err = k.await(id)
	}
	return wantFailure(err, engine.Interrupted)
}

func restart(k *kernel) error {
	var pid int
	if err := k.scan("tf.Ones(2).Sum()\nfmt.Println(os.Getpid())", &pid); err != nil {
		return err
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return err
	}
	_, err := k.run("time.Sleep(time.Minute)")
	return wantFailure(err, engine.Restarted)
}

func wantFailure(err error, name string) error {
	if failure, ok := errors.AsType[*cellError](err); ok && failure.Name == name {
		return nil
	}
	return errors.Join(fmt.Errorf("a cell did not end with %s", name), err)
}

// usage is what the kernel and its engine hold together. Goroutines are the engine's.
type usage struct {
	memory                             float64
	goroutines, descriptors, processes int
}

func (k *kernel) usage() (u usage, err error) {
	// A build of hot code may still be running. Any other process outlasts the wait, and counts.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if processes, _ := k.processes(); len(processes) <= 2 {
			break
		}
	}
	const settle = "tf.Ones(2).Sum()\nfor range 3 { runtime.GC(); time.Sleep(50 * time.Millisecond) }\ndebug.FreeOSMemory()\n"
	if err := k.scan("import \"runtime/debug\"\n"+settle+"fmt.Println(runtime.NumGoroutine())", &u.goroutines); err != nil {
		return u, err
	}
	processes, err := k.processes()
	for pid, resident := range processes {
		descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		if err != nil {
			return u, fmt.Errorf("the soak needs Linux's /proc: %w", err)
		}
		u.memory, u.descriptors, u.processes = u.memory+resident, u.descriptors+len(descriptors), u.processes+1
	}
	return u, err
}

// soak fails if a trial leaves more behind at its end than after its first tenth.
func (b *bench) soak() error {
	name := func(t trial) string { return t.name }
	trials, err := chosen(b, trials, name)
	if err != nil {
		return err
	}
	b.printHeader("Row", "Work", "Resident memory", "Goroutines", "Descriptors", "Processes")
	return eachRow(b, trials, name, b.try)
}

func (b *bench) try(t trial) error {
	k, err := b.launch(goCells)
	if err != nil {
		return err
	}
	defer k.stop()
	count := b.scaled(t.count)
	tenth := (count + 9) / 10
	var usages [2]usage
	for i, part := range []int{tenth, count - tenth} {
		if err := t.repeat(k, part); err != nil {
			return err
		}
		if usages[i], err = k.usage(); err != nil {
			return err
		}
	}
	before, after := usages[0], usages[1]
	change := func(before, after any) string { return fmt.Sprint(before, " → ", after) }
	b.printRow(t.name, fmt.Sprint(count, " ", t.work), change(formatBytes(before.memory), formatBytes(after.memory)),
		change(before.goroutines, after.goroutines), change(before.descriptors, after.descriptors), change(before.processes, after.processes))
	if after.memory > before.memory+memorySlack+memoryPerCell*float64(t.cellsEach*count) ||
		after.goroutines > before.goroutines+goroutineSlack || after.descriptors > before.descriptors+descriptorSlack || after.processes > before.processes {
		return fmt.Errorf("the session grew from %+v to %+v", before, after)
	}
	return nil
}

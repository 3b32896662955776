// Package profile tells where a cell's time goes. It joins the machine's samples of
// the user's calls with package optime's record of TensorFlow's ops, and writes them
// as tables or for go tool pprof.
package profile

import (
	"encoding/binary"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/tfbind/hook/optime"
)

// activityNames has a heading for each [machine.Activity].
var activityNames = [...]string{
	machine.Interpreting:    "Interpreted",
	machine.RunningCompiled: "Compiled",
	machine.CallingGo:       "Go packages",
	machine.CallingTF:       "TensorFlow",
	machine.Waiting:         "Waiting",
}

// times is a time for each [machine.Activity].
type times [len(activityNames)]time.Duration

func (t *times) add(other times) {
	for i := range t {
		t[i] += other[i]
	}
}

func (t times) sum() (total time.Duration) {
	for _, each := range t {
		total += each
	}
	return total
}

// A stack is calls of the user's code, innermost first, and the time spent with just those.
type stack struct {
	calls []machine.Entry
	times times
}

// A Profile is what one recording found.
type Profile struct {
	began time.Time
	wall  time.Duration
	ops   optime.Report

	mu      sync.Mutex
	stacks  map[string]*stack // by the numbers of their calls
	numbers map[machine.Entry]uint64
}

// maxDepth is how many of the innermost calls a stack keeps, once each call that is
// repeated further in, as by recursion, is left out.
const maxDepth = 64

// Record profiles the cells that run calls, and the goroutines that they start.
func Record(run func()) *Profile {
	p := &Profile{began: time.Now(), stacks: map[string]*stack{}, numbers: map[machine.Entry]uint64{}}
	recorder := optime.Start()
	stop := machine.Profile(p.add)
	run()
	stop()
	p.wall = time.Since(p.began)
	p.ops = recorder.Stop()
	return p
}

func (p *Profile) add(calls []machine.Entry, activity machine.Activity, spent time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var kept []machine.Entry
	var key []byte
	for _, call := range calls {
		call.FollowsPointer = false // which would make two places of one line
		if len(kept) == maxDepth || slices.Contains(kept, call) {
			continue
		}
		if p.numbers[call] == 0 {
			p.numbers[call] = uint64(len(p.numbers) + 1)
		}
		kept, key = append(kept, call), binary.AppendUvarint(key, p.numbers[call])
	}
	if len(kept) == 0 {
		return
	}
	if p.stacks[string(key)] == nil {
		p.stacks[string(key)] = &stack{calls: kept}
	}
	p.stacks[string(key)].times[activity] += spent
}

func (p *Profile) sortedStacks() (all []*stack) {
	for _, key := range slices.Sorted(maps.Keys(p.stacks)) {
		all = append(all, p.stacks[key])
	}
	return all
}

// functionOf names the function of a call. Literals of several cells may share the machine's name.
func functionOf(call machine.Entry) string {
	if call.Function == "" {
		return filepath.Base(call.File)
	}
	return call.Function + " (" + filepath.Base(call.File) + ")"
}

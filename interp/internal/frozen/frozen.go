// Package frozen gives a notice when a cell's variable is assigned after a cached trace
// has taken its value, since calls of the trace go on using the old one.
//
// It goes by the functions that run while tracing, not by their statements: all that one
// reads by name counts, unless the traced code assigns it too, as it does a counter.
package frozen

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/weaklist"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/hook/traces"
)

// A record is what one trace has frozen. Only the trace holds it.
type record struct {
	epoch uint64
	reads []read
}

type read struct {
	machine.Access
	value reflect.Value // a copy
}

var (
	lock    sync.Mutex // guards records, and the reads of each
	records weaklist.List[record]
)

func init() { traces.SetWatcher(watch) }

func watch(trace func()) any {
	r := &record{epoch: traces.Epoch()}
	var accesses []machine.Access
	for _, code := range machine.Watch(trace) {
		accesses = append(accesses, code.Accesses...)
	}
	for _, access := range accesses {
		isAssigned := slices.ContainsFunc(accesses, func(other machine.Access) bool { return other.Assigns && overlap(access, other) })
		if value := locate(access); value.IsValid() && !isAssigned {
			r.reads = append(r.reads, read{access, machine.Keep(value)[0]})
		}
	}
	if len(r.reads) == 0 {
		return nil
	}
	lock.Lock()
	defer lock.Unlock()
	records.Add(r)
	return r
}

func overlap(a, b machine.Access) bool {
	shared := min(len(a.Fields), len(b.Fields))
	return a.Variable.UnsafePointer() == b.Variable.UnsafePointer() && slices.Equal(a.Fields[:shared], b.Fields[:shared])
}

// locate returns what an access leads to now, or the zero Value if a nil pointer is on the way.
func locate(access machine.Access) reflect.Value {
	v := access.Variable.Elem()
	for _, index := range access.Fields {
		v = reflect.Indirect(v)
		if !v.IsValid() {
			return v
		}
		v = v.Field(index)
	}
	return v
}

func (r read) isStale() bool {
	now := locate(r.Access)
	if !now.IsValid() {
		return true
	}
	// The bits decide for a NaN, and for what has no ==.
	return !bytes.Equal(bits(now), bits(r.value)) && (!now.Comparable() || !r.value.Comparable() || !now.Equal(r.value))
}

func bits(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

// GiveNotices is for the end of the cell with the given name.
func GiveNotices(cell string) {
	lock.Lock()
	defer lock.Unlock()
	if !slices.ContainsFunc(current(), func(r *record) bool { return slices.ContainsFunc(r.reads, read.isStale) }) {
		return
	}
	runtime.GC() // a trace that nothing can call does no harm
	for _, r := range current() {
		r.reads = slices.DeleteFunc(r.reads, func(one read) bool {
			isStale := one.isStale()
			if isStale {
				one.tell(cell)
			}
			return isStale
		})
	}
}

// current returns the records of the traces that have not been dropped.
func current() []*record {
	return slices.DeleteFunc(records.Alive(), func(r *record) bool { return r.epoch != traces.Epoch() })
}

func (r read) tell(cell string) {
	old := "the old value"
	if kind := r.value.Kind(); kind <= reflect.Complex128 {
		old = fmt.Sprint(r.value)
	}
	variable, _, _ := strings.Cut(r.Name, ".")
	notice.Give("%s changed in %s, but a traced function goes on using %s; declare %s again with := to trace anew, or pass it as an argument",
		r.Name, cell, old, variable)
}

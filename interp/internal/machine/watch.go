package machine

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind/hook/goid"
)

// An Access is a cell's variable, or a field that it leads to, which code reads or assigns.
type Access struct {
	Name     string        // as "rate" or "config.rate"
	Variable reflect.Value // a pointer to it
	Fields   []int         // each of the struct that the last gives, or points to
	Assigns  bool
}

var (
	watches    sync.Map // of goroutine ids to the *[]*Code that each has entered
	watchCount atomic.Int32
)

// Watch calls f, and returns the code that the calling goroutine has entered meanwhile.
func Watch(f func()) (entered []*Code) {
	id := goid.Current()
	outer, isNested := watches.Swap(id, &entered)
	watchCount.Add(1)
	defer func() {
		watchCount.Add(-1)
		if isNested {
			watches.Store(id, outer)
		} else {
			watches.Delete(id)
		}
	}()
	Interpreted(f) // since compiled code calls compiled code unseen
	return entered
}

func (c *Code) noteEntered() {
	found, _ := watches.Load(goid.Current())
	if entered, ok := found.(*[]*Code); ok && !slices.Contains(*entered, c) {
		*entered = append(*entered, c)
	}
}

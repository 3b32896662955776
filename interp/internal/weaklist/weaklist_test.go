package weaklist

import (
	"runtime"
	"slices"
	"testing"
)

func TestListKeepsWhatIsAliveInLittleRoom(t *testing.T) {
	var list List[[64]byte]
	var kept []*[64]byte
	for i := range 5000 {
		item := new([64]byte)
		list.Add(item)
		if i%500 == 0 {
			kept = append(kept, item)
		}
		if i%100 == 99 {
			runtime.GC()
		}
	}
	if got := list.Alive(); !slices.Equal(got, kept) || cap(list.items) > 1000 {
		t.Errorf("%d items are alive, not %d, in room for %d", len(got), len(kept), cap(list.items))
	}
}

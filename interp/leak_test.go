package interp

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// TestOldValuesAreFreed runs cells that make a variable of 64 MB and then leave no way to it.
func TestOldValuesAreFreed(t *testing.T) {
	const (
		typed   = "type T struct{ data []byte }\nbig := T{make([]byte, 64<<20)}\n"
		changed = "type T struct{ n int }\nbig := T{}\n"
		method  = "func (T) String() string { return fmt.Sprint(len(big.data)) }\n"
	)
	for name, cells := range map[string][]string{
		"function":              {typed + "func size() int { return len(big.data) }", changed + "func size() string { return `` }"},
		"user of a constant":    {"const n = 1", typed + "func size() int { return n * len(big.data) }\nfunc other() int { return n }", changed + "func size() {}"},
		"neighbour of generics": {typed + "func same[V any](v V) V { return v }\n_ = len(big.data)", changed},
		"beside a closure":      {typed + "f := func(n int) func() int { return func() int { return n } }(len(big.data))", changed},
		"method":                {"const n = 1", typed + "func (T) Size() int { return func() int { return n }() * len(big.data) }", changed},
		"printed type":          {typed + method + "fmt.Sprint(big, &big, []T{big})\nT{}", changed + "0"},
		"instances":             {typed + method + "func same[V any](v V) V { return v }\n_ = same(slices.Clone([]T{big}))", changed},
		"one name reset":        {typed + method + "_ = fmt.Sprint(big)", "%reset T big"},
		"stored type, reset":    {typed + method + "all := []fmt.Stringer{T{}}\n_ = slices.Clone([]T{})\n_ = all[0].String()", "%reset"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startSession(t)
			for i, code := range cells {
				if i == len(cells)-1 && heapMB(t, s) < 64 {
					t.Fatal("the variable is not there to be freed")
				}
				if output := s.run(code); strings.Contains(output, "cell ") {
					t.Fatal(output)
				}
			}
			if heap := heapMB(t, s); heap >= 64 {
				t.Errorf("the heap still has %d MB", heap)
			}
		})
	}
}

func TestOldValuesAreFreedAmongCellsInQuickSuccession(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs many cells")
	}
	t.Parallel()
	s := startSession(t)
	for i := range 600 {
		s.run(fmt.Sprintf("type T struct{ f%d int; data []byte }\nfunc (T) String() string { return fmt.Sprint(len(v.data)) }\n"+
			"v := T{data: make([]byte, 2<<20)}\n_ = fmt.Sprint(v)", i))
	}
	if peak := s.run("var m runtime.MemStats; runtime.ReadMemStats(&m); m.HeapSys < 300<<20"); peak != "true\n" {
		t.Errorf("the heap has had %s", s.run("m.HeapSys"))
	}
}

func heapMB(t *testing.T, s *testSession) int {
	output := s.run("{ var m runtime.MemStats; runtime.GC(); runtime.ReadMemStats(&m); fmt.Print(m.HeapAlloc >> 20) }")
	size, err := strconv.Atoi(output)
	if err != nil {
		t.Fatal(output)
	}
	return size
}

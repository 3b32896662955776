package difftest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp"
	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/interp/internal/difftest/randprog"
	"github.com/tfrepl/tfrepl/interp/lower"
)

var (
	programCount = flag.Uint64("programs", 8, "how many random programs to compare")
	firstSeed    = flag.Uint64("seed", 0, "the seed of the first")
	keep         = flag.String("keep", "", "shrink the programs that differ, and write them to this `folder` as scripts")
)

func TestMain(m *testing.M) {
	lower.Verify = true
	interp.Main()
	os.Exit(m.Run())
}

func TestRandomPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	const batch = 20
	for first, end := *firstSeed, *firstSeed+*programCount; first < end; first += batch {
		var programs []string
		for seed := first; seed < min(first+batch, end); seed++ {
			programs = append(programs, randprog.Generate(seed))
		}
		mismatches, err := Compare(programs, Whole, Pieces)
		if err != nil {
			t.Errorf("seeds from %d: %v", first, err)
		}
		for i, m := range mismatches {
			if seed := first + uint64(i); m != nil {
				t.Errorf("seed %d, as %d cells: %s", seed, len(m.Form(m.Program)), m.FirstDifference())
				keepShrunk(t, seed, m)
			}
		}
		t.Logf("compared up to seed %d", first+uint64(len(programs))-1)
	}
}

func keepShrunk(t *testing.T, seed uint64, m *Mismatch) {
	if *keep == "" {
		return
	}
	m, err := Shrink(m)
	if err == nil {
		comment := "// " + strings.ReplaceAll(m.FirstDifference(), "\n", "\n// ") + "\n"
		err = os.WriteFile(filepath.Join(*keep, fmt.Sprintf("seed%d.go", seed)), []byte(comment+lines.Join(m.Form(m.Program))), 0o666)
	}
	if err != nil {
		t.Errorf("seed %d: %v", seed, err)
	}
}

func TestStandardLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	files, _ := filepath.Glob("testdata/*.go")
	var programs []string
	for _, file := range files {
		program, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		programs = append(programs, string(program))
	}
	mismatches, err := Compare(programs, Whole, Pieces)
	if err != nil || len(files) == 0 {
		t.Fatalf("%d programs: %v", len(files), err)
	}
	for i, m := range mismatches {
		if m != nil {
			t.Errorf("%s, as %d cells: %s", files[i], len(m.Form(m.Program)), m.FirstDifference())
		}
	}
}

func TestAFaultIsFoundAndShrunk(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	const program = `package main
import "fmt"
func main() {
	n := 6
	if n > 0 {
		n++
	}
	n = n * 7
	fmt.Println(n)
}
`
	faulty := func(program string) []string { return Whole(strings.ReplaceAll(program, "*", "+")) }
	mismatches, err := Compare([]string{program}, Whole, faulty)
	if err != nil || mismatches[0] == nil {
		t.Fatalf("got %v, %v; want a mismatch", mismatches, err)
	}
	shrunk, err := Shrink(mismatches[0])
	if err != nil || strings.Contains(shrunk.Program, "if") || shrunk.Got != "13\n" || shrunk.Want != "42\n" {
		t.Errorf("got %+v, %v", shrunk, err)
	}
}

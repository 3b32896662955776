// Package celltest runs a cell's tests and benchmarks with package testing.
package celltest

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Suite is the tests and benchmarks of a cell.
type Suite struct {
	tests      []testing.InternalTest
	benchmarks []testing.InternalBenchmark

	lock   sync.Mutex
	ran    bool
	failed []string
}

var testName = regexp.MustCompile(`^(Test|Benchmark)($|\P{Ll})`)

// IsTest reports whether go test takes a function of this name for a test or a benchmark.
func IsTest(name string) bool { return testName.MatchString(name) }

// Add takes a function for whose name [IsTest] holds. fn is the zero Value if it is generic.
func (s *Suite) Add(name string, fn reflect.Value) error {
	var f any
	if fn.IsValid() {
		f = fn.Interface()
	}
	if strings.HasPrefix(name, "Benchmark") {
		benchmark, ok := f.(func(*testing.B))
		if !ok {
			return fmt.Errorf("%s must be a func(*testing.B)", name)
		}
		s.benchmarks = append(s.benchmarks, testing.InternalBenchmark{Name: name, F: Supervise(func(b *testing.B) {
			s.watch(name, b)
			benchmark(b)
		})})
		return nil
	}
	if _, isMain := f.(func(*testing.M)); isMain {
		return errors.New("a cell has no TestMain; its statements run before its tests, and can set them up")
	}
	test, ok := f.(func(*testing.T))
	if !ok {
		return fmt.Errorf("%s must be a func(*testing.T)", name)
	}
	s.tests = append(s.tests, testing.InternalTest{Name: name, F: Supervise(func(t *testing.T) {
		s.watch(name, t)
		test(t)
	})})
	return nil
}

// watch notes how t ends. The first cleanup is the last to run, after any subtest.
func (s *Suite) watch(name string, t testing.TB) {
	t.Cleanup(func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		s.ran = true
		if t.Failed() && !slices.Contains(s.failed, name) {
			s.failed = append(s.failed, name)
		}
	})
}

// Run runs the tests and then, if they pass, the benchmarks, and prints what go test
// would. args are options as in [Usage]. The error names what failed.
func (s *Suite) Run(args string) error {
	if len(s.tests)+len(s.benchmarks) == 0 {
		return errors.New("the cell declares no func TestXxx(t *testing.T) or BenchmarkXxx(b *testing.B)")
	}
	if err := setOptions(args); err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	// An error here would end the process.
	match := func(pattern, name string) (bool, error) {
		matches, _ := regexp.MatchString(pattern, name)
		return matches, nil
	}
	if len(s.tests) == 0 || testing.RunTests(match, s.tests) {
		testing.RunBenchmarks(match, s.benchmarks)
	}
	switch {
	case len(s.failed) > 0:
		slices.Sort(s.failed)
		return fmt.Errorf("%s failed", strings.Join(s.failed, ", "))
	case !s.ran:
		return errors.New("the options leave nothing to run")
	}
	fmt.Println("PASS")
	return nil
}

package generic_test

import (
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	ourhkdf "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/crypto/hkdf"
	ourpbkdf2 "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/crypto/pbkdf2"
	oursql "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/database/sql"
	ourerrors "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/errors"
	ourmaphash "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/hash/maphash"
	ouriter "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/iter"
	ourrand "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/math/rand/v2"
	ourreflect "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/reflect"
	ourruntime "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/runtime"
	oursync "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/sync"
	ouratomic "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/sync/atomic"
	ourunique "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/unique"
	ourweak "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/weak"
)

// same checks that a scenario goes alike with the real function and its stand-in.
func same[F any](t *testing.T, real, standIn F, scenario func(F) string) {
	t.Helper()
	run := func(f F) (text string) {
		defer func() { text += fmt.Sprint(recover()) }()
		return scenario(f)
	}
	if got, want := run(standIn), run(real); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type becomesPathError struct{ error }

func (becomesPathError) As(target any) bool {
	*target.(**fs.PathError) = &fs.PathError{Op: "made", Err: io.EOF}
	return true
}

func TestAsType(t *testing.T) {
	found := &fs.PathError{Op: "open", Err: io.EOF}
	for _, err := range []error{nil, io.EOF, found, becomesPathError{}, errors.Join(io.EOF, fmt.Errorf("%w", found), becomesPathError{})} {
		same(t, errors.AsType[*fs.PathError], ourerrors.AsType, func(as func(error) (*fs.PathError, bool)) string {
			return fmt.Sprint(as(err))
		})
	}
}

func TestPull(t *testing.T) {
	for steps := range 5 {
		same(t, iter.Pull2[int, string], ouriter.Pull2, func(pull func(iter.Seq2[int, string]) (func() (int, string, bool), func())) (log string) {
			next, stop := pull(func(yield func(int, string) bool) {
				log += fmt.Sprintln("start", yield(1, "a") && yield(2, "b"))
			})
			for range steps {
				step := fmt.Sprintln(next())
				log += step
			}
			stop()
			stop()
			return log + fmt.Sprintln(next())
		})
	}
	same(t, iter.Pull[int], ouriter.Pull, func(pull func(iter.Seq[int]) (func() (int, bool), func())) string {
		next, _ := pull(func(func(int) bool) { panic("inside") })
		return fmt.Sprint(next())
	})
}

func TestOnce(t *testing.T) {
	for _, divisor := range []int{0, 2} {
		calls := 0
		f := func() int { calls++; return 10 * calls / divisor }
		same(t, sync.OnceValue[int], oursync.OnceValue, func(once func(func() int) func() int) string {
			calls = 0
			get := once(f)
			return fmt.Sprint(get(), get())
		})
		same(t, sync.OnceValues[int, bool], oursync.OnceValues, func(once func(func() (int, bool)) func() (int, bool)) string {
			calls = 0
			get := once(func() (int, bool) { return f(), true })
			return fmt.Sprint(get()) + fmt.Sprint(get())
		})
	}
}

func TestAtomicPointer(t *testing.T) {
	var p ouratomic.Pointer[int]
	a, b := new(1), new(2)
	if p.Load() != nil || p.CompareAndSwap(a, b) || !p.CompareAndSwap(nil, a) || p.Swap(b) != a || p.Load() != b {
		t.Error("wrong sequence of values")
	}
	p.Store(nil)
	if p.Load() != nil {
		t.Error("nil was not stored")
	}
}

func TestRandN(t *testing.T) {
	same(t, rand.N[int8], ourrand.N, func(n func(int8) int8) string { return fmt.Sprint(n(-1)) })
	same(t, rand.N[int8], ourrand.N, func(n func(int8) int8) string {
		var seen [4]bool
		for range 500 {
			seen[n(3)] = true
		}
		return fmt.Sprint(seen)
	})
}

func TestReflect(t *testing.T) {
	if ourreflect.TypeFor[error]() != reflect.TypeFor[error]() {
		t.Error("wrong type")
	}
	for _, v := range []reflect.Value{
		{}, reflect.ValueOf(1), reflect.ValueOf(io.EOF), reflect.ValueOf(&io.EOF).Elem(),
		reflect.ValueOf(new(error)).Elem(), reflect.ValueOf(struct{ n int }{1}).Field(0),
	} {
		same(t, reflect.TypeAssert[int], ourreflect.TypeAssert, func(f func(reflect.Value) (int, bool)) string { return fmt.Sprint(f(v)) })
		same(t, reflect.TypeAssert[error], ourreflect.TypeAssert, func(f func(reflect.Value) (error, bool)) string { return fmt.Sprint(f(v)) })
	}
}

func TestUniqueAndHash(t *testing.T) {
	one := ourunique.Make(fmt.Sprint(1))
	if one != ourunique.Make("1") || one == ourunique.Make("2") || one.Value() != "1" || ourunique.Make[error](nil).Value() != nil {
		t.Error("handles do not follow their values")
	}
	type pair struct {
		a, b int
		c    string
	}
	both := ourunique.Make(pair{1, 2, "c"})
	runtime.GC()
	if both != ourunique.Make(pair{1, 2, "c"}) || both == ourunique.Make(pair{}) || both.Value() != (pair{1, 2, "c"}) {
		t.Error("handles of structs do not follow their values")
	}
	if nan := ourunique.Make(math.NaN()); nan == ourunique.Make(math.NaN()) {
		t.Error("two NaNs have one handle")
	}
	hashesAlike(t, "a")
	hashesAlike(t, 1)
	hashesAlike(t, 0.5)
	hashesAlike(t, pair{1, 2, "c"})
	hashesAlike(t, [2]pair{})
	hashesAlike[any](t, 1)
	hashesAlike[error](t, io.EOF)
}

func hashesAlike[T comparable](t *testing.T, v T) {
	seed := maphash.MakeSeed()
	if ourmaphash.Comparable(seed, v) != maphash.Comparable(seed, v) {
		t.Errorf("Comparable differs for %T", v)
	}
	var ours, theirs maphash.Hash
	ours.SetSeed(seed)
	theirs.SetSeed(seed)
	for range 2 {
		ourmaphash.WriteComparable(&ours, v)
		maphash.WriteComparable(&theirs, v)
		ours.WriteString("between")
		theirs.WriteString("between")
	}
	if ours.Sum64() != theirs.Sum64() {
		t.Errorf("WriteComparable differs for %T", v)
	}
}

func TestWeakPointerAndCleanup(t *testing.T) {
	p := new([64]int)
	w, cleaned := ourweak.Make(p), make(chan string, 1)
	ourruntime.AddCleanup(p, func(s string) { cleaned <- s }, "done")
	if w != ourweak.Make(p) || w.Value() != p || ourweak.Make[int](nil).Value() != nil {
		t.Error("the weak pointer does not follow the strong one")
	}
	runtime.GC()
	select {
	case <-cleaned:
	case <-time.After(time.Minute):
		t.Error("the cleanup did not run")
	}
	if w.Value() != nil {
		t.Error("the weak pointer kept its value alive")
	}
	for _, p := range []*int{nil, new(1)} {
		same(t, runtime.AddCleanup[int, *int], ourruntime.AddCleanup, func(add func(*int, func(*int), *int) runtime.Cleanup) string {
			return fmt.Sprint(add(p, func(*int) {}, p))
		})
	}
}

func TestKeyDerivation(t *testing.T) {
	h, a, b := sha256.New, []byte("secret"), []byte("salt")
	got := fmt.Sprint(ourhkdf.Key(h, a, b, "c", 9)) + fmt.Sprint(ourhkdf.Extract(h, a, b)) +
		fmt.Sprint(ourhkdf.Expand(h, a, "c", 9)) + fmt.Sprint(ourpbkdf2.Key(h, "c", b, 3, 9))
	want := fmt.Sprint(hkdf.Key(h, a, b, "c", 9)) + fmt.Sprint(hkdf.Extract(h, a, b)) +
		fmt.Sprint(hkdf.Expand(h, a, "c", 9)) + fmt.Sprint(pbkdf2.Key(h, "c", b, 3, 9))
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func checkNull[T any](t *testing.T) {
	var real sql.Null[T]
	var standIn oursql.Null[T]
	for _, column := range []any{int64(7), "300", nil, 1.5, []byte("x")} {
		want := fmt.Sprint(real.Scan(column), real.Valid) + fmt.Sprint(real.Value())
		if got := fmt.Sprint(standIn.Scan(column), standIn.Valid) + fmt.Sprint(standIn.Value()); got != want {
			t.Errorf("%T from %v: got %s, want %s", real, column, got, want)
		}
	}
}

func TestNull(t *testing.T) {
	checkNull[int8](t)
	checkNull[string](t)
	checkNull[sql.NullInt64](t)
	checkNull[*sql.NullInt64](t)
}

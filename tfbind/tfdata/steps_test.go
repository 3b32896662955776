package tfdata

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestSteps(t *testing.T) {
	large, variable := tf.Arange(1000).Mul(2), tf.Variable(10)
	upTo := func(n *tf.Tensor) *tf.Tensor { return large.Slice(":?", n) }
	for _, c := range []struct {
		d          *Dataset
		want, kind string
	}{
		{Rows([]int{1, 2}, [][]string{{"a"}, {"b"}}), "1:[a] 2:[b]", "2 elements (int64[], string[1])"},
		{Rows([]float32{}), "", "0 elements (float32[])"},
		{count(5).Batch(2), "[0 1] [2 3] [4]", "3 elements (int64[?])"},
		{count(5).Batch(2, DropRemainder()), "[0 1] [2 3]", "2 elements (int64[2])"},
		{count(5).Batch(2).Unbatch(), "0 1 2 3 4", "(int64[])"},
		{count(3).Map(upTo).PaddedBatch(3), "[[0 0] [0 0] [0 2]]", "(int64[?,?])"},
		{Zip(count(3).Map(upTo), count(9)).PaddedBatch(2, PadWith(-1, 0), DropRemainder()), "[[-1] [0]]:[0 1]", "(int64[2,?], int64[2])"},
		{count(6).Window(3, 2), "[0 1 2] [2 3 4]", "2 elements (int64[3])"},
		{count(3).Window(5, 1), "", "0 elements"},
		{count(4).Window(3, 1).Batch(2), "[[0 1 2] [1 2 3]]", "1 element "},
		{count(2).Repeat().Window(2, 1).Take(2), "[0 1] [1 0]", "2 elements"},
		{count(7).Window(2, 4).Cache().Repeat(2), "[0 1] [4 5] [0 1] [4 5]", "4 elements"},
		{count(2).Interleave(func(n *tf.Tensor) *Dataset { return Zip(count(9), Rows(upTo(n.Add(1)))).Window(2, 1) }, 1), "[0 1]:[0 2]", "of elements"},
		{count(7).Window(2, 4), "[0 1] [4 5]", "(int64[2])"},
		{count(9).Skip(2).Take(3), "2 3 4", "3 elements"},
		{count(7).Shard(3, 1), "1 4", "2 elements"},
		{count(2).Repeat(2).Prefetch(), "0 1 0 1", "4 elements"},
		{count(2).Repeat().Prefetch(2).Take(5), "0 1 0 1 0", "5 elements"},
		{count(2).Repeat(0), "", "0 elements"},
		{count(6).Filter(func(n *tf.Tensor) *tf.Tensor { return n.Mod(2).Equal(1) }), "1 3 5", "of elements (int64[])"},
		{count(3).Map(func(n *tf.Tensor) (a, b *tf.Tensor) { return large.Gather(n), n.Add(variable) }), "0:10 2:11 4:12", "(int64[], int64[])"},
		{Zip(count(2), count(2)).Map(func(all []*tf.Tensor) []*tf.Tensor { return all[:1] }), "0 1", "(int64[])"},
		{count(2).Map(tf.Function(func(all ...*tf.Tensor) *tf.Tensor { return all[0].Neg() })), "0 -1", "(int64[])"},
		{count(2).Map(func(*tf.Tensor) (a, b *tf.Tensor) { return variable, tf.Const("a") }), "10:a 10:a", "(int64[], string[])"},
		{count(3).Interleave(func(n *tf.Tensor) *Dataset {
			return count(2).Map(func(i *tf.Tensor) *tf.Tensor { return n.Mul(variable).Add(i) })
		}, 2), "0 10 1 11 20 21", "(int64[])"},
		{count(3).Interleave(func(n []*tf.Tensor) *Dataset { return Rows(upTo(n[0])) }, 1), "0 0 2", "(int64[])"},
	} {
		runtime.GC() // of functions that a dataset fails to keep
		wantElements(t, c.d, c.want)
		if got := c.d.String(); !strings.Contains(got, c.kind) {
			t.Errorf("%s: got %s, want %s", c.want, got, c.kind)
		}
	}
}

func TestMapSeesAndChangesVariablesInOrder(t *testing.T) {
	total := tf.Variable(0)
	d := count(200).Map(func(n *tf.Tensor) *tf.Tensor { return total.AssignAdd(n) }).Batch(200)
	display.Render(d)
	for element, err := range d.All() {
		tf.AssertClose(must(element, err)[0], tf.Arange(200).CumSum())
	}
}

func TestMisuseNamesTheStep(t *testing.T) {
	d := count(3)
	for want, f := range map[string]func(){
		"Rows: got (int64[1], int64[2]), want tensors with equally many": func() { Rows([]int{1}, []int{1, 2}) },
		"Rows: got nil":                     func() { Rows(nil) },
		"Rows: got (int64[])":               func() { Rows(1) },
		"Batch: the size is 0":              func() { d.Batch(0) },
		`Batch: got the option "InOrder"`:   func() { d.Batch(1, InOrder()) },
		"Shuffle: the buffer's size":        func() { d.Shuffle(1 << 40) },
		"Take: the count is -1":             func() { d.Take(-1) },
		"Shard: got the index 2":            func() { d.Shard(2, 2) },
		"PadWith: ":                         func() { d.PaddedBatch(2, PadWith("a")) },
		"Map: got int":                      func() { d.Map(1) },
		"Map: got a func(*tf.Tensor, *tf.":  func() { d.Map(func(a, _ *tf.Tensor) *tf.Tensor { return a }) },
		"Map: the function returns nothing": func() { d.Map(func(*tf.Tensor) *tf.Tensor { return nil }) },
		"Map: got a result of type int":     func() { d.Map(func(*tf.Tensor) int { return 0 }) },
		"Map: the function uses the -1":     func() { d.Batch(2).Map(func(n *tf.Tensor) *tf.Tensor { return n.Add(n.Shape()[0]) }) },
		"want one bool scalar":              func() { d.Filter(func(n *tf.Tensor) *tf.Tensor { return n }) },
		"returns a *tfdata.Dataset":         func() { d.Interleave(func(n *tf.Tensor) *tf.Tensor { return n }, 1) },
		"Cache: all the calls":              func() { d.Interleave(func(*tf.Tensor) *Dataset { return d.Cache() }, 1) },
		"Zip: the dataset is nil":           func() { Zip(d, nil) },
		"Records: got int64":                func() { Records(1) },
		"FromSeq: got []int":                func() { FromSeq([]int{1}) },
	} {
		wantError(t, tf.Try(f), want)
	}
	wantError(t, d.Each(nil), "(int64[])", "inputs and targets")
}

func TestAFailedMapSaysWhere(t *testing.T) {
	d := count(9).Map(func(n *tf.Tensor) *tf.Tensor { return tf.Arange(3).Gather(n) })
	got, err := listed(d)
	if want := "element 4: indices = 3 is not in [0, 3)"; got != "0 1 2" || fmt.Sprint(err) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	wantFailure(t, count(3).Map(func(n *tf.Tensor) *tf.Tensor { return op("Range", nil, 0, n, 1) }).Batch(3), "PaddedBatch")
}

func noisy(x *tf.Tensor) *tf.Tensor { return x.Add(tf.RandomInt(0, 1<<50)) }

func TestRandomnessIsNewOnEachPassAndRepeatsUnderASeed(t *testing.T) {
	zeros := Rows(make([]int, 20))
	twice := func(x *tf.Tensor) (a, b *tf.Tensor) { return noisy(x), noisy(x) }
	inLoop := func(x *tf.Tensor) *tf.Tensor {
		return tf.While(
			func(i, _ *tf.Tensor) *tf.Tensor { return i.Less(2) },
			func(i, x *tf.Tensor) (a, b *tf.Tensor) { return i.Add(1), noisy(x.Neg()) }, // 0 if the draws are alike
			0, x)[1]
	}
	inBranch := func(x *tf.Tensor) *tf.Tensor {
		return tf.Cond(x.Equal(0), func() *tf.Tensor { return noisy(x) }, func() *tf.Tensor { return x })
	}
	for name, d := range map[string]*Dataset{
		"map": zeros.Map(twice).Repeat(2), "loop": zeros.Map(inLoop), "branch": zeros.Map(inBranch), "two maps": Zip(zeros.Map(noisy), zeros.Map(noisy)),
		"interleave":  count(3).Interleave(func(*tf.Tensor) *Dataset { return zeros.Map(noisy) }, 2).Repeat(2),
		"shuffle":     count(40).Shuffle(40),
		"filter":      count(80).Filter(func(*tf.Tensor) *tf.Tensor { return tf.RandomUniform().Less(0.5) }),
		"after cache": zeros.Cache().Map(noisy),
	} {
		tf.Seed(0)
		first, second := must(listed(d)), must(listed(d))
		tf.Seed(0)
		display.Render(d)
		if again := must(listed(d)); first == second || first != again {
			t.Errorf("%s: got %.60s, %.60s and then %.60s", name, first, second, again)
		}
		values := strings.FieldsFunc(first, func(r rune) bool { return r == ' ' || r == ':' })
		if len(slices.Compact(slices.Sorted(slices.Values(values)))) != len(values) {
			t.Errorf("%s: a value repeats in %s", name, first)
		}
	}
	halves := strings.SplitAfter(must(listed(count(30).Shuffle(30).Batch(30).Repeat(2))), "] ")
	if halves[0] == halves[1]+" " {
		t.Errorf("Repeat keeps the order %s", halves[0])
	}
}

func TestADatasetUsedTwiceStaysAligned(t *testing.T) {
	d := count(50).Shuffle(50).Map(noisy)
	sum := Zip(d, d.Map((*tf.Tensor).Neg)).Map(func(a, b *tf.Tensor) *tf.Tensor { return a.Add(b) })
	wantElements(t, sum, strings.TrimSpace(strings.Repeat("0 ", 50)))
}

func TestACacheStaysAlignedWithOtherUses(t *testing.T) {
	shuffled := func(*tf.Tensor) *Dataset { return count(9).Shuffle(9) }
	d := count(2).Interleave(shuffled, 2).Shuffle(9).Map(noisy)
	a, b := d.Map((*tf.Tensor).Neg), d.Map((*tf.Tensor).Abs)
	for _, zip := range []*Dataset{
		Zip(a.Cache(), b), Zip(a, b.Cache()).Repeat(2), Zip(a.Cache(), b.Cache()), Zip(a.Cache().Repeat(2), b.Repeat(2)),
		Zip(a.Cache(), b).Repeat(2).Cache(), Zip(a.Repeat(2).Cache(), b.Repeat(2).Cache()).Take(20).Repeat(2),
	} {
		for range 2 {
			wantElements(t, zip.Filter(func(a, b *tf.Tensor) *tf.Tensor { return a.Neg().NotEqual(b) }), "")
		}
	}
	if got := noticesOf(func() { Zip(a.Repeat(2).Cache(), b.Cache().Repeat(2)) }); !strings.Contains(got, "aligned") {
		t.Errorf("got %q", got)
	}
}

func TestEachSeedSettlesACacheOfItsOwn(t *testing.T) {
	d := count(1).Map(noisy)
	var caches []*Dataset
	for _, seed := range []int{1, 2, 1} {
		tf.Seed(seed)
		caches = append(caches, d.Cache())
	}
	if a, b, again := must(listed(caches[0])), must(listed(caches[1])), must(listed(caches[2])); a == b || a != again {
		t.Errorf("got %s, %s and %s", a, b, again)
	}
	if got := noticesOf(func() { Zip(caches[0], caches[1]) }); !strings.Contains(got, "different seeds") {
		t.Errorf("got %q", got)
	}
}

func TestAnUnfinishedCacheStartsAlike(t *testing.T) {
	d := count(9).Shuffle(9).Map(noisy)
	for _, c := range []*Dataset{d.Cache(), d.Repeat(2).Cache()} {
		start := must(listed(c.Take(3)))
		wantElements(t, c.Take(3).Repeat(3), start+" "+start+" "+start)
		all := strings.Fields(must(listed(c)))
		if distinct := slices.Compact(slices.Sorted(slices.Values(all))); strings.Join(all[:3], " ") != start || len(distinct) != c.Len() {
			t.Errorf("got %v after %s, and the length %d", all, start, c.Len())
		}
	}
}

func TestCacheKeepsTheFirstWholePass(t *testing.T) {
	scale := tf.Variable(1)
	d := count(4).Map(func(n *tf.Tensor) *tf.Tensor { return n.Mul(scale) }).Cache()
	wantElements(t, d, "0 1 2 3")
	scale.Assign(2)
	runtime.GC()
	wantElements(t, d, "0 1 2 3")

	// As in a run that is resumed, whose first pass comes with another random state.
	var passes [2]string
	for i := range passes {
		tf.Seed(1)
		d := count(30).Shuffle(30).Map(noisy).Cache()
		tf.Seed(i)
		must(listed(d.Take(5 * i)))
		passes[i] = must(listed(d))
	}
	if passes[0] != passes[1] {
		t.Errorf("got %s and %s", passes[0], passes[1])
	}
}

func TestASplitAfterShuffleGetsANotice(t *testing.T) {
	if got := noticesOf(func() { count(9).Shuffle(9).Batch(2).Skip(1) }); !strings.Contains(got, "split before Shuffle") {
		t.Errorf("got %q", got)
	}
	if got := noticesOf(func() { count(9).Shuffle(9).Cache().Skip(1).Shuffle(3).Take(1) }); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestDisplay(t *testing.T) {
	for want, d := range map[string]*Dataset{
		"dataset of elements (int64[], string[])\n0: int64[] 7\n   string[] \"a\"\n1: int64[] 7\n   string[] \"a\"\n2: int64[] 7\n   string[] \"a\"": Rows([]int{7}, []string{"a"}).Repeat(),
		"dataset of elements (string[])\nerror: no file matches gone-*":                                                                              Lines("gone-*"),
	} {
		if got := display.Render(d).Data["text/plain"]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

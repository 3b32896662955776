package generic_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	ourcmp "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/cmp"
	ourmaps "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/maps"
	ourslices "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/slices"
)

type (
	floats []float64
	table  map[int]float64
)

// pairs holds each real function, then its stand-in.
var pairs = map[string][2]any{
	"cmp.Compare":      {cmp.Compare[float64], ourcmp.Compare[float64]},
	"cmp.Less":         {cmp.Less[float64], ourcmp.Less[float64]},
	"cmp.Or":           {cmp.Or[float64], ourcmp.Or[float64]},
	"maps.All":         {maps.All[table], ourmaps.All[table]},
	"maps.Keys":        {maps.Keys[table], ourmaps.Keys[table]},
	"maps.Values":      {maps.Values[table], ourmaps.Values[table]},
	"maps.Clone":       {maps.Clone[table], ourmaps.Clone[table]},
	"maps.Collect":     {maps.Collect[int, float64], ourmaps.Collect[int, float64]},
	"maps.Copy":        {maps.Copy[table, table], ourmaps.Copy[table, table]},
	"maps.DeleteFunc":  {maps.DeleteFunc[table], ourmaps.DeleteFunc[table]},
	"maps.Equal":       {maps.Equal[table, table], ourmaps.Equal[table, table]},
	"maps.EqualFunc":   {maps.EqualFunc[table, table], ourmaps.EqualFunc[table, table]},
	"maps.Insert":      {maps.Insert[table], ourmaps.Insert[table]},
	"BinarySearchFunc": {slices.BinarySearchFunc[floats, float64, float64], ourslices.BinarySearchFunc[floats, float64, float64]},
	"Collect":          {slices.Collect[float64], ourslices.Collect[float64]},
	"CompareFunc":      {slices.CompareFunc[floats, floats], ourslices.CompareFunc[floats, floats]},
	"EqualFunc":        {slices.EqualFunc[floats, floats], ourslices.EqualFunc[floats, floats]},
	"Sorted":           {slices.Sorted[float64], ourslices.Sorted[float64]},
	"SortedFunc":       {slices.SortedFunc[float64], ourslices.SortedFunc[float64]},
	"SortedStableFunc": {slices.SortedStableFunc[float64], ourslices.SortedStableFunc[float64]},
	"All":              {slices.All[floats], ourslices.All[floats]},
	"AppendSeq":        {slices.AppendSeq[floats], ourslices.AppendSeq[floats]},
	"Backward":         {slices.Backward[floats], ourslices.Backward[floats]},
	"BinarySearch":     {slices.BinarySearch[floats], ourslices.BinarySearch[floats]},
	"Chunk":            {slices.Chunk[floats], ourslices.Chunk[floats]},
	"Clip":             {slices.Clip[floats], ourslices.Clip[floats]},
	"Clone":            {slices.Clone[floats], ourslices.Clone[floats]},
	"Compact":          {slices.Compact[floats], ourslices.Compact[floats]},
	"CompactFunc":      {slices.CompactFunc[floats], ourslices.CompactFunc[floats]},
	"Compare":          {slices.Compare[floats], ourslices.Compare[floats]},
	"Concat":           {slices.Concat[floats], ourslices.Concat[floats]},
	"Contains":         {slices.Contains[floats], ourslices.Contains[floats]},
	"ContainsFunc":     {slices.ContainsFunc[floats], ourslices.ContainsFunc[floats]},
	"Delete":           {slices.Delete[floats], ourslices.Delete[floats]},
	"DeleteFunc":       {slices.DeleteFunc[floats], ourslices.DeleteFunc[floats]},
	"Equal":            {slices.Equal[floats], ourslices.Equal[floats]},
	"Grow":             {slices.Grow[floats], ourslices.Grow[floats]},
	"Index":            {slices.Index[floats], ourslices.Index[floats]},
	"IndexFunc":        {slices.IndexFunc[floats], ourslices.IndexFunc[floats]},
	"Insert":           {slices.Insert[floats], ourslices.Insert[floats]},
	"IsSorted":         {slices.IsSorted[floats], ourslices.IsSorted[floats]},
	"IsSortedFunc":     {slices.IsSortedFunc[floats], ourslices.IsSortedFunc[floats]},
	"Max":              {slices.Max[floats], ourslices.Max[floats]},
	"MaxFunc":          {slices.MaxFunc[floats], ourslices.MaxFunc[floats]},
	"Min":              {slices.Min[floats], ourslices.Min[floats]},
	"MinFunc":          {slices.MinFunc[floats], ourslices.MinFunc[floats]},
	"Repeat":           {slices.Repeat[floats], ourslices.Repeat[floats]},
	"Replace":          {slices.Replace[floats], ourslices.Replace[floats]},
	"Reverse":          {slices.Reverse[floats], ourslices.Reverse[floats]},
	"Sort":             {slices.Sort[floats], ourslices.Sort[floats]},
	"SortFunc":         {slices.SortFunc[floats], ourslices.SortFunc[floats]},
	"SortStableFunc":   {slices.SortStableFunc[floats], ourslices.SortStableFunc[floats]},
	"Values":           {slices.Values[floats], ourslices.Values[floats]},
}

// arguments makes random values. Its slices overlap, in one array.
type arguments struct {
	*rand.Rand
	array floats
}

func (a arguments) float() float64 {
	if a.IntN(8) == 0 {
		return []float64{math.NaN(), math.Copysign(0, -1), 0}[a.IntN(3)]
	}
	return float64(a.IntN(12)) / 2
}

func (a arguments) slice() floats {
	if a.IntN(10) == 0 {
		return nil
	}
	size := a.IntN([]int{2, 6, 40}[a.IntN(3)])
	start := a.IntN(6)
	return a.array[start : start+size : start+size+a.IntN(10)]
}

func (a arguments) of(t reflect.Type) reflect.Value {
	var m table
	if a.IntN(10) > 0 {
		m = table{a.IntN(2): float64(a.IntN(2)), a.IntN(2): 1}
	}
	for _, candidate := range []any{
		a.IntN(8) - 1, a.float(), a.slice(), m, []floats{a.slice(), a.slice()},
		slices.Values(a.slice()), slices.All(a.slice()),
		func(x float64) bool { return x > 3 },
		func(k int, x float64) bool { return float64(k) < x },
		func(x, y float64) bool { return x-y <= 1 }, // neither symmetric nor transitive
		func(x, y float64) int { return 3 * cmp.Compare(math.Floor(x), math.Floor(y)) },
	} {
		if v := reflect.ValueOf(candidate); v.Type().AssignableTo(t) {
			return v
		}
	}
	panic(t)
}

// describe prints all that a caller can learn from a value.
func describe(name string, v reflect.Value) string {
	switch v.Kind() {
	case reflect.Slice:
		return fmt.Sprintf("%#v %v", v, v.Slice(0, v.Cap()))
	case reflect.Func:
		var items []string
		yield := reflect.MakeFunc(v.Type().In(0), func(in []reflect.Value) []reflect.Value {
			items = append(items, describe(name, in[0])+describe(name, in[len(in)-1]))
			return []reflect.Value{reflect.ValueOf(len(items) < 4)}
		})
		v.Call([]reflect.Value{yield})
		if name > "maps" {
			slices.Sort(items)
		}
		return fmt.Sprint(items)
	}
	return fmt.Sprintf("%#v", v)
}

// outcome calls f and describes its results, its effects or its panic.
func outcome(name string, f reflect.Value, seed uint64) (text string) {
	a := arguments{rand.New(rand.NewPCG(seed, 0)), make(floats, 60)}
	for i := range a.array {
		a.array[i] = a.float()
	}
	if seed%4 == 0 || name == "BinarySearch" || name == "BinarySearchFunc" {
		slices.Sort(a.array)
	}
	var in []reflect.Value
	for t := range f.Type().Ins() {
		in = append(in, a.of(t))
	}
	defer func() {
		if p := recover(); p != nil {
			text = fmt.Sprint("panic: ", p)
		}
	}()
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	for _, result := range call(in) {
		text += describe(name, result) + "; "
	}
	if in[0].Kind() == reflect.Map {
		text += describe(name, in[0])
	}
	return text + fmt.Sprint(a.array)
}

func TestCollectionsMatchTheRealOnes(t *testing.T) {
	for name, pair := range pairs {
		for seed := range uint64(600) {
			want := outcome(name, reflect.ValueOf(pair[0]), seed)
			if got := outcome(name, reflect.ValueOf(pair[1]), seed); got != want {
				t.Errorf("%s, seed %d:\n got %s\nwant %s", name, seed, got, want)
				break
			}
		}
	}
}

func checkSort[E cmp.Ordered](t *testing.T, values ...E) {
	want := slices.Sorted(slices.Values(values))
	ourslices.Sort(values)
	if !slices.Equal(values, want) {
		t.Errorf("got %#v, want %#v", values, want)
	}
}

func TestSortOfEveryKind(t *testing.T) {
	type level int8
	checkSort(t, 3, -1, 2)
	checkSort[level](t, 3, -1, 2)
	checkSort[int16](t, 300, -1, 2)
	checkSort[int32](t, 1<<20, -1, 2)
	checkSort[int64](t, 1<<40, -1, 2)
	checkSort[uint](t, 1<<63, 1, 2)
	checkSort[uintptr](t, 1<<63, 1, 2)
	checkSort[uint8](t, 200, 1, 2)
	checkSort[uint16](t, 1<<15, 1, 2)
	checkSort[uint32](t, 1<<31, 1, 2)
	checkSort[uint64](t, 1<<63, 1, 2)
	checkSort[float32](t, 1.5, -1, -2)
	checkSort(t, "b", "", "a")
}

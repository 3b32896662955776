package tf_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const beyondFloat64 = 1<<53 + 1

func decode(text string) (t *tf.Tensor, err error) {
	err = json.Unmarshal([]byte(text), &t)
	return t, err
}

func TestTensorsAsJSON(t *testing.T) {
	for want, x := range map[string]*tf.Tensor{
		`[[1,2.5],[0.1,-0]]`:               tf.Const([][]float32{{1, 2.5}, {0.1, float32(math.Copysign(0, -1))}}),
		`[1e-07,1e+21,0.3333333333333333]`: tf.Const([]float64{1e-7, 1e21, 1.0 / 3}),
		`9007199254740993`:                 tf.Const(beyondFloat64),
		`[18446744073709551615]`:           tf.Const([]uint64{math.MaxUint64}),
		`[1,255]`:                          tf.Const([]uint8{1, 255}),
		`[0.5]`:                            tf.Const([]float32{0.5}, tf.BFloat16),
		`[true,false]`:                     tf.Const([]bool{true, false}),
		`["é\\","a\"],"]`:                  tf.Const([]string{`é\`, `a"],`}),
		`[[],[]]`:                          tf.Zeros(2, 0),
		`[7]`:                              tf.Variable([]int32{7}),
	} {
		wantPrinted(t, string(orPanic(json.Marshal(x))), want)
		g := tf.NewGraph()
		g.Placeholder("x", x.DType(), x.Shape()...)
		back := runGraph(g, tf.Feeds{"x": orPanic(decode(want))}, "x")[0]
		wantPrinted(t, back, strings.Replace(x.String(), " variable", "", 1))
	}
	var request struct{ X, Absent *tf.Tensor }
	wantPrinted(t, json.Unmarshal([]byte(`{"X": [ [1 ,`+"\r\n"+`2 ] ], "Absent": null}`), &request), "<nil>")
	wantPrinted(t, request, "{int64[1,2] [[1 2]] <nil>}")

	s := orPanic(tf.NewSession(feedForward()))
	for want, err := range map[string]error{
		"element 1: JSON has no NaN":    errorOf(json.Marshal(tf.Const([]float64{0, math.NaN()}))),
		"JSON has no -Inf":              errorOf(json.Marshal(tf.Zeros().Log())),
		"no complex numbers":            errorOf(json.Marshal(tf.Const(1i))),
		"only UTF-8":                    errorOf(json.Marshal(tf.Const("\xff"))),
		"has no value":                  errorOf(json.Marshal(tf.NewGraph().Const(1))),
		"element 1 is a JSON null":      errorOf(decode("[1,null]")),
		"JSON object":                   errorOf(decode(`{"b64":""}`)),
		"is a string, want a number":    errorOf(decode(`[1,"2"]`)),
		"1e999 does not fit":            errorOf(decode("[1e999]")),
		"at most 254":                   errorOf(decode(strings.Repeat("[", 300) + strings.Repeat("]", 300))),
		"unexpected end":                new(tf.Tensor).UnmarshalJSON([]byte("[1")),
		"a tensor never changes":        json.Unmarshal([]byte(`{"X":1}`), &request),
		"0.5 does not fit int32":        errorOf(s.Run(tf.Feeds{"x": orPanic(decode("[[0.5,1,1]]"))}, "y")),
		"may have been rounded":         errorOf(s.Run(tf.Feeds{"x": orPanic(decode("[[1.0,1,9007199254740993]]"))}, "y")),
		"got int32[3], want int32[?,3]": errorOf(s.Run(tf.Feeds{"x": orPanic(decode("[1,1,1]"))}, "y")),
	} {
		wantErrorWith(t, err, want)
	}
	for _, ragged := range []string{"[[1],[2,3]]", "[[1],2]", "[1,[2]]", "[[],[1]]", "[[1],[]]", "[[],1]", "[[],[[]]]", "[[[]],[]]", "[1,[]]"} {
		wantErrorWith(t, errorOf(decode(ragged)), "ragged")
		wantCode(t, errorOf(decode(ragged)), tf.ErrInvalidArgument)
	}
}

func TestVerbsApplyToElements(t *testing.T) {
	x := tf.Const([][]float32{{1, 2.5}})
	wantPrinted(t, fmt.Sprintf("%.2f|%+6.1e|%v|%s|%#v|%25v|%q", x, x, x, x, x, x, x), "float32[1,2] [[1.00 2.50]]|float32[1,2] [[+1.0e+00 +2.5e+00]]|"+
		strings.Repeat("float32[1,2] [[1 2.5]]|", 3)+`   float32[1,2] [[1 2.5]]|"float32[1,2] [[1 2.5]]"`)
	ids := tf.Const([]int{beyondFloat64, 10})
	wantPrinted(t, fmt.Sprintf("%.1f %03d %#x", ids, ids.Slice("1"), ids.Slice("1")), "int64[2] [9007199254740993.0 10.0] int64[] 010 int64[] 0xa")
	wantPrinted(t, fmt.Sprintf("%t %.1f %f %.1f", tf.Const(true), tf.Const(1i), (*tf.Tensor)(nil), tf.Ones(200)),
		"bool[] true complex128[] (0.0+1.0i) <nil> float32[200] [1.0 1.0 1.0 ... 1.0 1.0 1.0]")
}

func TestAsKeepsEveryDigit(t *testing.T) {
	type (
		id  int64
		row []float32
	)
	x := tf.Const([][]float32{{1, 2.5}})
	wantPrinted(t, fmt.Sprintf("%#v %#v %#v", tf.As[[]row](x), tf.As[[1][2]float64](x), tf.As[[][]string](tf.Const([][]string{{}, {}}))),
		"[]tf_test.row{tf_test.row{1, 2.5}} [1][2]float64{[2]float64{1, 2.5}} [][]string{[]string{}, []string{}}")
	wantPrinted(t, []any{
		tf.As[id](tf.Const(beyondFloat64)), tf.As[[]int](tf.Const([]float32{-3})), tf.As[float32](tf.Const(math.NaN())), tf.As[float32](tf.Const(math.Inf(1))),
		tf.As[bool](tf.Const(true)), tf.As[complex64](tf.Const(2)), tf.As[uint8](tf.Const(2 + 0i)), tf.Const(1 << 60).Item(),
	}, "[9007199254740993 [-3] NaN +Inf true (2+0i) 2 1.152921504606847e+18]")

	kept := []int{7}
	for i, c := range []struct {
		err  error
		want string
	}{
		{tf.Try(func() { tf.As[[]float32](x) }), "As: got float32[1,2]; []float32 has rank 1"},
		{tf.Try(func() { tf.As[float32](tf.Ones(1)) }), "has rank 0"},
		{tf.Try(func() { tf.As[[1][3]float32](x) }), "length 3 on axis 1"},
		{tf.Try(func() { tf.As[float32](tf.Const(0.1)) }), "float32 cannot hold 0.1 exactly"},
		{tf.Try(func() { tf.As[float64](tf.Const(beyondFloat64)) }), "cannot hold 9007199254740993"},
		{tf.Try(func() { tf.As[int64](tf.Const(float64(1 << 63))) }), "cannot hold"},
		{tf.Try(func() { tf.As[int64](tf.Const(uint64(1 << 63))) }), "cannot hold"},
		{tf.Try(func() { tf.As[uint](tf.Const(-1)) }), "cannot hold -1"},
		{tf.Try(func() { tf.As[int8](tf.Const(128)) }), "cannot hold 128"},
		{tf.Try(func() { tf.As[int](tf.Const(math.NaN())) }), "cannot hold NaN"},
		{tf.Try(func() { tf.As[float64](tf.Const(1i)) }), "cannot hold (0+1i)"},
		{tf.Try(func() { tf.As[string](tf.Const(65)) }), "string cannot hold"},
		{tf.Try(func() { tf.As[any](x) }), "cannot hold"},
		{tf.Try(func() { tf.As[int](nil) }), "the tensor is nil"},
		{tf.Const([]float32{1, 1.5}).Decode(&kept), "cannot hold 1.5"},
		{x.Decode(kept), "want a pointer"},
		{tf.Try(func() { tf.Const(beyondFloat64).Item() }), "would round 9007199254740993; use tf.As[int64]"},
		{tf.Try(func() { tf.Const(uint64(math.MaxUint64)).Item() }), "use tf.As[uint64]"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { wantErrorWith(t, c.err, c.want) })
	}
	wantPrinted(t, kept, "[7]")
}

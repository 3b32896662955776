package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
)

// Tolerance lets a value differ from the recorded one by Abs + Rel·|recorded|,
// as NumPy's isclose does. Integers have no rounding error, so only Abs applies
// to them. NaN equals NaN, and an infinity only itself.
type Tolerance struct{ Rel, Abs float64 }

func (t Tolerance) allows(difference, scale float64) bool {
	return math.Abs(difference) <= t.Abs+t.Rel*scale
}

// Compare takes two records as JSON. It returns nil if got matches recorded,
// and otherwise an error that says where and how they differ.
func Compare(recorded, got []byte, tol Tolerance) error {
	return CompareFunc(recorded, got, tol, func(recorded, got string) bool { return recorded == got })
}

// CompareFunc is like [Compare], but sameText judges the items that are only text.
func CompareFunc(recorded, got []byte, tol Tolerance, sameText func(recorded, got string) bool) error {
	var want, have Tensor
	if err := errors.Join(json.Unmarshal(recorded, &want), json.Unmarshal(got, &have)); err != nil {
		return damaged(err)
	}
	return compare(want, have, tol, sameText)
}

func damaged(err error) error { return fmt.Errorf("damaged tensor record: %w", err) }

func (t Tensor) describe() string {
	switch {
	case t.DType != "":
		return t.DType + shapes.Text(t.Shape)
	case t.Text != "":
		return t.Text
	}
	return fmt.Sprintf("a collection of %d", len(t.Items))
}

func compare(want, got Tensor, tol Tolerance, sameText func(string, string) bool) error {
	if want.DType != got.DType || !slices.Equal(want.Shape, got.Shape) ||
		!sameText(want.Text, got.Text) || len(want.Items) != len(got.Items) {
		have, recorded := Neighbourhood(got.describe(), want.describe())
		return fmt.Errorf("got %s, recorded %s", have, recorded)
	}
	for i, item := range want.Items {
		if item.Name != got.Items[i].Name {
			return fmt.Errorf("got item %s, recorded item %s", got.Items[i].Name, item.Name)
		}
		if err := compare(item, got.Items[i], tol, sameText); err != nil {
			return fmt.Errorf("item %s: %w", item.Name, err)
		}
	}
	if want.Text != "" || len(want.Items) > 0 {
		return nil
	}
	l, ok := layoutOf(want.DType)
	if !ok {
		return damaged(fmt.Errorf("unknown dtype %q", want.DType))
	}
	size, err := want.size()
	switch {
	case err != nil:
		return damaged(err)
	case want.BlockSize != got.BlockSize:
		return fmt.Errorf("%s: the values differ: the records summarise them differently", want.describe())
	case want.BlockSize > 0:
		return compareBlocks(want, got, size, l, tol)
	}
	return compareValues(want, got, size, l, tol)
}

func compareBlocks(want, got Tensor, size int, l layout, tol Tolerance) error {
	if n := (size-1)/want.BlockSize + 1; len(want.Blocks) != n || len(got.Blocks) != n {
		return damaged(fmt.Errorf("%s should have %d blocks", want.describe(), n))
	}
	first, differing := "", 0
	for i := range want.Blocks {
		a, errA := parseBlock(want.Blocks[i], l)
		b, errB := parseBlock(got.Blocks[i], l)
		if err := errors.Join(errA, errB); err != nil {
			return damaged(err)
		}
		start := i * want.BlockSize
		n := min(want.BlockSize, size-start)
		if how := a.difference(b, n, l, tol); how != "" {
			differing++
			if differing == 1 {
				first = fmt.Sprintf("from %s to %s, %s",
					shapes.Text(Unravel(start, want.Shape)), shapes.Text(Unravel(start+n-1, want.Shape)), how)
			}
		}
	}
	if differing == 0 {
		return nil
	}
	return fmt.Errorf("%s: %d of %d blocks differ; %s", want.describe(), differing, len(want.Blocks), first)
}

func compareValues(want, got Tensor, size int, l layout, tol Tolerance) error {
	wants, errWant := splitValues(want.Values, size, l)
	gots, errGot := splitValues(got.Values, size, l)
	if err := errors.Join(errWant, errGot); err != nil {
		return damaged(err)
	}
	const maxListed = 3
	var listed []string
	differing := 0
	for i := range wants {
		same, err := sameValue(wants[i], gots[i], l, tol)
		if err != nil {
			return damaged(err)
		}
		if same {
			continue
		}
		have, recorded := Neighbourhood(gots[i], wants[i])
		if size == 1 {
			return fmt.Errorf("%s: got %s, recorded %s", want.describe(), have, recorded)
		}
		differing++
		if differing <= maxListed {
			listed = append(listed, fmt.Sprintf("at %s got %s, recorded %s", shapes.Text(Unravel(i, want.Shape)), have, recorded))
		}
	}
	if differing == 0 {
		return nil
	}
	return fmt.Errorf("%s: %d of %d values differ; %s", want.describe(), differing, size, strings.Join(listed, "; "))
}

func splitValues(text string, size int, l layout) ([]string, error) {
	var values []string
	if l.kind != String {
		values, text = strings.Fields(text), ""
	}
	for text != "" {
		literal, err := strconv.QuotedPrefix(text)
		if err != nil {
			return nil, fmt.Errorf("string %.40s: %w", text, err)
		}
		values, text = append(values, literal), strings.TrimPrefix(text[len(literal):], " ")
	}
	if len(values) != size {
		return nil, fmt.Errorf("%d values for a shape of %d", len(values), size)
	}
	return values, nil
}

func sameValue(want, got string, l layout, tol Tolerance) (bool, error) {
	if want == got || l.kind == Bool || l.kind == String {
		return want == got, nil
	}
	if l.kind == Int || l.kind == Uint {
		a, okA := new(big.Int).SetString(want, 10)
		b, okB := new(big.Int).SetString(got, 10)
		if !okA || !okB {
			return false, fmt.Errorf("%.40s and %.40s are not both integers", want, got)
		}
		difference, _ := a.Sub(a, b).Float64()
		return tol.allows(difference, 0), nil
	}
	a, errA := strconv.ParseComplex(want, 2*l.floatBits())
	b, errB := strconv.ParseComplex(got, 2*l.floatBits())
	if err := errors.Join(errA, errB); err != nil {
		return false, err
	}
	if cmplx.IsInf(a) || cmplx.IsInf(b) {
		return a == b, nil
	}
	return tol.allows(cmplx.Abs(a-b), cmplx.Abs(a)), nil
}

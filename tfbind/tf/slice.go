package tf

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Slice indexes t as NumPy does between brackets. Each part of spec, between
// commas, is an index, which drops its axis; a range start:stop:step, of which
// any may be left out; "..." for all axes not mentioned; or "None" for a new
// axis. Negative numbers count from the end. Each "?" in place of a number stands
// for the next of args, an integer or an integer scalar tensor:
//
//	x.Slice("1:, ::-1")
//	x.Slice("?:?, 0", i, i+32)
func (t *Tensor) Slice(spec string, args ...any) *Tensor {
	s := slicingOf("Slice", t, spec, args)
	return apply("StridedSlice", s.masks(), t, s.vector(0), s.vector(1), s.vector(2))
}

// WithSlice returns a copy of t in which value, broadcast if need be, replaces
// what [Tensor.Slice] would return for spec and args. t itself does not change.
func (t *Tensor) WithSlice(spec string, value any, args ...any) *Tensor {
	const op = "WithSlice"
	s := slicingOf(op, t, spec, args)
	update := operand(op, value, t)
	mustMatch(op, t, update)
	t = t.value()
	begin, end, step := s.vector(0), s.vector(1), s.vector(2)
	old := apply("StridedSlice", s.masks(), t, begin, end, step)
	if update.shape != nil && fullyKnown(old.shape) && !broadcastsTo(update.shape, old.shape) {
		panic(errorf(op, []*Tensor{t, update}, "the value does not fit the slice %q, which is %s", spec, old.describe()))
	}
	return apply("TensorStridedSliceUpdate", s.masks(), t, begin, end, step, update.spreadLike(old))
}

// slicing is a parsed spec, in the terms of the op StridedSlice.
type slicing struct {
	parts                                   [][3]bound // start, stop and step
	noStart, noStop, ellipsis, fresh, drops int        // a bit for each part
	args                                    []any      // those not yet used
}

// bound is a number, or a tensor that holds one.
type bound struct {
	number int
	tensor *Tensor
	given  any // the number before it was limited
}

func slicingOf(op string, t *Tensor, spec string, args []any) slicing {
	mustBeUsable(op, t)
	s := slicing{args: args}
	err := s.parse(spec)
	if err == nil && t.shape != nil {
		err = s.check(t.shape)
	}
	if err != nil {
		panic(errorf(op, []*Tensor{t}, "in %.80q, %v", spec, err))
	}
	return s
}

func (s *slicing) parse(spec string) error {
	const mostParts = 30 // the masks have 32 bits
	for part := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(spec), ","), ",") {
		if len(s.parts) == mostParts {
			return fmt.Errorf("there are more than %d parts", mostParts)
		}
		if err := s.parsePart(strings.TrimSpace(part)); err != nil {
			return err
		}
	}
	if len(s.args) > 0 {
		return fmt.Errorf("there are more arguments than question marks, by %d", len(s.args))
	}
	return nil
}

func (s *slicing) parsePart(part string) (err error) {
	bit, bounds := 1<<len(s.parts), [3]bound{2: {number: 1}}
	switch fields := strings.Split(part, ":"); {
	case part == "..." && s.ellipsis != 0:
		return errors.New(`"..." may stand only once`)
	case part == "...":
		s.ellipsis = bit
	case part == "None" || part == "newaxis":
		s.fresh |= bit
	case len(fields) == 1:
		s.drops |= bit
		bounds[0], err = s.parseBound(part)
		bounds[1].number = bounds[0].number + 1
		if bounds[0].tensor != nil {
			bounds[1].tensor = bounds[0].tensor.Add(1)
		}
	case len(fields) > 3:
		return fmt.Errorf("%.40q has more than a start, a stop and a step", part)
	default:
		for i, field := range fields {
			field = strings.TrimSpace(field)
			switch {
			case field != "":
				if bounds[i], err = s.parseBound(field); err != nil {
					return err
				}
			case i == 0:
				s.noStart |= bit
			case i == 1:
				s.noStop |= bit
			}
		}
		if bounds[2].number == 0 && bounds[2].tensor == nil {
			return errors.New("a step is 0")
		}
	}
	s.parts = append(s.parts, bounds)
	return err
}

func (s *slicing) parseBound(text string) (bound, error) {
	// Further out, every number means the same, and TensorFlow's sums could overflow.
	const farthest = 1 << 60
	if text != "?" {
		n, err := strconv.Atoi(text)
		if err != nil {
			return bound{}, fmt.Errorf(`%.40q is not an integer; for a variable, write "?" and pass it as an argument`, text)
		}
		return bound{number: min(max(n, -farthest), farthest), given: text}, nil
	}
	if len(s.args) == 0 {
		return bound{}, errors.New("there are more question marks than arguments")
	}
	arg := s.args[0]
	s.args = s.args[1:]
	switch v := reflect.ValueOf(arg); {
	case v.CanInt():
		return bound{number: int(min(max(v.Int(), -farthest), farthest)), given: arg}, nil
	case v.CanUint():
		return bound{number: int(min(v.Uint(), farthest)), given: arg}, nil
	}
	t, ok := arg.(*Tensor)
	if !ok {
		return bound{}, fmt.Errorf("an argument is a %T, want an integer", arg)
	}
	if t.fault() != "" || !t.dtype.IsInteger() || len(t.shape) > 0 {
		return bound{}, fmt.Errorf("an argument is %s, want an integer scalar; Gather takes several indices", t.describe())
	}
	return bound{tensor: t.as(Int64)}, nil
}

func (s *slicing) check(shape []int) error {
	named := 0
	for i := range s.parts {
		named += ^(s.ellipsis | s.fresh) >> i & 1
	}
	if named > len(shape) {
		return fmt.Errorf("there are %d indices, but the rank is %d", named, len(shape))
	}
	axis := 0
	for i, part := range s.parts {
		switch bit, at := 1<<i, part[0]; {
		case s.fresh&bit != 0:
		case s.ellipsis == bit:
			axis += len(shape) - named
		case s.drops&bit != 0 && at.tensor == nil && shape[axis] >= 0 && (at.number < -shape[axis] || at.number >= shape[axis]):
			return fmt.Errorf("the index %v is out of range for axis %d, of length %d", at.given, axis, shape[axis])
		default:
			axis++
		}
	}
	return nil
}

func (s *slicing) masks() Attrs {
	return Attrs{"begin_mask": s.noStart, "end_mask": s.noStop, "ellipsis_mask": s.ellipsis, "new_axis_mask": s.fresh, "shrink_axis_mask": s.drops}
}

// vector returns the starts, the stops or the steps.
func (s *slicing) vector(which int) *Tensor {
	numbers, constant := make([]int, len(s.parts)), true
	for i, part := range s.parts {
		numbers[i], constant = part[which].number, constant && part[which].tensor == nil
	}
	if constant {
		return operandAs("Slice", numbers, Int64)
	}
	scalars := make([]*Tensor, len(s.parts))
	for i, part := range s.parts {
		scalars[i] = part[which].tensor
		if scalars[i] == nil {
			scalars[i] = operandAs("Slice", numbers[i], Int64)
		}
	}
	return Stack(0, scalars...)
}

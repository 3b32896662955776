package nn

import (
	"math"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Schedule multiplies the learning rate by factor(step), where step is a float64
// scalar that counts the optimizer's steps from 0. The function works on tensors
// so that it can be traced. Several schedules multiply.
func Schedule(factor func(step *tf.Tensor) *tf.Tensor) Option {
	if factor == nil {
		panic(misuse("Schedule", "the function is nil"))
	}
	return Option{"Schedule", func(s *settings) {
		earlier := s.schedule
		s.schedule = func(step *tf.Tensor) *tf.Tensor {
			f := factor(step)
			if f == nil || f.Rank() != 0 {
				panic(misuse("Schedule", "want the function to return a scalar", f))
			}
			f = f.Cast(tf.Float64)
			if earlier != nil {
				f = f.Mul(earlier(step))
			}
			return f
		}
	}}
}

// CosineDecay is the [Schedule] that falls along half a cosine, from 1 to floor
// in that many steps, and stays there.
func CosineDecay(steps int, floor float64) Option {
	mustBePositive("CosineDecay", "number of steps", steps)
	mustBeFraction("CosineDecay", "floor", floor)
	return Schedule(func(step *tf.Tensor) *tf.Tensor {
		angle := step.Minimum(steps).Mul(math.Pi / float64(steps))
		return angle.Cos().Add(1).Mul((1 - floor) / 2).Add(floor)
	})
}

// ExponentialDecay is the [Schedule] that shrinks smoothly, by factor in every
// that many steps.
func ExponentialDecay(steps int, factor float64) Option {
	return powerDecay("ExponentialDecay", "RealDiv", steps, factor)
}

// StepDecay is the [Schedule] that shrinks at once by factor after every that
// many steps.
func StepDecay(steps int, factor float64) Option {
	return powerDecay("StepDecay", "FloorDiv", steps, factor)
}

func powerDecay(name, divide string, steps int, factor float64) Option {
	mustBePositive(name, "number of steps", steps)
	mustBePositive(name, "factor", factor)
	return Schedule(func(step *tf.Tensor) *tf.Tensor { return apply("Pow", nil, factor, apply(divide, nil, step, steps)) })
}

// Warmup raises the learning rate in a line from zero over the first steps. A
// [Schedule] starts to count after them.
func Warmup(steps int) Option {
	mustBePositive("Warmup", "number of steps", steps)
	return Option{"Warmup", func(s *settings) { s.warmup = steps }}
}

// scheduled returns the learning rate after the given number of steps.
func (s settings) scheduled(rate, steps *tf.Tensor) *tf.Tensor {
	if s.warmup == 0 && s.schedule == nil {
		return rate
	}
	step := steps.Cast(tf.Float64)
	if s.warmup > 0 {
		rate, step = rate.Mul(step.Div(s.warmup).Minimum(1)), step.Sub(s.warmup).Maximum(0)
	}
	if s.schedule != nil {
		rate = rate.Mul(s.schedule(step))
	}
	return rate
}

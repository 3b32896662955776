package element

import (
	"math"
	"reflect"
)

// halfFormat is a 16-bit float, known by the number of its fraction bits.
type halfFormat int

func halfFormatOf(kind reflect.Kind) halfFormat {
	if kind == Float16 {
		return 10
	}
	return 7
}

func (f halfFormat) infinity() uint16 { return 0x7fff >> f << f }

// leastExponent is the power of two of the smallest normal number.
func (f halfFormat) leastExponent() int { return 2 - 1<<(14-f) }

// encode rounds v to the nearest value, and ties to even.
func (f halfFormat) encode(v float64) uint16 {
	sign := uint16(math.Float64bits(v)>>63) << 15
	switch {
	case math.IsNaN(v):
		return f.infinity() | 1<<(f-1)
	case math.IsInf(v, 0):
		return sign | f.infinity()
	case v == 0:
		return sign
	}
	exponent := max(math.Ilogb(v), f.leastExponent())
	// A fraction that rounds up to the next power of two carries into the exponent.
	bits := (exponent-f.leastExponent())<<f + int(math.RoundToEven(math.Ldexp(math.Abs(v), int(f)-exponent)))
	return sign | uint16(min(bits, int(f.infinity())))
}

func (f halfFormat) decode(bits uint16) float32 {
	magnitude := bits & 0x7fff
	var v float64
	switch exponent := int(magnitude >> f); {
	case magnitude > f.infinity():
		v = math.NaN()
	case magnitude == f.infinity():
		v = math.Inf(1)
	case exponent == 0:
		v = math.Ldexp(float64(magnitude), f.leastExponent()-int(f))
	default:
		v = math.Ldexp(float64(magnitude&^f.infinity()|1<<f), exponent-1+f.leastExponent()-int(f))
	}
	if bits != magnitude {
		v = -v
	}
	return float32(v)
}

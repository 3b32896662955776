// Package jsonarray converts between nested JSON arrays and a flat slice with a shape.
// Decoding them into interfaces would round large integers, and allocate for each
// element. It imports nothing of tfrepl's.
package jsonarray

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Encode writes flat, a slice of real numbers, bools or strings, in arrays of that shape.
func Encode(flat any, shape []int) ([]byte, error) {
	e := encoder{flat: reflect.ValueOf(flat)}
	if err := e.array(shape); err != nil {
		return nil, fmt.Errorf("element %d: %w", e.next-1, err)
	}
	return e.text, nil
}

type encoder struct {
	flat reflect.Value
	next int
	text []byte
}

func (e *encoder) array(shape []int) error {
	if len(shape) == 0 {
		e.next++
		return e.element(e.flat.Index(e.next - 1))
	}
	e.text = append(e.text, '[')
	for i := range shape[0] {
		if i > 0 {
			e.text = append(e.text, ',')
		}
		if err := e.array(shape[1:]); err != nil {
			return err
		}
	}
	e.text = append(e.text, ']')
	return nil
}

func (e *encoder) element(v reflect.Value) error {
	switch {
	case v.CanInt():
		e.text = strconv.AppendInt(e.text, v.Int(), 10)
	case v.CanUint():
		e.text = strconv.AppendUint(e.text, v.Uint(), 10)
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return fmt.Errorf("JSON has no %v; replace it first, as with tf.Where(t.IsFinite(), t, 0)", v)
	case v.CanFloat():
		format := byte('f')
		if size := math.Abs(v.Float()); size != 0 && (size < 1e-6 || size >= 1e15) {
			format = 'e'
		}
		e.text = strconv.AppendFloat(e.text, v.Float(), format, -1, v.Type().Bits())
	case v.CanComplex():
		return errors.New("JSON has no complex numbers; write Real and Imag apart")
	case v.Kind() == reflect.Bool:
		e.text = strconv.AppendBool(e.text, v.Bool())
	case !utf8.ValidString(v.String()):
		return errors.New("JSON holds only UTF-8; encode the strings first, as with op.EncodeBase64")
	default:
		quoted, _ := json.Marshal(v.String()) // a string always marshals
		e.text = append(e.text, quoted...)
	}
	return nil
}

// Decode reads one element, or arrays of them of one shape. flat is a []bool, a []string,
// an []int64 or []uint64 if every number is written as an integer that fits, and else a []float64.
func Decode(text []byte) (flat any, shape []int, err error) {
	if !json.Valid(text) {
		return nil, nil, json.Unmarshal(text, new(json.RawMessage))
	}
	d := decoder{rest: text, shape: []int{}, rank: -1}
	if err := d.value(0); err != nil {
		return nil, nil, err
	}
	if len(d.elements) == 0 {
		return []float64{}, d.shape, nil
	}
	switch kindOf(d.elements[0]) {
	case "string":
		flat, err = parseAll(d.elements, func(text []byte) (s string, err error) {
			err = json.Unmarshal(text, &s)
			return s, err
		})
	case "bool":
		flat, err = parseAll(d.elements, func(text []byte) (bool, error) { return text[0] == 't', nil })
	default:
		flat, err = parseNumbers(d.elements)
	}
	return flat, d.shape, err
}

// decoder walks valid JSON.
type decoder struct {
	rest     []byte
	elements [][]byte
	shape    []int // -1 for an axis whose first array is still open
	rank     int   // -1 until the first element or empty array
}

var errRagged = errors.New("the arrays are ragged: want all at one depth to have the length of the first")

func (d *decoder) skip() byte {
	d.rest = bytes.TrimLeft(d.rest, ", \t\r\n")
	return d.rest[0]
}

func (d *decoder) value(depth int) error {
	if d.skip() != '[' {
		return d.element(depth)
	}
	if depth == len(d.shape) {
		if d.rank >= 0 {
			return errRagged
		}
		d.shape = append(d.shape, -1)
	}
	length := 0
	for d.rest = d.rest[1:]; d.skip() != ']'; length++ {
		if err := d.value(depth + 1); err != nil {
			return err
		}
	}
	d.rest, d.rank = d.rest[1:], len(d.shape)
	if d.shape[depth] >= 0 && d.shape[depth] != length {
		return errRagged
	}
	d.shape[depth] = length
	return nil
}

func (d *decoder) element(depth int) error {
	kind := kindOf(d.rest)
	d.rank = len(d.shape)
	switch {
	case kind == "object" || kind == "null":
		return fmt.Errorf("element %d is a JSON %s, want a number, bool or string", len(d.elements), kind)
	case depth != d.rank:
		return errRagged
	case len(d.elements) > 0 && kind != kindOf(d.elements[0]):
		return fmt.Errorf("element %d is a %s, want a %s like the first", len(d.elements), kind, kindOf(d.elements[0]))
	}
	end := 1
	if kind == "string" {
		for ; d.rest[end] != '"'; end++ {
			if d.rest[end] == '\\' {
				end++
			}
		}
		end++
	} else {
		for end < len(d.rest) && d.rest[end] > ' ' && d.rest[end] != ',' && d.rest[end] != ']' {
			end++
		}
	}
	d.elements, d.rest = append(d.elements, d.rest[:end]), d.rest[end:]
	return nil
}

func kindOf(text []byte) string {
	switch text[0] {
	case '"':
		return "string"
	case 't', 'f':
		return "bool"
	case 'n':
		return "null"
	case '{':
		return "object"
	}
	return "number"
}

func parseNumbers(elements [][]byte) (any, error) {
	if !slices.ContainsFunc(elements, func(text []byte) bool { return bytes.ContainsAny(text, ".eE") || string(text) == "-0" }) {
		if flat, err := parseAll(elements, func(text []byte) (int64, error) { return strconv.ParseInt(string(text), 10, 64) }); err == nil {
			return flat, nil
		}
		if flat, err := parseAll(elements, func(text []byte) (uint64, error) { return strconv.ParseUint(string(text), 10, 64) }); err == nil {
			return flat, nil
		}
	}
	return parseAll(elements, func(text []byte) (float64, error) {
		v, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return 0, fmt.Errorf("%.40s does not fit float64", text)
		}
		return v, nil
	})
}

func parseAll[T any](elements [][]byte, parse func([]byte) (T, error)) (flat []T, err error) {
	flat = make([]T, len(elements))
	for i := 0; i < len(flat) && err == nil; i++ {
		flat[i], err = parse(elements[i])
	}
	return flat, err
}

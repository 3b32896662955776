package tf

import (
	"encoding/binary"
	"errors"
	"math"
	"sync"
)

// operand is the other operand of a binary op on like. A tensor is returned as
// it is, for dispatch to check. A Go value takes like's dtype, if it fits.
func operand(op string, v any, like *Tensor) *Tensor {
	if t, ok := v.(*Tensor); ok {
		return t
	}
	mustBeUsable(op, like)
	t, err := constantOf(v, like.dtype)
	if err != nil {
		e := wrapError(op, err, like)
		if like.dtype.IsInteger() && errors.Is(err, errMisfit) {
			e.Message += "; Cast the tensor first"
		}
		panic(e)
	}
	return t
}

// operandAs returns v as a usable tensor of dtype; with dtype 0, of its own.
func operandAs(op string, v any, dtype DType) *Tensor {
	t, ok := v.(*Tensor)
	if !ok {
		t, err := constantOf(v, dtype)
		if err != nil {
			panic(wrapError(op, err))
		}
		return t
	}
	mustBeUsable(op, t)
	if dtype != 0 && t.dtype != dtype {
		panic(errorf(op, []*Tensor{t}, "want %v; convert it with Cast", dtype))
	}
	return t
}

// int32s returns axes, a shape or indices as an int32 vector.
func int32s(op string, values ...int) *Tensor {
	var room [64]byte
	t, err := cachedConstant(intsKey(room[:0], Int32, values), func() (*Tensor, error) { return fromGo(append([]int{}, values...), Int32) })
	if err != nil {
		panic(wrapError(op, err))
	}
	return t
}

// constantOf is fromGo with a cache of the scalars and short []int that loops
// pass again and again. The result may be shared, so it is only for use as an input.
func constantOf(value any, dtype DType) (*Tensor, error) {
	var room [64]byte
	var key []byte
	scalar := func(kind byte, bits uint64) {
		key = binary.LittleEndian.AppendUint64(append(room[:0], kind, byte(dtype)), bits)
	}
	switch v := value.(type) {
	case int:
		scalar('i', uint64(v))
	case int32:
		scalar('j', uint64(v))
	case int64:
		scalar('i', uint64(v))
	case float32:
		scalar('f', uint64(math.Float32bits(v)))
	case float64:
		scalar('d', math.Float64bits(v))
	case []int:
		key = intsKey(room[:0], dtype, v)
	}
	return cachedConstant(key, func() (*Tensor, error) { return fromGo(value, dtype) })
}

func intsKey(key []byte, dtype DType, values []int) []byte {
	if len(values) > 8 {
		return nil
	}
	key = append(key, 'v', byte(dtype))
	for _, v := range values {
		key = binary.AppendVarint(key, int64(v))
	}
	return key
}

var constants cache[Tensor]

func cachedConstant(key []byte, build func() (*Tensor, error)) (*Tensor, error) {
	if key == nil {
		return build()
	}
	if t := constants.get(key); t != nil {
		return t, nil
	}
	t, err := build()
	if err == nil {
		t.native.shared = true
		constants.put(key, t)
	}
	return t, err
}

// cache is a map that forgets everything when it is full, which keeps it small
// without any bookkeeping on a hit.
type cache[T any] struct {
	mu      sync.RWMutex
	entries map[string]*T
}

const cacheEntries = 4096

func (c *cache[T]) get(key []byte) *T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[string(key)]
}

func (c *cache[T]) put(key []byte, v *T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) >= cacheEntries {
		c.entries = map[string]*T{}
	}
	c.entries[string(key)] = v
}

package tfbind

// #include "bind.h"
import "C"

// RegisterGuard adds an op of that name, for the CPU. It takes a tensor and an int32
// scalar, the flag. It returns the tensor, uncopied, or fails if the flag is not 0.
func RegisterGuard(name string) error {
	var text cStrings
	defer text.free()
	return check(func(s *C.TF_Status) { C.tfb_register_guard(text.add(name), s) })
}

// SetFlag changes the int32 scalar h in place, so that a run which was fed it sees that.
func (h Handle) SetFlag(value int32) error {
	return check(func(s *C.TF_Status) { C.tfb_set_flag(C.tfb_handle(h), C.int32_t(value), s) })
}

package tfbind

/*
#cgo noescape tfb_execute
#cgo nocallback tfb_execute
#include "bind.h"
*/
import "C"

import (
	"encoding/binary"
	"time"
)

// Context is a TFE_Context. It lasts as long as the process.
type Context struct{ c *C.TFE_Context }

// NewContext makes a context from a serialized ConfigProto.
func NewContext(config []byte) (ctx Context, err error) {
	options := C.TFE_NewContextOptions()
	defer C.TFE_DeleteContextOptions(options)
	p, n := bytesOf(config)
	if err := check(func(s *C.TF_Status) { C.TFE_ContextOptionsSetConfig(options, p, n, s) }); err != nil {
		return ctx, err
	}
	err = check(func(s *C.TF_Status) { ctx.c = C.TFE_NewContext(options, s) })
	return ctx, err
}

// ClearCaches drops the kernels that ops have made. No op may be running.
func (ctx Context) ClearCaches() { C.TFE_ContextClearCaches(ctx.c) }

// Devices returns the full names of the context's devices.
func (ctx Context) Devices() (names []string, err error) {
	err = check(func(s *C.TF_Status) {
		list := C.TFE_ContextListDevices(ctx.c, s)
		defer C.TF_DeleteDeviceList(list)
		for i := range C.TF_DeviceListCount(list) {
			names = append(names, C.GoString(C.TF_DeviceListName(list, i, s)))
		}
	})
	return names, err
}

// SetCPUs adds the logical devices CPU:1 to CPU:n-1 to the task named by prefix.
func (ctx Context) SetCPUs(n int, prefix string) error {
	var text cStrings
	defer text.free()
	return check(func(s *C.TF_Status) { C.TFE_SetLogicalCpuDevices(ctx.c, C.int(n), text.add(prefix), s) })
}

// Connect joins the cluster of a serialized ServerDef. It starts a gRPC server.
func (ctx Context) Connect(server []byte, keepAlive, timeout time.Duration) error {
	p, n := bytesOf(server)
	return check(func(s *C.TF_Status) {
		C.TFE_ContextSetServerDefWithTimeout(ctx.c, C.int(keepAlive.Seconds()), p, n, C.int64_t(timeout.Milliseconds()), s, false)
	})
}

// Reconnect changes the cluster that [Context.Connect] joined, and takes in the
// tasks that were restarted. Nothing else may use ctx meanwhile.
func (ctx Context) Reconnect(server []byte, keepAlive, timeout time.Duration) error {
	p, n := bytesOf(server)
	return check(func(s *C.TF_Status) {
		C.TFE_ContextUpdateServerDefWithTimeout(ctx.c, C.int(keepAlive.Seconds()), p, n, C.int64_t(timeout.Milliseconds()), s)
	})
}

// Ping makes one call of a task of the cluster, and waits for its answer or failure.
func (ctx Context) Ping(task string) {
	var text cStrings
	defer text.free()
	_ = check(func(s *C.TF_Status) { C.TFE_ContextCheckAlive(ctx.c, text.add(task), s) })
}

// Serve starts the gRPC server of a serialized ServerDef. It lasts as long as
// the process, since TensorFlow cannot stop one.
func Serve(server []byte) error {
	p, n := bytesOf(server)
	return check(func(s *C.TF_Status) {
		if c := C.TF_NewServer(p, n, s); c != nil {
			C.TF_ServerStart(c, s)
		}
	})
}

// AddFunction makes f runnable as an op of its name.
func (ctx Context) AddFunction(f Function) error {
	return check(func(s *C.TF_Status) { C.TFE_ContextAddFunction(ctx.c, f.c, s) })
}

// RemoveFunction undoes [Context.AddFunction].
func (ctx Context) RemoveFunction(name string) error {
	var text cStrings
	defer text.free()
	return check(func(s *C.TF_Status) { C.TFE_ContextRemoveFunction(ctx.c, text.add(name), s) })
}

// Attr is an attribute of an op.
type Attr struct {
	Name  string
	Value []byte // a serialized AttrValue
}

// Op is a TFE_Op with its attributes, its device and a status of its own. One
// goroutine at a time may run it.
type Op C.tfb_op

// NewOp prepares an op. The attributes must include those that follow from the
// inputs, and every run must have inputs of the same dtypes.
func NewOp(name, device string, attrs []Attr) *Op {
	spec := []byte(name + "\x00" + device + "\x00")
	for _, a := range attrs {
		spec = append(append(spec, a.Name...), 0)
		spec = append(binary.NativeEndian.AppendUint32(spec, uint32(len(a.Value))), a.Value...)
	}
	return (*Op)(C.tfb_new_op(first[C.char](spec), C.size_t(len(spec))))
}

// Delete frees op.
func (op *Op) Delete() { C.tfb_delete_op((*C.tfb_op)(op)) }

// Execute runs op and fills out, in one crossing. The cancellation may be zero.
// A settled op stays on the device of its last run. After a failure op is only
// good for deleting.
func (ctx Context) Execute(op *Op, settled bool, in []Handle, out []Result, cancel Cancellation) error {
	if C.tfb_execute(ctx.c, (*C.tfb_op)(op), C.bool(settled), first[C.tfb_handle](in), C.int(len(in)), first[C.tfb_result](out), C.int(len(out)), cancel.c) != 0 {
		return statusError(op.status)
	}
	return nil
}

// Cancellation is a TFE_CancellationManager.
type Cancellation struct{ c *C.TFE_CancellationManager }

// NewCancellation makes a cancellation for one [Context.Execute].
func NewCancellation() Cancellation { return Cancellation{C.TFE_NewCancellationManager()} }

// Cancel ends the op that runs with c, if the op heeds it.
func (c Cancellation) Cancel() { C.TFE_CancellationManagerStartCancel(c.c) }

// Delete frees c.
func (c Cancellation) Delete() { C.TFE_DeleteCancellationManager(c.c) }

package tf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tfrepl/tfrepl/tfbind"
)

// Code is the kind of an [Error], to test for with errors.Is. The numbers are
// TensorFlow's, which are also gRPC's.
type Code int

// TensorFlow's error codes.
const (
	ErrCancelled          Code = tfbind.Cancelled
	ErrUnknown            Code = tfbind.Unknown
	ErrInvalidArgument    Code = tfbind.InvalidArgument
	ErrDeadlineExceeded   Code = tfbind.DeadlineExceeded
	ErrNotFound           Code = tfbind.NotFound
	ErrAlreadyExists      Code = tfbind.AlreadyExists
	ErrPermissionDenied   Code = tfbind.PermissionDenied
	ErrResourceExhausted  Code = tfbind.ResourceExhausted
	ErrFailedPrecondition Code = tfbind.FailedPrecondition
	ErrAborted            Code = tfbind.Aborted
	ErrOutOfRange         Code = tfbind.OutOfRange
	ErrUnimplemented      Code = tfbind.Unimplemented
	ErrInternal           Code = tfbind.Internal
	ErrUnavailable        Code = tfbind.Unavailable
	ErrDataLoss           Code = tfbind.DataLoss
	ErrUnauthenticated    Code = tfbind.Unauthenticated
)

var codeNames = [...]string{
	1: "cancelled", "unknown", "invalid argument", "deadline exceeded", "not found", "already exists", "permission denied",
	"resource exhausted", "failed precondition", "aborted", "out of range", "unimplemented", "internal", "unavailable",
	"data loss", "unauthenticated",
}

// Error names c, as "invalid argument".
func (c Code) Error() string {
	if c < 1 || int(c) >= len(codeNames) {
		return fmt.Sprint("code ", int(c))
	}
	return codeNames[c]
}

// Code returns TensorFlow's code for e. Where this package found the fault, it is the
// one that matches: for a misused op or a wrong feed, [ErrInvalidArgument].
func (e *Error) Code() Code {
	if e.code != 0 {
		return e.code
	}
	if inner, ok := errors.AsType[*Error](e.cause); ok {
		return inner.Code()
	}
	if status, ok := errors.AsType[*tfbind.Status](e.cause); ok {
		return Code(status.Code)
	}
	_, ofFile := errors.AsType[*fs.PathError](e.cause)
	switch {
	case errors.Is(e.cause, context.Canceled):
		return ErrCancelled
	case errors.Is(e.cause, context.DeadlineExceeded):
		return ErrDeadlineExceeded
	case errors.Is(e.cause, fs.ErrNotExist):
		return ErrNotFound
	case errors.Is(e.cause, fs.ErrPermission):
		return ErrPermissionDenied
	case ofFile:
		return ErrUnknown
	}
	return ErrInvalidArgument
}

// Is reports whether target is e's [Code].
func (e *Error) Is(target error) bool { return target == e.Code() }

func (e *Error) with(code Code) *Error {
	e.code = code
	return e
}

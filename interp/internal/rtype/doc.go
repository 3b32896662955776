// Package rtype makes at run time the types that package reflect cannot: named,
// recursive, with embedded fields and with methods. Compiled code (fmt,
// encoding/json, sort) then treats a cell's types as it treats its own.
//
// A reflect.Type, and the first word of an interface value, point to a descriptor,
// which the compiler writes and the runtime reads. This package writes its own,
// each in one block of memory:
//
//	header      size, hash, flags, name           the same for every kind
//	kind's own  element type, fields, ...         see descriptorSize
//	uncommon    package path, number of methods
//	parameters  a descriptor's address for each   only for a function type
//	methods     name, signature and two entries   sorted by name
//
// The first two parts are copied from a type that reflect has made, so the facts
// that the garbage collector and maps need are never computed here. A descriptor is
// never freed, and never changes once a value of its type exists.
//
// None of that layout is promised by Go. layout.go holds what all known releases
// share, a layout_go*.go file what one of them does its own way, and [Verify]
// tests it all before the first cell runs.
//
// It imports only the standard library.
package rtype

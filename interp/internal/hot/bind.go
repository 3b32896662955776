package hot

import (
	"path"
	"plugin"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// A library is an open plugin. It may be bound many times, since a cell that runs
// again has the same code with other variables.
type library struct {
	newK func() (k any, entries [][4]unsafe.Pointer)
	// calls are those of its latest binding. They hold no more than a traceback needs.
	calls atomic.Pointer[[]machine.Frame]
}

var libraries sync.Map // by the path of the plugin's package

func packageOf(function string) string {
	pkg, _, _ := strings.Cut(function, ".")
	return pkg
}

func openLibrary(p *plugin.Plugin) (*library, error) {
	symbol, err := p.Lookup("New")
	if err != nil {
		return nil, err
	}
	host, err := p.Lookup("Host")
	if err != nil {
		return nil, err
	}
	for field, value := range reflect.ValueOf(host).Elem().Fields() {
		setTwin(value, reflect.ValueOf(service(field.Name)))
	}
	l := &library{newK: symbol.(func() (any, [][4]unsafe.Pointer))}
	libraries.Store(packageOf(runtime.FuncForPC(reflect.ValueOf(symbol).Pointer()).Name()), l)
	return l, nil
}

func service(name string) any {
	if name == "Ask" {
		return (*answers).ask
	}
	return machine.Services[name]
}

func setTwin(variable, v reflect.Value) {
	reflect.NewAt(v.Type(), variable.Addr().UnsafePointer()).Elem().Set(v)
}

// A binding is the engine's side of a program's k. Both live while the code can run.
type binding struct {
	k     reflect.Value
	slots []slot
	codes []*machine.Code
}

// The fields of k.
const (
	liveField = iota
	firstField
	spanField
	selfField
	slotFields
)

// bind makes p's functions run compiled. It must be called in a machine.Change.
func (l *library) bind(p *program) *binding {
	k, entries := l.newK()
	b := &binding{k: reflect.ValueOf(k).Elem(), slots: p.slots}
	first, last := rtype.ForwardingCodes()
	setTwin(b.k.Field(liveField), reflect.ValueOf(-1))
	setTwin(b.k.Field(firstField), reflect.ValueOf(first))
	setTwin(b.k.Field(spanField), reflect.ValueOf(last-first))
	setTwin(b.k.Field(selfField), reflect.ValueOf(b))
	for i, s := range p.slots {
		setTwin(b.k.Field(slotFields+i), s.value())
	}
	l.calls.Store(new(p.calls))
	for i, m := range p.members {
		compiled := &machine.Compiled{Direct: entries[i][1], Invoke: entries[i][2], Margin: m.margin}
		*(*unsafe.Pointer)(unsafe.Pointer(&compiled.Run)) = entries[i][0]
		if code := entries[i][3]; code != nil {
			compiled.Entry = *(*uintptr)(code)
		}
		m.Code.SetCompiled(compiled)
		b.codes = append(b.codes, m.Code)
	}
	return b
}

// retire leaves b to the calls that are in progress, and brings it up to date for them.
func (b *binding) retire() {
	for _, code := range b.codes {
		code.SetCompiled(nil)
	}
	b.codes = nil
	atomic.StoreInt64((*int64)(b.k.Field(liveField).Addr().UnsafePointer()), 0)
	for i, s := range b.slots {
		field := b.k.Field(slotFields + i).Addr().UnsafePointer()
		switch {
		case s.changes:
			atomic.StorePointer((*unsafe.Pointer)(field), s.value().UnsafePointer())
		case s.expires:
			atomic.StoreUintptr((*uintptr)(field), 0)
		}
	}
}

// A line is one that a directive of a library gives. Without a library it is no call,
// and its number is that for [machine.Accelerator.Locate].
type line struct {
	*library
	number int
}

var lines sync.Map // by return address

func locate(pc uintptr) machine.Frame {
	known, ok := lines.Load(pc)
	if !ok {
		known, _ = lines.LoadOrStore(pc, lineAt(pc))
	}
	if l := known.(line); l.library != nil {
		calls := *l.calls.Load()
		return calls[min(l.number, len(calls))-1]
	}
	return machine.Frame{Site: known.(line).number}
}

func lineAt(pc uintptr) line {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	l, isOurs := libraries.Load(packageOf(frame.Function))
	switch file := path.Base(frame.File); {
	case isOurs && file == siteFile:
		return line{l.(*library), frame.Line}
	case isOurs && file == unwindFile:
		return line{number: machine.Unwinding}
	}
	return line{}
}

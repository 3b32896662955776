package machine

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// An activation is a function's variables, and its statements as a closure over
// them. Calls take turns with it, because making variables and passing arguments
// are most of what a call costs in yaegi.
type activation struct {
	code      *Code
	pool      *idleActivations
	site      *int             // index into code.Sites, written by the statements
	variables []reflect.Value  // parameters, results, and then the rest
	addresses []unsafe.Pointer // of those, for compiled code
	holding   []reflect.Value  // those that can keep memory alive
	run       func()
}

func (c *Code) activate() *activation {
	if watchCount.Load() > 0 {
		c.noteEntered()
	}
	c = c.orTwin()
	p := c.load()
	if a := p.idle.take(); a != nil {
		return a
	}
	a := &activation{code: c, pool: &p.idle}
	bind := func(site *int, variables ...any) {
		a.site, a.variables = site, make([]reflect.Value, len(variables))
		for i, pointer := range variables {
			a.variables[i] = reflect.ValueOf(pointer).Elem()
			a.addresses = append(a.addresses, reflect.ValueOf(pointer).UnsafePointer())
			if rtype.HasPointers(a.variables[i].Type()) {
				a.holding = append(a.holding, a.variables[i])
			}
		}
	}
	statements := rtype.Body(p.create([]reflect.Value{reflect.ValueOf(bind)})[0])
	a.run = func() { statements(nil) }
	return a
}

// release lets another call have a. One that a panic has passed is not released.
func (a *activation) release() {
	for _, v := range a.holding {
		v.SetZero()
	}
	*a.site = 0
	a.pool.put(a)
}

// idleActivations is no sync.Pool, which would keep the variables that dead code
// has used alive for two more collections.
type idleActivations struct {
	lock sync.Mutex
	list []*activation
}

const maxIdle = 1024

func (idle *idleActivations) take() (a *activation) {
	idle.lock.Lock()
	if last := len(idle.list) - 1; last >= 0 {
		a, idle.list = idle.list[last], idle.list[:last]
	}
	idle.lock.Unlock()
	return a
}

func (idle *idleActivations) put(a *activation) {
	idle.lock.Lock()
	if len(idle.list) < maxIdle {
		idle.list = append(idle.list, a)
	}
	idle.lock.Unlock()
}

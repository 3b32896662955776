package tf

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind/hook/traces"
	"github.com/tfrepl/tfrepl/tfbind/internal/spell"
)

// localTask starts the names of this process's devices, in a cluster too.
const localTask = "/job:localhost/replica:0/task:0"

var (
	deviceChange sync.RWMutex // read-locked by background calls that reach the cluster
	knownDevices atomic.Pointer[deviceSet]
)

type deviceSet struct {
	names    []string // local ones first
	resolved sync.Map // what users call a device, to its full name
}

func devices() *deviceSet {
	if set := knownDevices.Load(); set != nil {
		return set
	}
	knownDevices.CompareAndSwap(nil, listDevices())
	return knownDevices.Load()
}

func deviceNames() []string { return devices().names }

func listDevices() *deviceSet {
	names, err := eagerContext().Devices()
	if err != nil {
		panic(wrapError("Devices", err))
	}
	// Lengths are compared first so that task 2 comes before task 10.
	slices.SortFunc(names, func(a, b string) int {
		if local := isLocal(a); local != isLocal(b) {
			if local {
				return -1
			}
			return 1
		}
		return slices.CompareFunc(strings.Split(a, "/"), strings.Split(b, "/"), func(a, b string) int {
			const digits = "0123456789"
			return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), len(a)-len(b), cmp.Compare(a, b))
		})
	})
	return &deviceSet{names: names}
}

func isLocal(device string) bool { return strings.HasPrefix(device, localTask+"/") }

// changeDevices runs change and takes note of the devices that there are after it.
func changeDevices(change func() error) error {
	deviceChange.Lock()
	defer deviceChange.Unlock()
	err := change()
	knownDevices.Store(listDevices())
	traces.Drop() // each was set up for the devices of its time
	return err
}

// Devices returns the full names of the devices that ops can run on: this
// process's, then those of a connected cluster.
func Devices() []string { return slices.Clone(deviceNames()) }

// SplitCPU makes this process have n logical CPU devices, CPU:0 to CPU:n-1. They
// share the same cores, and serve to try code that is meant for several devices.
// TensorFlow splits the CPU only once: asking for more later is an error, and
// asking for as many or fewer does nothing. No ops may be running meanwhile.
func SplitCPU(n int) (err error) {
	defer catch(&err)
	const most = 256
	if n < 1 || n > most {
		return errorf("SplitCPU", nil, "got %d devices, want from 1 to %d", n, most)
	}
	if n <= localCPUs() {
		return nil
	}
	return changeDevices(func() error {
		switch have := localCPUs(); {
		case have >= n:
			return nil
		case connected.Load() != nil:
			return errorf("SplitCPU", nil, "the cluster already knows this process's devices; split the CPU before connecting")
		case have > 1:
			return errorf("SplitCPU", nil, "the CPU is already split into %d devices; restart to have %d", have, n)
		}
		return eagerContext().SetCPUs(n, localTask)
	})
}

func localCPUs() (n int) {
	for _, name := range deviceNames() {
		if strings.HasPrefix(name, localTask+"/device:CPU:") {
			n++
		}
	}
	return n
}

// OnDevice runs f with its ops, variables and traced functions placed on a device.
// Other goroutines, even those that f starts, are not affected. The name is one of
// [Devices] or any part of one, such as "CPU:1", "GPU" or "/job:worker/task:1",
// and stands for the first device that it fits.
func OnDevice(device string, f func()) {
	s := currentScope()
	s.device = resolveDevice("OnDevice", device)
	s.run(f)
}

// resolveDevice refuses an unknown device, for which TensorFlow would quietly pick another.
func resolveDevice(op, device string) string {
	set := devices()
	if name, ok := set.resolved.Load(device); ok {
		return name.(string)
	}
	parts := strings.FieldsFunc(strings.ToLower(device), func(r rune) bool { return r == '/' })
	for _, name := range set.names {
		full := strings.ToLower(name) + "/"
		lacks := func(part string) bool {
			part = strings.TrimPrefix(part, "device:")
			return !strings.Contains(full, "/"+part+"/") && !strings.Contains(full, "/device:"+part+"/") && !strings.Contains(full, "/device:"+part+":")
		}
		if len(parts) > 0 && !slices.ContainsFunc(parts, lacks) {
			set.resolved.Store(device, name)
			return name
		}
	}
	panic(errorf(op, nil, "there is no device %q%s", device, spell.Choices("", "devices", set.names)))
}

var identityOp = prepare("Identity", nil)

// To returns t's value on a device, named as for [OnDevice]. Gradients flow through it.
func (t *Tensor) To(device string) *Tensor {
	mustBeUsable("To", t)
	s := currentScope()
	s.device = resolveDevice("To", device)
	inputs := []*Tensor{t}
	return s.dispatch(identityOp.prepared().kernelFor(inputs, nil), inputs, nil)[0]
}

// placed moves a tensor just made from Go values to the device of the scope.
func (t *Tensor) placed() *Tensor {
	if s := currentScope(); s.device != "" && s.trace == nil {
		return t.alias(s.device)
	}
	return t
}

// alias returns another tensor of the eager t's value, unseen by traces and tapes.
func (t *Tensor) alias(device string) *Tensor {
	inputs := []*Tensor{t}
	return identityOp.prepared().kernelFor(inputs, nil).execute(device, inputs, nil)[0]
}

// Device returns the full name of the device that t lives on. For a node of a
// graph or trace it is the device asked for, or "".
func (t *Tensor) Device() string {
	mustBeUsable("Device", t)
	if t.graph != nil {
		defer t.graph.lock("Device")()
		return t.output.Node.Device()
	}
	held := []*Tensor{t.handleOrSelf()}
	handles := acquireAll("Device", held, nil)
	defer releaseAll(held)
	name, err := handles[0].Device()
	if err != nil {
		panic(wrapError("Device", err, t))
	}
	return name
}

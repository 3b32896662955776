package tf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/savedmodel"
	"github.com/tfrepl/tfrepl/tfbind/internal/spell"
)

// Model is a loaded SavedModel. It prints as a list of its signatures.
type Model struct {
	dir        string // as it was given
	source     string // as it is from any working folder
	meta       savedmodel.MetaGraph
	graphDef   func() *graphdef.Graph
	doubling   func() []*port // see updateDoubles
	twinning   sync.Mutex
	tags       []string
	signatures map[string]*signature
	session    *Session
	lent       atomic.Bool // the user has the session, so the graph may outlive the model
	closing    sync.Once
}

// signature is a way to call a model, with its tensors sorted by name.
type signature struct {
	inputs, outputs []signatureTensor
	fault           error // why it cannot be called; the others may still work

	explaining sync.Once
	unset      []*graphdef.Node // its variables that loading gave no value
}

type signatureTensor struct {
	Spec
	port     *port
	optional bool
}

// Signatures returns the keys that [Model.Call] takes, sorted.
func (m *Model) Signatures() []string {
	m.mustExist("Signatures")
	return slices.Sorted(maps.Keys(m.signatures))
}

// Signature returns what a signature takes and gives, sorted by name.
func (m *Model) Signature(key string) (inputs, outputs []Spec, err error) {
	defer catch(&err)
	sig := m.find("Signature", key)
	return specsOf(sig.inputs), specsOf(sig.outputs), nil
}

func specsOf(tensors []signatureTensor) (specs []Spec) {
	for _, t := range tensors {
		specs = append(specs, Spec{t.Name, t.DType, slices.Clone(t.Shape)})
	}
	return specs
}

func listSpecs(tensors []signatureTensor) string {
	var texts []string
	for _, t := range tensors {
		texts = append(texts, t.String())
	}
	return strings.Join(texts, ", ")
}

func (m *Model) mustExist(op string) {
	if m == nil || m.session == nil {
		panic(errorf(op, nil, "the model is nil; look at the error of tf.LoadModel").with(ErrFailedPrecondition))
	}
}

func (m *Model) find(op, key string) *signature {
	m.mustExist(op)
	sig := m.signatures[key]
	if sig == nil {
		panic(errorf(op, nil, "the model has no signature %q%s", key, spell.Choices(key, "signatures", m.Signatures())).with(ErrNotFound))
	}
	return sig
}

// Call runs the signature of that key, usually "serving_default", and returns its
// outputs by name.
func (m *Model) Call(key string, inputs Feeds) (map[string]*Tensor, error) {
	return m.CallContext(context.Background(), key, inputs)
}

// CallContext is [Model.Call], but returns ctx's error as soon as ctx is done, and
// stops the work as [Session.RunContext] does.
func (m *Model) CallContext(ctx context.Context, key string, inputs Feeds) (outputs map[string]*Tensor, err error) {
	defer catch(&err)
	sig := m.find("Call", key)
	defer m.session.use(key)()
	if sig.fault != nil {
		return nil, wrapError(key, sig.fault)
	}
	for name := range inputs {
		if !slices.ContainsFunc(sig.inputs, func(in signatureTensor) bool { return in.Name == name }) {
			var names []string
			for _, in := range sig.inputs {
				names = append(names, in.Name)
			}
			return nil, errorf(key, nil, "there is no input %q%s", name, spell.Choices(name, "inputs", names))
		}
	}
	r := sig.request(key)
	for _, in := range sig.inputs {
		if value, ok := inputs[in.Name]; ok {
			r.feed(in.port, in.port.convert(key, in.Name, value))
		} else if !in.optional {
			return nil, errorf(key, nil, "the input %q is missing; the inputs are %s", in.Name, listSpecs(sig.inputs))
		}
	}
	outputs = make(map[string]*Tensor, len(sig.outputs))
	var results []*Tensor
	if err := Try(func() { results = m.session.run(ctx, r) }); err != nil {
		return nil, m.explain(key, err)
	}
	for i, t := range results {
		outputs[sig.outputs[i].Name] = t
	}
	return outputs, nil
}

// request returns a run of sig that is yet to be fed.
func (sig *signature) request(key string) *request {
	r := &request{op: key, fetches: make([]*port, len(sig.outputs))}
	for i, out := range sig.outputs {
		r.fetches[i] = out.port
	}
	return r
}

// Warm does what makes a signature's first call slow, for those of the keys or else
// for all that can be called: TensorFlow optimizes its graph and makes its kernels. It
// runs no op, so it changes nothing in the model.
func (m *Model) Warm(keys ...string) (err error) {
	defer catch(&err)
	m.mustExist("Warm")
	defer m.session.use("Warm")()
	named := len(keys) > 0
	if !named {
		keys = slices.DeleteFunc(m.Signatures(), func(key string) bool { return m.signatures[key].fault != nil })
	}
	for _, key := range keys {
		sig := m.find("Warm", key)
		if sig.fault != nil {
			return wrapError(key, sig.fault)
		}
		// Each set of feeds has a plan of its own.
		for _, withOptional := range []bool{true, false} {
			r := sig.request(key)
			for _, in := range sig.inputs {
				if withOptional || !in.optional {
					r.feed(in.port, nil)
				}
			}
			p := m.session.planFor(limits{context.Background(), caller.Context()}, r)
			if p.fault != nil && named {
				return wrapError(key, p.fault)
			}
		}
	}
	return nil
}

// explain returns the error of a call, or its cause if that is a variable without a value.
func (m *Model) explain(key string, err error) error {
	if _, fromTensorFlow := errors.AsType[*tfbind.Status](err); !fromTensorFlow || !errors.Is(err, ErrFailedPrecondition) {
		return err
	}
	sig := m.signatures[key]
	sig.explaining.Do(func() {
		_ = Try(func() { _, sig.unset = m.session.sortOutUnset(m.variableNodes(key)) }) // or err stands
	})
	if len(sig.unset) == 0 {
		return err
	}
	e := unsetVariable(sig.unset[0].Name)
	e.Op, e.cause = key, err
	return e
}

// Session returns the session that holds m's state, for running nodes that no
// signature names. Closing either closes both.
func (m *Model) Session() *Session {
	m.mustExist("Session")
	m.lent.Store(true)
	return m.session
}

// Close refuses new calls, waits for those in flight, and frees m now rather than soon
// after it becomes unreachable. Closing twice does nothing. In a cell, the user's
// interrupt ends the wait as in [Model.Shutdown].
func (m *Model) Close() error { return m.shutdown(context.Background(), "Close") }

// Shutdown is [Model.Close], but if ctx is done first, it cancels the calls in flight and
// returns ctx's error. m is then freed once their work has stopped.
func (m *Model) Shutdown(ctx context.Context) error { return m.shutdown(ctx, "Shutdown") }

func (m *Model) shutdown(ctx context.Context, op string) error {
	if m == nil || m.session == nil {
		return nil
	}
	m.session.users.refuse()
	l := limits{ctx, caller.Context()}
	if _, gone := receiveWithin(l, m.session.users.gone); gone {
		return m.free()
	}
	go func() { _ = m.free() }() // the caller has an error already
	return wrapError(op, l.err())
}

func (m *Model) free() (err error) {
	m.closing.Do(func() {
		err = m.session.Close()
		if g := m.session.graph; !m.lent.Load() {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.cleanup.Stop()
			g.native.Delete()
			g.tensors = nil // which lock refuses
			runtime.KeepAlive(g)
		}
	})
	return err
}

// String lists m's signatures, with the dtypes and shapes of their tensors.
func (m *Model) String() string {
	if m == nil {
		return "<nil>"
	}
	text := fmt.Sprintf("SavedModel %s (tags: %s)", m.dir, strings.Join(m.tags, ", "))
	for _, key := range slices.Sorted(maps.Keys(m.signatures)) {
		sig := m.signatures[key]
		text += fmt.Sprintf("\n  %s(%s) -> (%s)", key, listSpecs(sig.inputs), listSpecs(sig.outputs))
	}
	if len(m.signatures) == 0 {
		text += "\n  no signatures; export it with some, as in tf.saved_model.save(m, dir, signatures=f)"
	}
	return text
}

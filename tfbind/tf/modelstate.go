package tf

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/savedmodel"
)

// A model's state starts in its session, which eager ops cannot reach. Once it is
// asked for, each variable gets an eager twin, and the two are brought into step
// around every run of the session. They share their memory until one changes.
type twins struct {
	mu        sync.Mutex
	variables []*twin
	byKey     map[string]*Tensor // variables and tables; see stateKey
}

type twin struct {
	variable          *Tensor
	agreed            *Tensor // the value that both last had
	read, fed, assign *port
	isRef             bool
}

// stateKey is the same for all nodes that stand for one variable or table.
func stateKey(n *graphdef.Node) string { return cmp.Or(n.Text("shared_name"), n.Name) }

// Variables returns the variables that m's signatures use, in the order of their use.
// [Tensor.Name] gives the name of each. They are the model's own: changing one
// changes what [Model.Call] and [Model.Func] compute, and a signature that trains
// changes them.
func (m *Model) Variables() (variables []*Tensor) {
	m.mustExist("Variables")
	for _, t := range m.twins().variables {
		variables = append(variables, t.variable)
	}
	return variables
}

// TrainableVariables is [Model.Variables] without those that were saved as not
// trainable, such as the moving statistics of batch normalization.
func (m *Model) TrainableVariables() []*Tensor {
	return slices.DeleteFunc(m.Variables(), func(v *Tensor) bool { return !v.origin.trainable })
}

func (m *Model) twins() *twins {
	m.twinning.Lock()
	defer m.twinning.Unlock()
	s := m.session
	if all := s.twins.Load(); all != nil {
		return all
	}
	defer s.use("Variables")()
	all, declared, uses := &twins{byKey: map[string]*Tensor{}}, m.meta.Declarations(), map[string]int{}
	nodes, _ := s.sortOutUnset(m.variableNodes(m.Signatures()...))
	for _, n := range nodes {
		all.variables = append(all.variables, s.graph.addTwin(n))
		uses[declared[n.Name].Name]++
	}
	scope{eagerly: true}.run(func() {
		for i, value := range s.readTwins(all.variables) {
			t, n := all.variables[i], nodes[i]
			t.agreed = t.own(value)
			t.variable = Variable(t.agreed)
			d := declared[n.Name]
			if d.Name == "" || uses[d.Name] > 1 {
				d.Name = n.Name
			}
			t.variable.origin = &origin{name: d.Name, trainable: d.Trainable && t.agreed.differentiable()}
			all.byKey[stateKey(n)] = t.variable
		}
	})
	s.twins.Store(all)
	return all
}

// variableNodes passes over a signature that cannot be read; its Func says why.
func (m *Model) variableNodes(keys ...string) (nodes []*graphdef.Node) {
	seen := map[string]bool{}
	for _, key := range keys {
		_ = Try(func() {
			for _, n := range m.block("Variables", key).Nodes {
				if isVariableOp(n.Op) && !seen[stateKey(n)] {
					seen[stateKey(n)], nodes = true, append(nodes, n)
				}
			}
		})
	}
	return nodes
}

// addHidden adds a node for a session's own use, on the first output of the node n.
func (g *Graph) addHidden(op string, attrs Attrs, n *graphdef.Node, more ...*Tensor) tfbind.Node {
	o, err := g.find(n.Name)
	if err != nil {
		panic(errorf("", nil, "a function of the model makes the variable or table %s, which only its Call can use", n.Name))
	}
	return g.addAfter(nil, g.unique(hiddenPrefix+op), op, attrs, append([]*Tensor{g.tensorOf(o)}, more...)...)
}

func outputPort(node tfbind.Node, index int32) *port {
	return &port{output: tfbind.Output{Node: node, Index: index}}
}

func (g *Graph) addTwin(n *graphdef.Node) *twin {
	defer g.lock("Variables")()
	dtype, t := DType(n.Type("dtype")), &twin{isRef: isRefVariable(n.Op)}
	fed := g.placeholder(g.unique(hiddenPrefix+"value"), dtype, nil)
	t.fed = &port{output: fed.output}
	if t.isRef {
		t.read, t.assign = outputPort(g.addHidden("Identity", nil, n), 0), targetPort(g.addHidden("Assign", nil, n, fed))
	} else {
		t.read, t.assign = outputPort(g.addHidden("ReadVariableOp", Attrs{"dtype": dtype}, n), 0), targetPort(g.addHidden("AssignVariableOp", nil, n, fed))
	}
	return t
}

// sortOutUnset parts the variables that have a value in s from those that have none.
func (s *Session) sortOutUnset(nodes []*graphdef.Node) (set, unset []*graphdef.Node) {
	r := request{op: "Variables"}
	s.graph.withLock(func() {
		for _, n := range nodes {
			op := "VarIsInitializedOp"
			if isRefVariable(n.Op) {
				op = "IsVariableInitialized"
			}
			r.fetches = append(r.fetches, outputPort(s.graph.addHidden(op, nil, n), 0))
		}
	})
	for i, isSet := range s.execute(&r) {
		if isSet.Item() != 0 {
			set = append(set, nodes[i])
		} else {
			unset = append(unset, nodes[i])
		}
	}
	return set, unset
}

func unsetVariable(name string) *Error {
	return errorf("", nil, `the variable %s got no value from the model's files; Keras 3 writes a model that loads here with model.export("folder"), but not with tf.saved_model.save`, name).with(ErrFailedPrecondition)
}

// stateOf returns the eager variable or table for a node of m's.
func (m *Model) stateOf(n *graphdef.Node) *Tensor {
	all := m.twins()
	all.mu.Lock()
	defer all.mu.Unlock()
	key := stateKey(n)
	if all.byKey[key] == nil {
		if isVariableOp(n.Op) {
			panic(unsetVariable(n.Name))
		}
		all.byKey[key] = m.session.copyTable(n)
	}
	return all.byKey[key]
}

// copyTable makes an eager table like one of s's that never changes.
func (s *Session) copyTable(n *graphdef.Node) (handle *Tensor) {
	defer s.use("Func")()
	if n.Op != "HashTableV2" {
		panic(errorf("", nil, "it has a %s, the node %s, which runs only in a session, as by the model's Call", n.Op, n.Name))
	}
	keys, values := DType(n.Type("key_dtype")), DType(n.Type("value_dtype"))
	var export tfbind.Node
	s.graph.withLock(func() { export = s.graph.addHidden("LookupTableExportV2", Attrs{"Tkeys": keys, "Tvalues": values}, n) })
	contents := s.execute(&request{op: "Func", fetches: []*port{outputPort(export, 0), outputPort(export, 1)}})
	scope{eagerly: true}.run(func() {
		handle = Op("AnonymousHashTable", nil, Attrs{"key_dtype": keys, "value_dtype": values})[0]
		apply("LookupTableImportV2", nil, handle, contents[0], contents[1])
	})
	return handle
}

func (s *Session) readTwins(all []*twin) []*Tensor {
	r := request{op: "Variables"}
	for _, t := range all {
		r.fetches = append(r.fetches, t.read)
	}
	return s.execute(&r)
}

// own copies a value that an old-style variable would go on changing in place.
func (t *twin) own(value *Tensor) *Tensor {
	if t.isRef {
		return deepCopy(value)
	}
	return value
}

// push gives s the eager values that have changed. Comparing is quick where they
// have not, since the memory is then the same.
func (all *twins) push(s *Session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	r := request{op: "Variables"}
	var changed []*twin
	for _, t := range all.variables {
		if value := t.variable.snapshot(); sameValue(value, t.agreed) {
			value.Close()
		} else {
			r.feed(t.fed, value)
			changed, r.fetches = append(changed, t), append(r.fetches, t.assign)
		}
	}
	s.execute(&r)
	for i, t := range changed {
		t.agreed = r.values[i]
	}
}

// pull takes the values that runs of s have changed.
func (all *twins) pull(s *Session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for i, value := range s.readTwins(all.variables) {
		if t := all.variables[i]; sameValue(value, t.agreed) {
			value.Close()
		} else {
			t.agreed = t.own(value)
			t.variable.Assign(t.agreed)
		}
	}
}

// Save writes m again, whole, with the present values of its variables: those that
// training its [Model.Variables] or running its own signatures has left. It replaces
// dir as [SaveModel] does. The model's assets are copied from where it was loaded.
func (m *Model) Save(dir string) error {
	if err := m.save(dir); err != nil {
		return fmt.Errorf("saving %s: %w", dir, err)
	}
	return nil
}

func (m *Model) save(dir string) (err error) {
	defer catch(&err)
	m.mustExist("Save")
	if err := savedmodel.CheckReplaceable(dir); err != nil {
		return err
	}
	return savedmodel.Write(dir, m.meta, func(fresh string) error {
		if saver := m.meta.Saver(); saver.Save != "" {
			prefix := savedmodel.Checkpoint(fresh)
			if err := os.Mkdir(filepath.Dir(prefix), 0o777); err != nil {
				return err
			}
			m.updateDoubles()
			if _, err := m.session.Run(Feeds{saver.Path: prefix}, saver.Save); err != nil {
				return err
			}
		}
		return m.meta.CopyAssets(fresh, m.source)
	})
}

// updateDoubles copies the variables to the nodes that Python will load in their place.
func (m *Model) updateDoubles() {
	defer m.session.use("Save")()
	m.session.executeInStep(&request{op: "Save", fetches: m.doubling()})
}

// addDoubling returns the assignments that updateDoubles runs.
func (m *Model) addDoubling() (assignments []*port) {
	doubles, err := m.meta.Doubles(m.graphDef())
	if err != nil {
		panic(wrapError("Save", err))
	}
	g := m.session.graph
	defer g.lock("Save")()
	for _, d := range doubles {
		read := g.addHidden("ReadVariableOp", Attrs{"dtype": DType(d.InSession.Type("dtype"))}, d.InSession)
		assignments = append(assignments, targetPort(g.addHidden("AssignVariableOp", nil, d.InPython, g.outputsOf(read)[0])))
	}
	return assignments
}

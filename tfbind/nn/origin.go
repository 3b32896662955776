package nn

import (
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// An origin is what is known of the weights of one built-in layer. It is found
// from a weight, since a user's layer may hide the layers inside it. It must not
// refer to the weights, which would keep them for ever.
type origin struct {
	kind  string // Keras's name for the first such layer, as "conv2d"
	given string // by the option Name
	roles []role
	inner *origin // the layer that Bidirectional runs both ways

	l1, l2       float64
	takesIndices bool
}

// A role is a weight's part in its layer.
type role struct {
	name      string // as in Keras
	penalized bool   // by L1 and L2
	statistic bool   // of the data, which is never trained
}

func statistic(name string) role { return role{name: name, statistic: true} }

func (s settings) newOrigin(kind string, roles ...role) *origin {
	return &origin{kind: kind, given: s.layerName, roles: roles, l1: s.l1, l2: s.l2}
}

// kernelOrigin is for a layer that has a kernel and a bias under each prefix.
func (s settings) kernelOrigin(kind string, prefixes ...string) *origin {
	var roles []role
	for _, prefix := range prefixes {
		roles = append(roles, role{name: prefix + "kernel", penalized: true})
		if !s.noBias {
			roles = append(roles, role{name: prefix + "bias"})
		}
	}
	return s.newOrigin(kind, roles...)
}

func (o *origin) bothWays(name string) *origin {
	return &origin{kind: "bidirectional", given: name, roles: slices.Repeat(o.roles, 2), inner: o, l1: o.l1, l2: o.l2}
}

// A membership places a weight in its layer.
type membership struct {
	*origin
	layer string // as it is written
	index int
}

var memberships annotations[membership]

func (o *origin) adopt(layer string, weights []*tf.Tensor) {
	if o == nil {
		return
	}
	for i, w := range weights {
		memberships.set(w, membership{o, layer, i})
		if o.roles[i].statistic {
			watch.NeverTrain(w)
		}
	}
}

// annotations hold a value for each of some tensors, for as long as it lives.
type annotations[V any] struct{ values sync.Map }

func (a *annotations[V]) set(t *tf.Tensor, value V) {
	key := weak.Make(t)
	if _, known := a.values.Swap(key, value); !known {
		runtime.AddCleanup(t, func(key weak.Pointer[tf.Tensor]) { a.values.Delete(key) }, key)
	}
}

func (a *annotations[V]) get(t *tf.Tensor) (value V, ok bool) {
	found, _ := a.values.Load(weak.Make(t))
	value, ok = found.(V)
	return value, ok
}

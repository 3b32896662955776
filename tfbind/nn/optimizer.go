package nn

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// An Optimizer moves weights against their gradients. All its state is in
// variables, so it works in a traced function as it does eagerly.
//
// Every optimizer takes [WeightDecay], [Warmup], a [Schedule], and one of
// [ClipValue], [ClipNorm] and [GlobalClipNorm].
type Optimizer struct {
	settings
	kind      string
	slotNames []string // of the variables that it keeps for each weight
	// rule returns the update of one weight, given this step's learning rate in
	// the weight's dtype. What all weights share, it computes once.
	rule func(rate *tf.Tensor) update

	rate, steps *tf.Tensor

	mu    sync.Mutex
	slots map[*tf.Tensor][]*tf.Tensor
}

type update func(weight, grad *tf.Tensor, slots []*tf.Tensor)

func newOptimizer(kind string, rate float64, defaults settings, options []Option, takes ...string) *Optimizer {
	mustNotBeNegative(kind, "learning rate", rate)
	takes = append(takes, "WeightDecay", "Warmup", "Schedule", "ClipValue", "ClipNorm", "GlobalClipNorm")
	o := &Optimizer{settings: defaults.with(kind, options, takes...), kind: kind, slots: map[*tf.Tensor][]*tf.Tensor{}}
	if limits := []float64{o.clipValue, o.clipNorm, o.globalClipNorm}; o.clipValue+o.clipNorm+o.globalClipNorm > slices.Max(limits) {
		panic(misuse(kind, "takes only one of ClipValue, ClipNorm and GlobalClipNorm"))
	}
	tf.Eagerly(func() { o.rate, o.steps = tf.Variable(rate), tf.Variable(int64(0)) })
	watch.NeverTrain(o.rate)
	return o
}

// SGD is gradient descent. It also takes [Momentum], by default 0, and [Nesterov].
func SGD(rate float64, options ...Option) *Optimizer {
	o := newOptimizer("SGD", rate, settings{}, options, "Momentum", "Nesterov")
	if o.momentum == 0 {
		if o.nesterov {
			panic(misuse("SGD", "Nesterov needs a Momentum"))
		}
		o.rule = func(rate *tf.Tensor) update {
			return func(weight, grad *tf.Tensor, _ []*tf.Tensor) {
				tf.Op("ResourceApplyGradientDescent", []any{weight, rate, grad}, nil)
			}
		}
		return o
	}
	o.slotNames = []string{"velocity"}
	o.rule = func(rate *tf.Tensor) update {
		momentum, attrs := tf.Const(o.momentum, rate.DType()), tf.Attrs{"use_nesterov": o.nesterov}
		return func(weight, grad *tf.Tensor, slots []*tf.Tensor) {
			tf.Op("ResourceApplyKerasMomentum", []any{weight, slots[0], rate, grad, momentum}, attrs)
		}
	}
	return o
}

// Adam scales each element's step by running averages of its gradient. It also
// takes [Betas], by default 0.9 and 0.999, and [Epsilon], by default 1e-7.
func Adam(rate float64, options ...Option) *Optimizer { return adam("Adam", rate, 0, options) }

// AdamW is [Adam] with a [WeightDecay] of 0.004 by default.
func AdamW(rate float64, options ...Option) *Optimizer { return adam("AdamW", rate, 0.004, options) }

func adam(kind string, rate, decay float64, options []Option) *Optimizer {
	defaults := settings{beta1: 0.9, beta2: 0.999, epsilon: 1e-7, weightDecay: decay}
	o := newOptimizer(kind, rate, defaults, options, "Betas", "Epsilon")
	o.slotNames = []string{"m", "v"}
	o.rule = func(rate *tf.Tensor) update {
		dtype := rate.DType()
		beta1, beta2, epsilon := tf.Const(o.beta1, dtype), tf.Const(o.beta2, dtype), tf.Const(o.epsilon, dtype)
		step := o.steps.Add(1).Cast(dtype)
		power1, power2 := beta1.Pow(step), beta2.Pow(step)
		return func(weight, grad *tf.Tensor, slots []*tf.Tensor) {
			tf.Op("ResourceApplyAdam", []any{weight, slots[0], slots[1], power1, power2, rate, beta1, beta2, epsilon, grad}, nil)
		}
	}
	return o
}

// RMSprop divides each element's step by a running average of its gradient's
// size. It also takes [Rho], by default 0.9, [Momentum], by default 0, and
// [Epsilon], by default 1e-7.
func RMSprop(rate float64, options ...Option) *Optimizer {
	o := newOptimizer("RMSprop", rate, settings{rho: 0.9, epsilon: 1e-7}, options, "Rho", "Momentum", "Epsilon")
	o.slotNames = []string{"velocity", "momentum"}
	o.rule = func(rate *tf.Tensor) update {
		dtype := rate.DType()
		rho, momentum, epsilon := tf.Const(o.rho, dtype), tf.Const(o.momentum, dtype), tf.Const(o.epsilon, dtype)
		return func(weight, grad *tf.Tensor, slots []*tf.Tensor) {
			tf.Op("ResourceApplyRMSProp", []any{weight, slots[0], slots[1], rate, rho, momentum, epsilon, grad}, nil)
		}
	}
	return o
}

// Apply takes one step. It leaves alone each weight whose gradient is nil.
func (o *Optimizer) Apply(weights, grads []*tf.Tensor) {
	weights, grads = o.trainable(weights, grads)
	o.step(weights, o.clip(grads), o.scheduled(o.rate, o.steps))
	o.steps.AssignAdd(1)
}

// applyIfFinite is Apply, but fails before it changes anything if the loss or a
// gradient is not finite. A NaN in the data would else ruin the model. The
// float64 variable checked gets their sum, which tells this failure from others.
func (o *Optimizer) applyIfFinite(loss *tf.Tensor, weights, grads []*tf.Tensor, checked *tf.Tensor) {
	weights, grads = o.trainable(weights, grads)
	loss = widened(loss)
	sums := []*tf.Tensor{loss}
	for _, g := range o.clip(grads) {
		sums = append(sums, widened(g).Sum().Cast(loss.DType()))
	}
	// A trace orders only the ops on one variable, so each update takes an input from the check.
	checked.Assign(apply("AddN", nil, sums).Cast(tf.Float64))
	zero := apply("CheckNumerics", tf.Attrs{"message": "loss and gradients"}, checked).Mul(0)
	o.step(weights, grads, o.scheduled(o.rate, o.steps).Add(zero))
	o.steps.AssignAdd(zero.Cast(tf.Int64).Add(1))
}

func (o *Optimizer) step(weights, grads []*tf.Tensor, rate *tf.Tensor) {
	var (
		dtype tf.DType
		step  update
		decay *tf.Tensor
	)
	for i, weight := range weights {
		w, grad, slots := weight, grads[i], o.slotsOf(weight)
		if isHalf(weight) {
			// A step is often less than the gap between two 16-bit floats, so it moves a
			// float32 copy. That is out of date if something else has changed the weight.
			w, grad = slots[len(slots)-1], widened(grad)
			w.Assign(tf.Where(w.Cast(weight.DType()).Equal(weight), w, widened(weight)))
		}
		if w.DType() != dtype {
			dtype = w.DType()
			rate := rate.Cast(dtype)
			step = o.rule(rate)
			if o.weightDecay > 0 {
				decay = rate.Mul(o.weightDecay)
			}
		}
		if decay != nil && watch.Trainable(weight) { // a traced Cond gives the others a gradient of zeros
			w.AssignSub(w.Mul(decay))
		}
		step(w, grad, slots)
		if w != weight {
			weight.Assign(w.Cast(weight.DType()))
		}
	}
}

// trainable returns the weights that have gradients, and those. It checks them
// all first, so that a refused step changes nothing.
func (o *Optimizer) trainable(weights, grads []*tf.Tensor) (keptWeights, keptGrads []*tf.Tensor) {
	if o == nil || o.rule == nil {
		panic(misuse("Apply", "make the optimizer with nn.SGD, nn.RMSprop, nn.Adam or nn.AdamW"))
	}
	refuse := func(i int, problem string) {
		panic(misuse(o.kind, fmt.Sprintf("weight %d %s", i, problem), weights[i], grads[i]))
	}
	if len(weights) != len(grads) {
		panic(misuse(o.kind, fmt.Sprintf("got %d weights and %d gradients", len(weights), len(grads))))
	}
	keptWeights, keptGrads = make([]*tf.Tensor, 0, len(weights)), make([]*tf.Tensor, 0, len(weights))
	for i, w := range weights {
		switch g := grads[i]; {
		case g == nil:
			continue
		case !w.IsVariable():
			refuse(i, "is not a variable; make it with tf.Variable")
		case w.DType() != g.DType() || g.Rank() >= 0 && !shapes.Compatible(w.Shape(), g.Shape()):
			refuse(i, "and its gradient differ in dtype or shape")
		case slices.Contains(keptWeights, w):
			refuse(i, "is in the list twice")
		}
		keptWeights, keptGrads = append(keptWeights, w), append(keptGrads, grads[i])
	}
	if len(keptWeights) == 0 {
		panic(misuse(o.kind, "no weight has a gradient: the loss depends on none, all are frozen, or Weights was called before the first Forward"))
	}
	return keptWeights, keptGrads
}

// clip replaces the elements of grads.
func (o *Optimizer) clip(grads []*tf.Tensor) []*tf.Tensor {
	switch {
	case o.clipValue > 0:
		for i, g := range grads {
			grads[i] = g.Clip(-o.clipValue, o.clipValue)
		}
	case o.clipNorm > 0:
		for i := range grads {
			limitNorm(grads[i:i+1], o.clipNorm)
		}
	case o.globalClipNorm > 0:
		limitNorm(grads, o.globalClipNorm)
	}
	return grads
}

func limitNorm(grads []*tf.Tensor, limit float64) {
	squares := make([]*tf.Tensor, len(grads))
	for i, g := range grads {
		squares[i] = widened(g).Square().Sum().Cast(tf.Float64)
	}
	scale := apply("RealDiv", nil, limit, apply("AddN", nil, squares).Sqrt().Maximum(limit))
	for i, g := range grads {
		grads[i] = widened(g).Mul(scale.Cast(widened(g).DType())).Cast(g.DType())
	}
}

// slotNamesOf adds, for a weight of 16-bit floats, its float32 copy.
func (o *Optimizer) slotNamesOf(weight *tf.Tensor) []string {
	if isHalf(weight) {
		return append(slices.Clip(o.slotNames), "float32")
	}
	return o.slotNames
}

// slotsOf returns the variables kept for weight, which start as zeros.
func (o *Optimizer) slotsOf(weight *tf.Tensor) []*tf.Tensor {
	names := o.slotNamesOf(weight)
	if len(names) == 0 {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.slots[weight] == nil {
		slots := make([]*tf.Tensor, len(names))
		tf.Eagerly(func() {
			for i := range slots {
				zeros := tf.ZerosLike(weight)
				if isHalf(zeros) {
					zeros = widened(zeros)
				}
				slots[i] = tf.Variable(zeros)
				watch.NeverTrain(slots[i])
			}
		})
		o.slots[weight] = slots
	}
	return o.slots[weight]
}

// existingSlots is like slotsOf, and nil for a weight that has had no step.
func (o *Optimizer) existingSlots(weight *tf.Tensor) []*tf.Tensor {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.slots[weight]
}

// Rate returns the learning rate of the next step, with any schedule applied.
func (o *Optimizer) Rate() float64 { return o.scheduled(o.rate, o.steps).Item() }

// SetRate replaces the learning rate that the optimizer was made with, even
// for functions that are traced already.
func (o *Optimizer) SetRate(rate float64) {
	mustNotBeNegative("SetRate", "learning rate", rate)
	o.rate.Assign(rate)
}

// Steps returns the number of steps taken.
func (o *Optimizer) Steps() int { return int(o.steps.Item()) }

// String returns the optimizer's kind, learning rate and number of steps.
func (o *Optimizer) String() string {
	return fmt.Sprintf("%s: rate %.4g, step %d", o.kind, o.Rate(), o.Steps())
}

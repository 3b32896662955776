package nn

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// An Option changes a default of a layer, an optimizer or [Batches]. Each of
// those lists the options that it takes, and refuses any other.
type Option struct {
	name string
	set  func(*settings)
}

// String returns the option's name.
func (o Option) String() string { return o.name }

// settings holds every option's value; a constructor reads those that it takes.
type settings struct {
	noBias, samePadding, causal, nesterov, inOrder bool
	sequences, maskZero, bilinear                  bool

	strides, dilation, depthMultiplier, warmup int

	momentum, epsilon, beta1, beta2, rho, dropout    float64
	weightDecay, clipValue, clipNorm, globalClipNorm float64
	l1, l2                                           float64

	layerName     string
	sampleWeights *tf.Tensor
	upTo          []string
	freeze        func(name string) bool

	initializer func(shape ...int) *tf.Tensor
	schedule    func(step *tf.Tensor) *tf.Tensor
}

// with applies options to the defaults s, for the constructor owner.
func (s settings) with(owner string, options []Option, takes ...string) settings {
	for _, o := range options {
		if !slices.Contains(takes, o.name) {
			panic(misuse(owner, fmt.Sprintf("does not take the option %q; it takes %s", o.name, strings.Join(takes, ", "))))
		}
		o.set(&s)
	}
	return s
}

// andKernel adds the options that every layer with a kernel and a bias takes.
func andKernel(takes ...string) []string {
	return append(takes, "NoBias", "Initializer", "L1", "L2", "Name")
}

// kernel draws the first value of a weight.
func (s settings) kernel(shape ...int) *tf.Tensor {
	if s.initializer == nil {
		return GlorotUniform(shape...)
	}
	value := s.initializer(shape...)
	if value == nil || !slices.Equal(value.Shape(), shape) {
		panic(misuse("Initializer", "want the shape "+shapes.Text(shape), value))
	}
	return value
}

// NoBias leaves out a layer's bias.
func NoBias() Option { return Option{"NoBias", func(s *settings) { s.noBias = true }} }

// Initializer sets the function that gives a layer's kernel its first value,
// such as [HeUniform] or tf.Zeros.
func Initializer(f func(shape ...int) *tf.Tensor) Option {
	return Option{"Initializer", func(s *settings) { s.initializer = f }}
}

// Name sets what [NamedWeights] calls a layer.
func Name(name string) Option {
	mustBe(name != "" && !strings.Contains(name, "/"), "Name", "name", fmt.Sprintf("%q", name), "one that is not empty and has no slash")
	return Option{"Name", func(s *settings) { s.layerName = name }}
}

// L1 adds to the loss factor times the sum of the kernel's absolute values.
func L1(factor float64) Option {
	mustNotBeNegative("L1", "factor", factor)
	return Option{"L1", func(s *settings) { s.l1 = factor }}
}

// L2 adds to the loss factor times the sum of the kernel's squares.
func L2(factor float64) Option {
	mustNotBeNegative("L2", "factor", factor)
	return Option{"L2", func(s *settings) { s.l2 = factor }}
}

// MaskZero makes [Embedding] take the token 0 for padding, which later layers, the
// loss and the metrics then skip.
func MaskZero() Option { return Option{"MaskZero", func(s *settings) { s.maskZero = true }} }

// Sequences makes [LSTM] and [GRU] return the output of every step, not only the last.
func Sequences() Option { return Option{"Sequences", func(s *settings) { s.sequences = true }} }

// Bilinear makes [UpSampling2D] interpolate between pixels.
func Bilinear() Option { return Option{"Bilinear", func(s *settings) { s.bilinear = true }} }

// DepthMultiplier sets how many channels [DepthwiseConv2D] makes of each.
func DepthMultiplier(n int) Option {
	mustBePositive("DepthMultiplier", "multiplier", n)
	return Option{"DepthMultiplier", func(s *settings) { s.depthMultiplier = n }}
}

// Strides sets how far a convolution's or pool's window moves at a time.
func Strides(n int) Option {
	mustBePositive("Strides", "stride", n)
	return Option{"Strides", func(s *settings) { s.strides = n }}
}

// Dilation sets the distance between the pixels of a convolution's window.
func Dilation(n int) Option {
	mustBePositive("Dilation", "dilation", n)
	return Option{"Dilation", func(s *settings) { s.dilation = n }}
}

// SamePadding pads an image so that, at a stride of 1, the output has its size.
func SamePadding() Option { return Option{"SamePadding", func(s *settings) { s.samePadding = true }} }

// Causal keeps each position of a sequence from seeing later ones, in
// [MultiHeadAttention] and [Conv1D].
func Causal() Option { return Option{"Causal", func(s *settings) { s.causal = true }} }

// AttentionDropout drops that share of the attention scores while training.
func AttentionDropout(rate float64) Option {
	mustBeFraction("AttentionDropout", "rate", rate)
	return Option{"AttentionDropout", func(s *settings) { s.dropout = rate }}
}

// Momentum sets the share of its past that a moving value keeps at each step:
// the velocity of [SGD] and [RMSprop], or the statistics of [BatchNorm].
func Momentum(share float64) Option {
	mustBeFraction("Momentum", "momentum", share)
	return Option{"Momentum", func(s *settings) { s.momentum = share }}
}

// Nesterov makes [SGD] use Nesterov's form of momentum.
func Nesterov() Option { return Option{"Nesterov", func(s *settings) { s.nesterov = true }} }

// Epsilon sets the small number that keeps a division from being by zero.
func Epsilon(epsilon float64) Option {
	mustBePositive("Epsilon", "epsilon", epsilon)
	return Option{"Epsilon", func(s *settings) { s.epsilon = epsilon }}
}

// Betas sets the momenta of Adam's averages of the gradient and of its square.
func Betas(beta1, beta2 float64) Option {
	mustBeFraction("Betas", "beta1", beta1)
	mustBeFraction("Betas", "beta2", beta2)
	return Option{"Betas", func(s *settings) { s.beta1, s.beta2 = beta1, beta2 }}
}

// Rho sets the momentum of [RMSprop]'s average of the squared gradient.
func Rho(rho float64) Option {
	mustBeFraction("Rho", "rho", rho)
	return Option{"Rho", func(s *settings) { s.rho = rho }}
}

// WeightDecay shrinks each trained weight by decay times the learning rate
// before each step.
func WeightDecay(decay float64) Option {
	mustNotBeNegative("WeightDecay", "decay", decay)
	return Option{"WeightDecay", func(s *settings) { s.weightDecay = decay }}
}

// ClipValue keeps each element of the gradients between -limit and limit.
func ClipValue(limit float64) Option {
	mustBePositive("ClipValue", "limit", limit)
	return Option{"ClipValue", func(s *settings) { s.clipValue = limit }}
}

// ClipNorm scales down each gradient whose Euclidean norm is past limit.
func ClipNorm(limit float64) Option {
	mustBePositive("ClipNorm", "limit", limit)
	return Option{"ClipNorm", func(s *settings) { s.clipNorm = limit }}
}

// GlobalClipNorm scales all gradients alike if their joint norm is past limit.
func GlobalClipNorm(limit float64) Option {
	mustBePositive("GlobalClipNorm", "limit", limit)
	return Option{"GlobalClipNorm", func(s *settings) { s.globalClipNorm = limit }}
}

// UpTo makes [Pretrained] return inner tensors, by the names of tf.Model.TensorNames, in
// place of the signature's outputs. The end of a name, after a slash, will do if it
// fits no other.
func UpTo(names ...string) Option {
	mustBePositive("UpTo", "number of names", len(names))
	names = slices.Clone(names)
	return Option{"UpTo", func(s *settings) { s.upTo = names }}
}

// FreezeIf makes [Pretrained] hold fixed each variable for whose name chosen is true.
func FreezeIf(chosen func(name string) bool) Option {
	mustBe(chosen != nil, "FreezeIf", "function", "nil", "one that chooses by name")
	return Option{"FreezeIf", func(s *settings) { s.freeze = chosen }}
}

// InOrder keeps [Batches] from shuffling.
func InOrder() Option { return Option{"InOrder", func(s *settings) { s.inOrder = true }} }

// SampleWeights gives [Batches] a factor for the loss of each row, or as
// [rows, steps] for each step of a sequence.
func SampleWeights(weights any) Option {
	t := tensorOf("SampleWeights", "weights", weights)
	return Option{"SampleWeights", func(s *settings) { s.sampleWeights = t }}
}

func mustBePositive[T int | float64](owner, what string, v T) {
	mustBe(v > 0 && float64(v) <= math.MaxFloat64, owner, what, v, "more than 0")
}

func mustNotBeNegative(owner, what string, v float64) {
	mustBe(v >= 0 && v <= math.MaxFloat64, owner, what, v, "0 or more")
}

func mustBeFraction(owner, what string, v float64) {
	mustBe(v >= 0 && v < 1, owner, what, v, "at least 0 and less than 1")
}

func mustBe(ok bool, owner, what string, got any, want string) {
	if !ok {
		panic(misuse(owner, fmt.Sprintf("got %v for the %s, want %s", got, what, want)))
	}
}

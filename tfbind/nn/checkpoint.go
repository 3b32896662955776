package nn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

// The names in a checkpoint, which docs/training.md describes. They must not change.
const (
	weightsPrefix   = "weights/"
	bestPrefix      = "best/"
	bestEpochKey    = "best_epoch"
	historyPrefix   = "history/"
	optimizerPrefix = "optimizer/"
	wordsPrefix     = "vocabulary/bytes/"
	wordEndsPrefix  = "vocabulary/ends/"
	randomKey       = "random"
	inputKey        = "input"
	textInputKey    = "text_input"
)

type contents map[string]*tf.Tensor

// SaveCheckpoint writes the model's weights and vocabularies to a .ckpt, .npz or
// .safetensors file. Unless optimizer is nil it adds the optimizer's state and that
// of tf's randomness, so that training can go on as if it had never stopped.
func SaveCheckpoint(path string, model Layer, optimizer *Optimizer) error {
	var inputs []spec
	if n, ok := model.(*Network); ok && n.seen.Load() != nil {
		inputs = n.seen.Load().inputs
	}
	return catching(func() error { return saveCheckpoint(path, model, optimizer, inputs, &progress{}) })
}

// LoadCheckpoint gives the model the weights of a checkpoint and, unless
// optimizer is nil, restores the rest of what [SaveCheckpoint] wrote. If the
// file does not fit them, they keep the values that they had.
func LoadCheckpoint(path string, model Layer, optimizer *Optimizer) error {
	return loadCheckpoint(path, model, optimizer, func(progress) error { return nil })
}

// checkDestination finds a mistyped path before an epoch is spent.
func checkDestination(path string) error {
	if !slices.Contains([]string{".ckpt", ".npz", ".safetensors"}, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("the Checkpoint %s must end in .ckpt, .npz or .safetensors", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("the Checkpoint's folder: %w", err)
	}
	return nil
}

func saveCheckpoint(path string, model Layer, o *Optimizer, inputs []spec, p *progress) error {
	if model == nil || len(model.Weights()) == 0 {
		return fmt.Errorf("save %s: %w", path, errNoWeights)
	}
	weights, c := distinct(model.Weights()), contents{}
	c.putList(weightsPrefix, weights)
	c.putList(bestPrefix, p.best)
	if p.best != nil && p.bestEpoch != p.history.bestEpoch("", "") {
		c[bestEpochKey] = tf.Const(p.bestEpoch)
	}
	for name, values := range p.history {
		c[historyPrefix+name] = tf.Const(values)
	}
	c.putInputs(inputs)
	c.putVocabularies(model)
	if o != nil {
		maps.Copy(c, o.counters())
		for i, w := range weights {
			for j, slot := range o.existingSlots(w) {
				c[o.slotKey(i, o.slotNamesOf(w)[j])] = slot
			}
		}
	}
	return tfio.SaveNamed(path, c)
}

// loadCheckpoint assigns nothing until everything is checked and accept agrees.
func loadCheckpoint(path string, model Layer, o *Optimizer, accept func(progress) error) error {
	c, err := tfio.LoadNamed(path)
	if err != nil {
		return err
	}
	err = catching(func() error {
		return contents(c).withVocabularies(model, func() error { return contents(c).restore(model, o, accept) })
	})
	if err != nil {
		return fmt.Errorf("load %s: %w", path, err)
	}
	return nil
}

func (c contents) restore(model Layer, o *Optimizer, accept func(progress) error) error {
	weights, err := c.build(model)
	if err != nil {
		return err
	}
	p := progress{history: History{}}
	targets := contents{}
	targets.putList(weightsPrefix, weights)
	if err := c.fits(targets); err != nil {
		return err
	}
	if c.list(bestPrefix) != nil {
		best := contents{}
		best.putList(bestPrefix, weights)
		if err := c.fits(best); err != nil || len(c.list(bestPrefix)) != len(weights) {
			return errors.Join(errors.New("its best weights do not fit the model"), err)
		}
		p.best = c.list(bestPrefix)
	}
	for key, t := range c {
		if name, ok := strings.CutPrefix(key, historyPrefix); ok && t != nil {
			p.history[name], _ = t.Value().([]float64)
		}
	}
	p.bestEpoch = p.history.bestEpoch("", "")
	if epoch := c[bestEpochKey]; epoch != nil {
		p.bestEpoch = int(epoch.Item())
	}
	if o != nil {
		if err := c.addOptimizer(targets, o, weights); err != nil {
			return err
		}
	}
	if err := accept(p); err != nil {
		return err
	}
	for key, variable := range targets {
		variable.Assign(c[key])
	}
	return nil
}

// build returns the model's weights, after calling it if it has not made them all.
func (c contents) build(model Layer) ([]*tf.Tensor, error) {
	want := len(c.list(weightsPrefix))
	switch {
	case model == nil:
		return nil, errors.New("the model is nil")
	case want == 0:
		return nil, errors.New("it holds no model's weights; tfio.LoadNamed reads any tensor file")
	}
	inputs := c.inputs()
	if len(distinct(model.Weights())) < want && inputs != nil {
		forward(model, signal{tensors: inputs}, false)
	}
	weights := distinct(model.Weights())
	if len(weights) != want {
		hint := ""
		if inputs == nil && len(weights) < want {
			hint = "; if it has not made them yet, call it once"
		}
		return nil, fmt.Errorf("it holds %d weights and the model has %d%s", want, len(weights), hint)
	}
	return weights, nil
}

// addOptimizer adds the optimizer's variables to the targets, and checks them.
func (c contents) addOptimizer(targets contents, o *Optimizer, weights []*tf.Tensor) error {
	if c[optimizerPrefix+o.kind+"/steps"] == nil {
		for key := range c {
			if kind, ok := strings.CutSuffix(strings.TrimPrefix(key, optimizerPrefix), "/steps"); ok && strings.HasPrefix(key, optimizerPrefix) {
				return fmt.Errorf("it holds the state of %s, not %s; a nil optimizer loads only the weights", kind, o.kind)
			}
		}
		return errors.New("it holds no optimizer's state; a nil optimizer loads only the weights")
	}
	maps.Copy(targets, o.counters())
	for i, w := range weights {
		for j, name := range o.slotNamesOf(w) {
			key := o.slotKey(i, name)
			if c[key] == nil && o.existingSlots(w) == nil {
				continue
			}
			targets[key] = o.slotsOf(w)[j]
			if c[key] == nil { // the weight had had no step
				c[key] = tf.ZerosLike(targets[key])
			}
		}
	}
	for key := range c {
		if strings.HasPrefix(key, optimizerPrefix) && targets[key] == nil {
			return fmt.Errorf("it holds %s, which this %s has no use for", key, o.kind)
		}
	}
	return c.fits(targets)
}

func (c contents) fits(targets contents) error {
	for _, key := range slices.Sorted(maps.Keys(targets)) {
		// Averages of a model of 16-bit floats may have been saved in that precision.
		if t := c[key]; t != nil && isHalf(t) && targets[key].DType() == tf.Float32 {
			c[key] = widened(t)
		}
		if got, want := describe(c[key]), describe(targets[key]); got != want {
			return fmt.Errorf("%s is %s in the file and %s in the model", key, got, want)
		}
		if !targets[key].IsVariable() {
			return fmt.Errorf("%s is not a variable in the model", key)
		}
	}
	return nil
}

// putInputs keeps a batch without rows of each input. One of strings is kept as
// bytes under a name of its own, since not every format has strings.
func (c contents) putInputs(inputs []spec) {
	if slices.ContainsFunc(inputs, func(s spec) bool {
		return len(s.shape) == 0 || slices.Contains(s.shape[1:], -1) || s.dtype.Size() == 0 && s.dtype != tf.String
	}) {
		return
	}
	for i, input := range inputs {
		empty := tf.Zeros(append([]int{0}, input.shape[1:]...)...)
		if input.dtype == tf.String {
			c[numbered(textInputKey, i)] = empty.Cast(tf.Uint8)
		} else {
			c[numbered(inputKey, i)] = empty.Cast(input.dtype)
		}
	}
}

// inputs returns a batch of one row for each input that putInputs kept.
func (c contents) inputs() (inputs []*tf.Tensor) {
	for {
		numbers, text := c[numbered(inputKey, len(inputs))], c[numbered(textInputKey, len(inputs))]
		empty := cmp.Or(numbers, text)
		if empty == nil || empty.Rank() == 0 {
			return inputs
		}
		shape := append([]int{1}, empty.Shape()[1:]...)
		if numbers != nil {
			inputs = append(inputs, tf.Zeros(shape...).Cast(empty.DType()))
		} else {
			inputs = append(inputs, tf.Full("a", shape...))
		}
	}
}

func (c contents) putList(prefix string, tensors []*tf.Tensor) {
	for i, t := range tensors {
		c[prefix+strconv.Itoa(i)] = t
	}
}

func (c contents) list(prefix string) (tensors []*tf.Tensor) {
	for c[prefix+strconv.Itoa(len(tensors))] != nil {
		tensors = append(tensors, c[prefix+strconv.Itoa(len(tensors))])
	}
	return tensors
}

// counters returns the state of training that belongs to no weight.
func (o *Optimizer) counters() contents {
	prefix := optimizerPrefix + o.kind
	return contents{prefix + "/steps": o.steps, prefix + "/rate": o.rate, randomKey: tf.RandomState()}
}

func (o *Optimizer) slotKey(weight int, slot string) string {
	return fmt.Sprintf("%s%s/%s/%d", optimizerPrefix, o.kind, slot, weight)
}

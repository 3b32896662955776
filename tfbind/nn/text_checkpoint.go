package nn

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func lookupsIn(model Layer) (lookups []*Lookup) {
	for _, layer := range allLayers(model, true) {
		if l, ok := layer.(*Lookup); ok {
			lookups = append(lookups, l)
		}
	}
	return lookups
}

// putVocabularies keeps each as its bytes and where its strings end among them, since
// not every format has strings.
func (c contents) putVocabularies(model Layer) {
	for i, l := range lookupsIn(model) {
		joined, ends := []byte{}, []int64{}
		for _, word := range l.Vocabulary() {
			joined = append(joined, word...)
			ends = append(ends, int64(len(joined)))
		}
		c[wordsPrefix+strconv.Itoa(i)], c[wordEndsPrefix+strconv.Itoa(i)] = tf.Const(joined), tf.Const(ends)
	}
}

// withVocabularies gives the model the checkpoint's vocabularies and calls restore,
// which may have to run it. If that fails, the model gets its own back.
//
// Either side may have none: a model is often trained on ids from a pipeline, and
// served with the layer in front.
func (c contents) withVocabularies(model Layer, restore func() error) (err error) {
	lookups, stored := lookupsIn(model), len(c.list(wordsPrefix))
	if stored == 0 || len(lookups) == 0 {
		return restore()
	}
	if stored != len(lookups) {
		return fmt.Errorf("it holds %d vocabularies and the model has %d", stored, len(lookups))
	}
	earlier := mapped(lookups, (*Lookup).Vocabulary)
	err = catching(func() error {
		for i, l := range lookups {
			if err := l.load(c[wordsPrefix+strconv.Itoa(i)], c[wordEndsPrefix+strconv.Itoa(i)]); err != nil {
				return err
			}
		}
		return restore()
	})
	if err != nil {
		for i, l := range lookups {
			l.set(earlier[i])
		}
	}
	return err
}

var errVocabulary = errors.New("its vocabulary is corrupt")

func (l *Lookup) load(joined, ends *tf.Tensor) error {
	if ends == nil || ends.DType() != tf.Int64 || joined.DType() != tf.Uint8 {
		return errVocabulary
	}
	var words []string
	text, start := string(joined.Bytes()), int64(0)
	for _, end := range ends.Flat().([]int64) {
		if end < start || end > int64(len(text)) {
			return errVocabulary
		}
		words, start = append(words, text[start:end]), end
	}
	switch n := len(l.reserved); {
	case words == nil: // the layer was saved before its Adapt
		return nil
	case len(words) < n || !slices.Equal(words[:n], l.reserved):
		return fmt.Errorf("its vocabulary is that of another kind of layer than %s", l.name)
	}
	return l.SetVocabulary(words)
}

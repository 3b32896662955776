package nn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A Lookup is a layer that turns strings into int64 ids by a vocabulary. Fit one to
// data with [Lookup.Adapt] before its first use. It has no weights, but checkpoints
// and tf.SaveModel keep its vocabulary, so a saved model takes raw strings.
type Lookup struct {
	base
	reserved  []string // the start of every vocabulary; its last stands for all that it lacks
	maxTokens int
	splits    bool // texts into words
	length    int

	// table is the same one for good, so that traces see a later vocabulary.
	table *tf.Tensor

	words      sync.Mutex
	vocabulary []string
}

const unknownToken = "[UNK]"

// TextVectorization turns a batch of texts into [batch, length] ids, as Keras's layer
// does by default: it lowers ASCII letters, drops ASCII punctuation and splits at
// white space. Longer texts are cut and shorter ones padded with 0, and 1 is a word
// that the vocabulary lacks. Those two count towards maxTokens.
//
// A maxTokens of 0 is no limit, and a length of 0 that of the batch's longest text.
func TextVectorization(maxTokens, length int) *Lookup {
	const name = "TextVectorization"
	mustBe(length >= 0, name, "length", length, "at least 0")
	l := newLookup(name, maxTokens, "", unknownToken)
	l.name, l.splits, l.length = fmt.Sprintf("%s(%d, %d)", name, maxTokens, length), true, length
	return l
}

// StringLookup turns each whole string, such as a category, into an id. 0 is one
// that the vocabulary lacks, and counts towards maxTokens, which may be 0 for no limit.
func StringLookup(maxTokens int) *Lookup { return newLookup("StringLookup", maxTokens, unknownToken) }

func newLookup(name string, maxTokens int, reserved ...string) *Lookup {
	mustBe(maxTokens == 0 || maxTokens > len(reserved), name, "maxTokens", maxTokens, fmt.Sprint("0, or more than ", len(reserved)))
	l := &Lookup{base: base{name: fmt.Sprintf("%s(%d)", name, maxTokens)}, reserved: reserved, maxTokens: maxTokens}
	tf.Eagerly(func() {
		l.table = apply("AnonymousMutableHashTable", tf.Attrs{"key_dtype": tf.String, "value_dtype": tf.Int64})
	})
	return l
}

// Vocabulary returns the strings by their ids, or nil if there are none yet.
func (l *Lookup) Vocabulary() []string {
	l.words.Lock()
	defer l.words.Unlock()
	return slices.Clone(l.vocabulary)
}

// SetVocabulary gives the strings their ids in order. They may start with the
// reserved ones, as those of [Lookup.Vocabulary] and of Keras do.
func (l *Lookup) SetVocabulary(words []string) error {
	if n := len(l.reserved); len(words) >= n && slices.Equal(words[:n], l.reserved) {
		words = words[n:]
	}
	all := slices.Concat(l.reserved, words)
	seen := make(map[string]bool, len(all))
	for _, word := range all {
		if seen[word] {
			return fmt.Errorf("%s: %q is reserved, or is in the vocabulary twice", l.name, word)
		}
		seen[word] = true
	}
	switch {
	case len(words) == 0:
		return fmt.Errorf("%s: there is no word for the vocabulary", l.name)
	case l.maxTokens > 0 && len(all) > l.maxTokens:
		return fmt.Errorf("%s: the vocabulary has %d strings with the reserved ones, which is more than maxTokens", l.name, len(all))
	}
	l.set(all)
	return nil
}

func (l *Lookup) set(vocabulary []string) {
	l.words.Lock()
	defer l.words.Unlock()
	tf.Eagerly(func() { tf.Op("LookupTableImportV2", []any{l.table, vocabulary, tf.Arange(len(vocabulary))}, nil) })
	l.vocabulary = vocabulary
}

// Adapt sets the vocabulary to the most frequent strings of data, in Keras's order.
// data is a tensor or Go slice of strings, a [Dataset] whose inputs they are, or a
// tfdata.Dataset whose elements start with them.
func (l *Lookup) Adapt(data any) error {
	counts := map[string]int{}
	count := func(texts *tf.Tensor) {
		tokens := l.mustBeText(texts)
		if l.splits {
			tokens = splitWords(texts.Flatten())[1]
		}
		for _, token := range tokens.Flat().([]string) {
			counts[token]++
		}
	}
	err := catching(func() error { return eachInput(l.name, data, count) })
	if err != nil {
		return fmt.Errorf("Adapt: %w", err)
	}
	for _, token := range l.reserved {
		delete(counts, token)
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(b, a)) })
	if l.maxTokens > 0 {
		words = words[:min(len(words), l.maxTokens-len(l.reserved))]
	}
	return l.SetVocabulary(words)
}

func (l *Lookup) mustBeText(x *tf.Tensor) *tf.Tensor {
	if x == nil || x.DType() != tf.String {
		panic(misuse(l.name, "want strings", x))
	}
	return x
}

// splitWords returns the words of a vector of texts: their [row, column] places, the
// words, and the shape that holds them all.
func splitWords(texts *tf.Tensor) []*tf.Tensor {
	plain := apply("StaticRegexReplace", tf.Attrs{"pattern": "[[:punct:]]", "rewrite": ""}, apply("StringLower", nil, texts))
	return tf.Op("StringSplitV2", []any{plain, ""}, nil)
}

// Forward returns the ids of x. [TextVectorization] takes [batch], [batch, 1] or one
// text as a scalar, and [StringLookup] any shape.
func (l *Lookup) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	l.mustBeText(x)
	l.words.Lock()
	isSet := l.vocabulary != nil
	l.words.Unlock()
	if !isSet {
		panic(misuse(l.name, "it has no vocabulary yet; call Adapt or SetVocabulary"))
	}
	find := func(tokens *tf.Tensor) *tf.Tensor {
		ids := apply("LookupTableFindV2", nil, l.table, tokens, tf.Const(len(l.reserved)-1))
		return apply("Reshape", nil, ids, apply("Shape", nil, tokens)) // which a trace does not infer
	}
	if !l.splits {
		return find(x)
	}
	rank := x.Rank()
	if rank < 0 || rank > 2 || rank == 2 && lastDim(x) != 1 {
		panic(misuse(l.name, "want [batch] or [batch, 1] texts", x))
	}
	texts := x.Flatten()
	words := splitWords(texts)
	places, tokens, width := words[0], words[1], words[2].Slice("1:")
	if l.length > 0 {
		fits := places.Slice(":, 1").Less(l.length)
		places, tokens, width = places.Mask(fits), tokens.Mask(fits), tf.Const([]int{l.length})
	}
	shape := tf.Concat(0, apply("Shape", tf.Attrs{"out_type": tf.Int64}, texts), width)
	ids := apply("ScatterNd", nil, places, find(tokens), shape)
	if rank == 0 {
		return ids.Squeeze(0)
	}
	return ids
}

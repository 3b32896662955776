package tfdata

import (
	"slices"
	"strings"
)

// An Option changes a source or a step. Each says which it is for.
type Option struct {
	name  string
	apply func(*settings)
}

type settings struct {
	dropRemainder bool
	padding       []any
	inOrder       bool
	channels      int
	from, to      float64
}

// DropRemainder has Batch and PaddedBatch leave out a last batch that is smaller, so
// that all batches have one known size.
func DropRemainder() Option {
	return Option{"DropRemainder", func(s *settings) { s.dropRemainder = true }}
}

// PadWith gives PaddedBatch a value to pad with for each tensor of an element.
func PadWith(values ...any) Option {
	return Option{"PadWith", func(s *settings) { s.padding = append([]any{}, values...) }}
}

// InOrder keeps ImageFolder from shuffling: its images come by class and then by name.
func InOrder() Option { return Option{"InOrder", func(s *settings) { s.inOrder = true }} }

// Channels has ImageFolder give grey (1) or RGBA (4) images, in place of RGB (3).
func Channels(n int) Option { return Option{"Channels", func(s *settings) { s.channels = n }} }

// Subset has ImageFolder take a part of each class's files, in the order of their
// names: Subset(0, 0.8) to train on, say, and Subset(0.8, 1) to validate with.
func Subset(from, to float64) Option {
	if !(0 <= from && from < to && to <= 1) {
		panic(misuse("Subset", "got %v and %v, want two rising fractions from 0 to 1", from, to))
	}
	return Option{"Subset", func(s *settings) { s.from, s.to = from, to }}
}

func settingsOf(op string, options []Option, allowed ...string) settings {
	s := settings{channels: 3, to: 1}
	for _, o := range options {
		if !slices.Contains(allowed, o.name) {
			panic(misuse(op, "got the option %q, want %s", o.name, strings.Join(allowed, " or ")))
		}
		o.apply(&s)
	}
	return s
}

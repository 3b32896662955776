package ipynb

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/replace"
)

// Write saves the notebook at path, in the format that its name tells. A reader
// sees the old file or the new one, never a part, and a failure leaves the old one.
func (nb *Notebook) Write(path string) error {
	marshal := nb.Marshal
	if IsMarkdown(path) {
		marshal = nb.MarshalMarkdown
	}
	data, err := marshal()
	if err == nil {
		err = replace.Bytes(path, data)
	}
	if err != nil {
		// The path in a PathError may be the temporary file's.
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// Marshal returns the content of the notebook's file. Where the format needs
// cell ids, cells that lack a valid one of their own are given one.
func (nb *Notebook) Marshal() ([]byte, error) {
	minor := nb.minor
	if slices.ContainsFunc(nb.Cells, func(c *Cell) bool { return c.ID != "" }) {
		minor = max(minor, firstMinorWithIDs)
	}
	if minor >= firstMinorWithIDs {
		nb.assignIDs()
	}
	cells := make([]any, len(nb.Cells))
	for i, cell := range nb.Cells {
		cells[i] = cell.fields()
	}
	var e encoder
	e.value(with(nb.rest, map[string]any{"nbformat": 4, "nbformat_minor": minor, "metadata": nb.Metadata, "cells": cells}), 0)
	return append(e.out, '\n'), e.err
}

var validID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// assignIDs derives new ids from the content, so that writing is repeatable.
func (nb *Notebook) assignIDs() {
	owners := map[string]*Cell{}
	for _, cell := range slices.Backward(nb.Cells) {
		owners[cell.ID] = cell
	}
	for i, cell := range nb.Cells {
		for attempt := 0; owners[cell.ID] != cell || !validID.MatchString(cell.ID); attempt++ {
			sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", i, attempt, cell.Source))
			cell.ID = fmt.Sprintf("%x", sum[:4])
			if owners[cell.ID] == nil {
				owners[cell.ID] = cell
			}
		}
	}
}

func (c *Cell) fields() map[string]any {
	fields := with(c.rest, map[string]any{"cell_type": c.Type, "metadata": c.Metadata})
	if c.ID != "" {
		fields["id"] = c.ID
	}
	if hasSource(c.Type) {
		fields["source"] = splitLines(c.Source)
	}
	if c.Type == Code {
		outputs := make([]any, len(c.Outputs))
		for i, output := range c.Outputs {
			outputs[i] = output.fields()
		}
		fields["outputs"], fields["execution_count"] = outputs, countOrNull(c.ExecutionCount)
	}
	return fields
}

func (o Output) fields() map[string]any {
	fields := with(o.rest, map[string]any{"output_type": o.Type})
	switch o.Type {
	case Stream:
		fields["name"], fields["text"] = o.Name, splitLines(o.Text)
	case DisplayData, ExecuteResult:
		data := maps.Clone(o.Data)
		for mime, value := range data {
			if text, ok := value.(string); ok && isSplit(mime) {
				data[mime] = splitLines(text)
			}
		}
		fields["data"], fields["metadata"] = data, o.Metadata
		if o.Type == ExecuteResult {
			fields["execution_count"] = countOrNull(o.ExecutionCount)
		}
	case Error:
		traceback := make([]any, len(o.Traceback))
		for i, line := range o.Traceback {
			traceback[i] = line
		}
		fields["ename"], fields["evalue"], fields["traceback"] = o.ErrorName, o.ErrorValue, traceback
	}
	return fields
}

// isSplit reports whether Jupyter stores this type as a list of lines.
func isSplit(mime string) bool {
	return strings.HasPrefix(mime, "text/") || mime == "image/svg+xml" || mime == "application/javascript"
}

func with(unknown, known map[string]any) map[string]any {
	maps.Copy(known, unknown)
	return known
}

func countOrNull(n int) any {
	if n == 0 {
		return nil
	}
	return n
}

// splitLines ends lines where Python's str.splitlines does, and keeps the ends.
func splitLines(text string) []any {
	var lines []any
	start := 0
	for i, r := range text {
		switch r {
		case '\r':
			if strings.HasPrefix(text[i+1:], "\n") {
				continue
			}
		case '\n', '\v', '\f', '\x1c', '\x1d', '\x1e', '\u0085', '\u2028', '\u2029':
		default:
			continue
		}
		end := i + len(string(r))
		lines, start = append(lines, text[start:end]), end
	}
	if start < len(text) {
		lines = append(lines, text[start:])
	}
	return lines
}

// Package compare decides whether a cell's outputs match those recorded for it,
// and says how they differ if not.
//
// It may import kernel/ipynb, display/record and display/widget.
package compare

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

// A Difference is one way in which a cell's outputs differ from the recorded ones.
type Difference struct {
	Text     string
	Pictures []Pictures // of the output that differs
}

// Outputs returns each way in which got differs from recorded.
func (r Rules) Outputs(recorded, got []ipynb.Output) (differences []Difference) {
	if r.Exact {
		r.Tolerance, r.PixelTolerance = record.Tolerance{}, 0
	}
	if ipynb.IsTranscript(recorded) {
		if text := r.text(ipynb.Transcript(recorded), ipynb.Transcript(got)); text != "" {
			return []Difference{{Text: "output differs: " + text}}
		}
		return nil
	}
	add := func(text string, recorded, got ipynb.Output) {
		differences = append(differences, Difference{text, pictures(recorded, got)})
	}
	recorded, got = r.canonical(recorded), r.canonical(got)
	for len(recorded) > 0 || len(got) > 0 {
		switch {
		case len(recorded) > 0 && len(got) > 0 && label(recorded[0]) == label(got[0]):
			if text := r.output(recorded[0], got[0]); text != "" {
				add(label(got[0])+" differs: "+text, recorded[0], got[0])
			}
			recorded, got = recorded[1:], got[1:]
		case len(recorded) > len(got):
			add("recorded "+label(recorded[0])+" is missing:\n"+excerpt("-", recorded[0].PlainText()), recorded[0], ipynb.Output{})
			recorded = recorded[1:]
		default:
			add("new "+label(got[0])+" was never recorded:\n"+excerpt("+", got[0].PlainText()), ipynb.Output{}, got[0])
			got = got[1:]
		}
	}
	return differences
}

// canonical drops what is not compared, and joins the text between two other
// outputs into one stdout and one stderr: how it was cut up is chance.
func (r Rules) canonical(outputs []ipynb.Output) []ipynb.Output {
	var kept []ipynb.Output
	streams := map[string][]string{}
	flush := func() {
		for _, name := range slices.Backward(slices.Sorted(maps.Keys(streams))) {
			if text := r.clean(strings.Join(streams[name], "")); text != "" {
				kept = append(kept, ipynb.Output{Type: ipynb.Stream, Name: name, Text: text})
			}
		}
		clear(streams)
	}
	for _, output := range outputs {
		switch {
		case output.Type == ipynb.Stream:
			streams[output.Name] = append(streams[output.Name], output.Text)
		case record.IsCompared(output.Metadata):
			flush()
			output.Data = maps.Clone(output.Data)
			delete(output.Data, widget.ViewMIME) // it names an object of the kernel that Jupyter ran
			kept = append(kept, output)
		}
	}
	flush()
	return kept
}

func label(output ipynb.Output) string {
	switch output.Type {
	case ipynb.Stream:
		return output.Name
	case ipynb.ExecuteResult:
		return "result"
	case ipynb.DisplayData:
		return "display"
	}
	return output.Type
}

func mimeTypes(data map[string]any) string {
	return strings.Join(slices.Sorted(maps.Keys(data)), ", ")
}

// output compares two outputs with one label, and returns "" if they match.
func (r Rules) output(recorded, got ipynb.Output) string {
	switch got.Type {
	case ipynb.Stream:
		return r.cleanText(recorded.Text, got.Text)
	case ipynb.Error:
		return r.text(recorded.PlainText(), got.PlainText())
	}
	r.redrawn = !r.Exact && record.IsRedrawn(recorded.Metadata, got.Metadata)
	if r.redrawn && mimeTypes(recorded.Data) == "text/plain" { // one line, which now heads a fuller view
		heading, _, _ := strings.Cut(got.PlainText(), "\n")
		return r.text(recorded.PlainText(), heading)
	}
	if r.redrawn && recorded.Data["text/html"] == nil { // a picture, which now has a caption
		delete(got.Data, "text/html")
	}
	if want, have := mimeTypes(recorded.Data), mimeTypes(got.Data); want != have {
		return fmt.Sprintf("got %s; recorded %s\n%s", have, want, lineDiff(recorded.PlainText(), got.PlainText()))
	}
	_, isTensor := got.Data[record.MIME]
	if isTensor && !r.Exact {
		r.strayPixels = strayChartPixels
	}
	for _, mime := range inOrderOfClarity(got.Data) {
		if isTensor && strings.HasPrefix(mime, "text/") {
			continue // rounded and abridged views of the record
		}
		if isTensor && r.redrawn && strings.HasPrefix(mime, "image/") {
			continue // the record holds all that the picture is drawn from
		}
		difference := r.value(mime, recorded.Data[mime], got.Data[mime])
		switch {
		case difference == "":
		case mime == record.MIME:
			return difference + "\n" + lineDiff(recorded.PlainText(), got.PlainText())
		case mime == "text/plain":
			return difference
		default:
			return mime + ": " + difference
		}
	}
	return ""
}

// inOrderOfClarity starts with the types whose differences are easiest to read.
func inOrderOfClarity(data map[string]any) []string {
	rank := func(mime string) int { return slices.Index([]string{"image/png", "text/plain", record.MIME}, mime) }
	mimes := slices.Sorted(maps.Keys(data))
	slices.SortStableFunc(mimes, func(a, b string) int { return rank(b) - rank(a) })
	return mimes
}

func (r Rules) value(mime string, recorded, got any) string {
	if ipynb.IsJSON(mime) {
		// Both were decoded from JSON, so both can be encoded.
		want, _ := json.MarshalIndent(respelt(recorded), "", " ")
		have, _ := json.MarshalIndent(respelt(got), "", " ")
		if mime != record.MIME {
			return r.text(string(want), string(have))
		}
		sameText := func(want, have string) bool { return r.text(want, have) == "" }
		if err := record.CompareFunc(want, have, r.Tolerance, sameText); err != nil {
			return err.Error()
		}
		return ""
	}
	want, have := fmt.Sprint(recorded), fmt.Sprint(got)
	switch {
	case want == have:
		return ""
	case mime == "image/png" || mime == "image/jpeg" || mime == "image/gif":
		return r.image(want, have)
	case mime == "image/svg+xml" || mime == "text/html":
		return r.markup(want, have)
	case strings.HasPrefix(mime, "text/") || mime == "application/javascript":
		return r.text(want, have)
	case strings.Join(strings.Fields(want), "") == have: // Jupyter may wrap base64
		return ""
	}
	return "the bytes are not the same"
}

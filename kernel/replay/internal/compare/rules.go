package compare

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/record"
)

// Rules say which differences do not count.
type Rules struct {
	Tolerance record.Tolerance
	// PixelTolerance is how far a channel of a pixel may move, in levels of 255.
	PixelTolerance int
	Sanitizers     []Sanitizer
	// Exact sets the tolerances aside, and has readings of a clock compared too.
	Exact bool

	strayPixels float64 // the share of pixels that may go beyond PixelTolerance
	redrawn     bool    // the recorded picture is from before some of what is drawn now
}

// A Sanitizer rewrites text, both recorded and new, before it is compared.
type Sanitizer struct {
	Pattern     *regexp.Regexp
	Replacement string
}

// Ignoring returns a sanitizer that hides whatever pattern matches.
func Ignoring(pattern *regexp.Regexp) Sanitizer { return Sanitizer{pattern, "…"} }

// ReadSanitizers reads a file in nbval's format: lines "regex: PATTERN", each
// followed by "replace: TEXT", among section headings and comments.
func ReadSanitizers(path string) ([]Sanitizer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var sanitizers []Sanitizer
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\uFEFF"), "\n") {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case line == "" || strings.ContainsAny(line[:1], "[#;"):
		case key == "regex":
			pattern, err := regexp.Compile(value)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
			sanitizers = append(sanitizers, Ignoring(pattern))
		case key == "replace" && len(sanitizers) > 0:
			value = strings.ReplaceAll(value, "$", "$$")
			sanitizers[len(sanitizers)-1].Replacement = pythonGroup.ReplaceAllString(value, "$${$1}")
		default:
			return nil, fmt.Errorf(`%s:%d: got %q, want "regex: PATTERN" and then "replace: TEXT"`, path, i+1, line)
		}
	}
	return sanitizers, nil
}

// pythonGroup matches how Python names a group in a replacement.
var pythonGroup = regexp.MustCompile(`\\(\d)`)

// With returns the rules as the "tfrepl" entry in the metadata of a notebook or
// a cell changes them.
func (r Rules) With(metadata map[string]any) (Rules, error) {
	if metadata["tfrepl"] == nil {
		return r, nil
	}
	settings := struct {
		RTol     *float64 `json:"rtol"`
		ATol     *float64 `json:"atol"`
		PixelTol *int     `json:"pixel_tol"`
		Sanitize []string `json:"sanitize"`
		Exact    *bool    `json:"exact"`
	}{Exact: &r.Exact, RTol: &r.Tolerance.Rel, ATol: &r.Tolerance.Abs, PixelTol: &r.PixelTolerance}
	data, _ := json.Marshal(metadata["tfrepl"]) // it was decoded from JSON
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&settings); err != nil {
		return r, fmt.Errorf(`the "tfrepl" metadata takes the numbers rtol, atol and pixel_tol, the list sanitize and the bool exact: %w`, err)
	}
	for _, expression := range settings.Sanitize {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return r, fmt.Errorf(`sanitize, in the "tfrepl" metadata: %w`, err)
		}
		r.Sanitizers = append(slices.Clip(r.Sanitizers), Ignoring(pattern))
	}
	return r, r.Check()
}

// Check returns an error if a tolerance makes no sense.
func (r Rules) Check() error {
	if r.Tolerance.Rel >= 0 && r.Tolerance.Abs >= 0 && r.PixelTolerance >= 0 {
		return nil
	}
	return fmt.Errorf("a tolerance must be zero or more: got rtol %v, atol %v and pixel tolerance %d", r.Tolerance.Rel, r.Tolerance.Abs, r.PixelTolerance)
}

package compare

import (
	"encoding/json"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/display/record"
)

const (
	numberSyntax   = `(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?`
	durationSyntax = `(?:\d+h)?(?:\d+m)?\d+(?:\.\d+)?(?:ns|µs|ms|s)`
)

var (
	// word matches a time of day, or else letters and digits with all that joins
	// the parts of a version, an address, a date, a path or an id.
	word = regexp.MustCompile(`[-+]?(?:\d\d:\d\d:\d\d[.,]?\d*|[\pL\pN_#]+(?:[-+./@~][\pL\pN_]+)*)`)
	// standsAlone matches a whole word, and captures its quantities: a duration, a
	// number, or the two parts of a complex one.
	standsAlone = regexp.MustCompile(`^(?:(` + durationSyntax + `)|([-+]?` + numberSyntax + `)(?:([-+]` + numberSyntax + `)i)?)$`)
	duration    = regexp.MustCompile("^" + durationSyntax + "$")
	// measured matches a duration with more digits than anyone types: a clock's.
	measured = regexp.MustCompile(`\.\d{4,}m?s$|\.\d\d+µs$`)
	// Nanoseconds have no such digits. They are also what a duration is whose unit was forgotten.
	nanoseconds = regexp.MustCompile(`^\d\d+ns$`)
	brief       = regexp.MustCompile(`[nµ]s$`)

	// In geometry, a number runs into the letters around it, as in M10.5 or 2.5px.
	geometry = regexp.MustCompile(`\s(?:d|style|transform|points)="[^"<>]*"`)
	fraction = regexp.MustCompile(`-?\d+\.\d+(?:e[-+]?\d+)?`)
)

// quantities cuts a line into the numbers and durations that stand alone, and
// the text around them, of which there is one piece more.
func quantities(line string) (numbers, between []string) {
	end := 0
	for _, at := range word.FindAllStringIndex(line, -1) {
		parts := standsAlone.FindStringSubmatchIndex(line[at[0]:at[1]])
		if strings.HasSuffix(line[:at[0]], ".") && !strings.HasSuffix(line[:at[0]], "..") {
			continue // the digits are a fraction, or the end of something longer
		}
		for i := 2; i < len(parts); i += 2 {
			if parts[i] >= 0 {
				between = append(between, line[end:at[0]+parts[i]])
				end = at[0] + parts[i+1]
				numbers = append(numbers, line[at[0]+parts[i]:end])
			}
		}
	}
	return numbers, append(between, line[end:])
}

// setGeometryApart lets the coordinates in markup stand alone.
func setGeometryApart(markup string) string {
	return geometry.ReplaceAllStringFunc(markup, func(attribute string) string { return fraction.ReplaceAllString(attribute, " $0 ") })
}

// sameQuantity treats numbers as records treat a tensor's elements: integers
// have no rounding error, so only the absolute tolerance applies to them. Nor is
// it rounding that spells one value in two ways, as 1.10 and 1.1, except for -0.
func sameQuantity(recorded, got string, tolerance record.Tolerance) bool {
	if recorded == got {
		return true
	}
	if duration.MatchString(recorded) && duration.MatchString(got) {
		return isReading(recorded, got) || isReading(got, recorded)
	}
	a, errA := strconv.ParseFloat(recorded, 64)
	b, errB := strconv.ParseFloat(got, 64)
	if errA != nil || errB != nil {
		return false
	}
	difference, limit := a-b, tolerance.Abs+tolerance.Rel*math.Abs(a)
	wholeA, isWholeA := new(big.Int).SetString(recorded, 10)
	wholeB, isWholeB := new(big.Int).SetString(got, 10)
	if isWholeA && isWholeB {
		difference, _ = wholeA.Sub(wholeA, wholeB).Float64()
		limit = tolerance.Abs
	}
	if difference == 0 {
		return math.Signbit(a) != math.Signbit(b) && recorded[strings.IndexByte(recorded, '0'):] == got[strings.IndexByte(got, '0'):]
	}
	return math.Abs(difference) <= limit
}

// isReading reports whether a duration may be a clock's, and the other one a second reading.
func isReading(duration, other string) bool {
	return measured.MatchString(duration) || nanoseconds.MatchString(duration) && brief.MatchString(other)
}

// respelt writes each number of a JSON value in one way, since every program that
// saves a notebook has its own.
func respelt(value any) any {
	switch value := value.(type) {
	case json.Number:
		if f, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			return f
		}
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = respelt(item)
		}
		return list
	case map[string]any:
		fields := map[string]any{}
		for key, item := range value {
			fields[key] = respelt(item)
		}
		return fields
	}
	return value
}

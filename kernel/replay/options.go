package replay

import (
	"errors"
	"regexp"
	"time"

	"github.com/tfrepl/tfrepl/kernel/replay/internal/compare"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/suite"
)

// What holds without options. The tolerances allow for float32 arithmetic done
// in another order, as another CPU does it.
const (
	DefaultRTol           = 1e-4
	DefaultATol           = 1e-6
	DefaultPixelTolerance = 4
	DefaultTimeout        = 10 * time.Minute
)

// An Option changes how [Test] and [Suite.Test] replay notebooks.
type Option struct{ apply func(*settings) }

type settings struct {
	suite.Options
	err error
}

func settingsOf(options []Option) (suite.Options, error) {
	s := settings{Options: suite.Options{Parameters: map[string]string{}}}
	defaults := []Option{Tolerance(DefaultRTol, DefaultATol), PixelTolerance(DefaultPixelTolerance), Timeout(DefaultTimeout)}
	for _, option := range append(defaults, options...) {
		option.apply(&s)
	}
	if s.Update && len(s.Parameters) > 0 {
		return s.Options, errors.New("a notebook is recorded with its own parameters, so an update takes none")
	}
	return s.Options, errors.Join(s.err, s.Rules.Check())
}

// Tolerance lets a number differ from the recorded one by atol + rtol·|recorded|.
func Tolerance(rtol, atol float64) Option {
	return Option{func(s *settings) { s.Rules.Tolerance.Rel, s.Rules.Tolerance.Abs = rtol, atol }}
}

// Exact, if on, allows no difference in a number, a pixel or a printed time,
// whatever the tolerances are.
func Exact(on bool) Option {
	return Option{func(s *settings) { s.Rules.Exact = on }}
}

// Lax, if on, compares only the outputs of cells tagged nbval-check-output. The
// others must still succeed.
func Lax(on bool) Option {
	return Option{func(s *settings) { s.Lax = on }}
}

// PixelTolerance lets each channel of each pixel differ from the recorded one
// by so many levels of 255.
func PixelTolerance(levels int) Option {
	return Option{func(s *settings) { s.Rules.PixelTolerance = levels }}
}

// Sanitize leaves the text that pattern matches out of the comparison.
func Sanitize(pattern *regexp.Regexp) Option {
	return Option{func(s *settings) { s.Rules.Sanitizers = append(s.Rules.Sanitizers, compare.Ignoring(pattern)) }}
}

// SanitizeWith rewrites text before it is compared, as the "regex:" and
// "replace:" lines of a file in nbval's format say.
func SanitizeWith(path string) Option {
	return Option{func(s *settings) {
		sanitizers, err := compare.ReadSanitizers(path)
		s.Rules.Sanitizers, s.err = append(s.Rules.Sanitizers, sanitizers...), errors.Join(s.err, err)
	}}
}

// Timeout fails a cell that runs longer than d. Zero means no limit.
func Timeout(d time.Duration) Option {
	return Option{func(s *settings) { s.Timeout = d }}
}

// Parameter overrides a name that the cell tagged "parameters" declares. The
// value is parsed as that name's type.
func Parameter(name, value string) Option {
	return Option{func(s *settings) { s.Parameters[name] = value }}
}

// Update, if on, records outputs that differ instead of failing. It suits a
// flag of the test's own.
func Update(on bool) Option {
	return Option{func(s *settings) { s.Update = on }}
}

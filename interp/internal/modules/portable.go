package modules

import (
	"fmt"
	"regexp"

	"github.com/tfrepl/tfrepl/interp/plugins"
)

// On amd64, a plugin's code needs the register R15 to reach globals, so the assembler
// refuses some code that is fine in a program. Such a package nearly always has plain Go
// too, behind a build tag. But a tag holds for a whole build, and would change packages that
// the process has already. So the package is built from a copy in which the tag always holds.

var (
	// The assembler tells that in words alone.
	refusedAssembly = regexp.MustCompile(`(?m)^# (\S+)\n(?:[^#].*\n)*?.*when dynamic linking`)
	buildConstraint = regexp.MustCompile(`(?m)^//(go:build| \+build) .*`)
	noAssemblyTag   = regexp.MustCompile(`\b(noasm|purego|appengine)\b`)
)

// withoutAssemblyTags returns a source file as if a tag that turns assembly off were set.
func withoutAssemblyTags(text string) string {
	return buildConstraint.ReplaceAllStringFunc(text, func(line string) string { return noAssemblyTag.ReplaceAllString(line, "gc") })
}

// portableKey names an empty entry of the cache, which spares later runs the build that fails.
func (p *pkg) portableKey() string { return plugins.Key("portable", p.identity) }

// avoidRefusedAssembly returns errBuildAgain if a build has failed on assembly that the
// next one will leave out, and otherwise the failure.
func (b *build) avoidRefusedAssembly(failure error) error {
	result := failure
	for _, refusal := range refusedAssembly.FindAllStringSubmatch(failure.Error(), -1) {
		for _, p := range b.packages {
			switch {
			case p.path != refusal[1] || p.identity == "":
			case p.isPortable:
				return fmt.Errorf("%w\nThat assembly cannot be loaded into a running program, and the package has no plain Go for it under the tag purego or noasm", failure)
			default:
				if _, err := plugins.Fill(p.portableKey(), func(_, _ string) error { return nil }); err != nil {
					return err
				}
				result = errBuildAgain
			}
		}
	}
	return result
}

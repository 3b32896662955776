package export

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/tfrepl/tfrepl/interp/internal/modules"
)

func readModule(dir string) (*modfile.File, error) {
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(name, text, nil)
}

// addRequirements has the new module in dir require what the cells were built from.
func addRequirements(dir string, program []byte, used []modules.Module) (notes []string, err error) {
	file, err := readModule(dir)
	if err != nil {
		return nil, err
	}
	for _, m := range used {
		_, major, _ := gomodule.SplitPathVersion(m.Path)
		err = errors.Join(err, file.AddRequire(m.Path, cmp.Or(m.Version, cmp.Or(gomodule.PathMajorPrefix(major), "v0")+".0.0")))
		switch {
		case m.Replace != nil && m.Replace.Version != "":
			err = errors.Join(err, file.AddReplace(m.Path, "", m.Replace.Path, m.Replace.Version))
		case m.Replace != nil || m.Main:
			err = errors.Join(err, file.AddReplace(m.Path, "", m.Dir, ""))
		}
		if m.Main && regexp.MustCompile(`"`+regexp.QuoteMeta(m.Path)+`(/\S+)?/internal[/"]`).Match(program) {
			notes = append(notes, fmt.Sprintf("the program imports an internal package of %s, so it builds only in a folder under %s; export it there", m.Path, m.Dir))
		}
	}
	if err != nil {
		return nil, err
	}
	file.Cleanup()
	return append(notes, tidyNote), os.WriteFile(filepath.Join(dir, "go.mod"), modfile.Format(file.Syntax), 0o666)
}

// missingRequirements returns a note on what the user's module in dir does not
// require, since its go.mod is not ours to edit.
func missingRequirements(dir string, used []modules.Module) []string {
	file, err := readModule(dir)
	if err != nil {
		return []string{err.Error()}
	}
	var missing []string
	for _, m := range used {
		isRequired := slices.ContainsFunc(file.Require, func(r *modfile.Require) bool {
			return r.Mod.Path == m.Path && semver.Compare(r.Mod.Version, m.Version) >= 0
		})
		if !isRequired && m.Version != "" && m.Replace == nil {
			missing = append(missing, m.Path+"@"+m.Version)
		}
	}
	if missing == nil {
		return nil
	}
	return []string{fmt.Sprintf("in %s, run: go get %s", dir, strings.Join(missing, " "))}
}

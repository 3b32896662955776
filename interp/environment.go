package interp

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// destination returns the folder that %cd's argument names, given the one before the present.
func destination(args, previous string) (string, error) {
	switch args {
	case "", "~":
		return os.UserHomeDir()
	case "-":
		return previous, nil
	}
	return loadPath(args), nil
}

func changeFolder(e *execution, args string) error {
	folder, err := destination(args, os.Getenv("OLDPWD"))
	before, _ := os.Getwd() // which may have been removed
	if err == nil {
		err = os.Chdir(folder)
	}
	if err != nil {
		return fmt.Errorf("%%cd: %w", err)
	}
	now, err := os.Getwd()
	e.showUncompared(now)
	return errors.Join(err, os.Setenv("OLDPWD", before), os.Setenv("PWD", now))
}

func printFolder(*execution, string) error { return say(os.Getwd()) }

// secretName matches the variables that should not end up in a saved notebook.
var secretName = regexp.MustCompile(`(?i)key|token|secret|passw`)

func environment(_ *execution, args string) error {
	if args == "" {
		list := slices.Sorted(slices.Values(os.Environ()))
		for i, entry := range list {
			if name, _, _ := strings.Cut(entry, "="); secretName.MatchString(name) {
				list[i] = name + "=<hidden>"
			}
		}
		return say(strings.Join(list, "\n"), nil)
	}
	name, value, sets := source.Setting(args)
	if !sets {
		value, isSet := os.LookupEnv(args)
		if !isSet {
			return fmt.Errorf("%%env: %s is not set", args)
		}
		return say(value, nil)
	}
	if err := os.Setenv(name, value); err != nil {
		return fmt.Errorf("%%env: %q cannot be the name of a variable", name)
	}
	return nil
}

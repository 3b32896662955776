package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tfrepl/tfrepl/cmd/tfrepl/internal/ship"
	"github.com/tfrepl/tfrepl/tfbind/install"
)

func init() {
	commands["setup"] = command{
		usage:   []string{"setup [--into DIR]"},
		summary: "fetch libtensorflow, unless one is installed that works",
		help: `
Looks for libtensorflow in TFREPL_LIBTENSORFLOW, beside the program, in the
user's cache folder, the active conda environment and the system's loader path,
runs an op with it, and prints where it is.

If it is nowhere, or is damaged or too old, fetches one into the cache folder:
from conda-forge if micromamba, mamba or conda is on PATH, and otherwise, or if
that fails, as TensorFlow's own archive, checked against its SHA-256.
TFREPL_OFFLINE=1 forbids fetching. A library that TFREPL_LIBTENSORFLOW names is
never replaced.

The other commands fetch a missing library by themselves. Compiled programs that
import tf don't: --into writes what such a program needs beside it, with the
licences, in the folders lib, system and licenses.`,
		flags: func(flags *flag.FlagSet) func([]string) error {
			into := flags.String("into", "", "also write the libraries that a compiled program needs into this `folder`")
			return withoutArguments(func() error {
				if err := setup(); err != nil || *into == "" {
					return err
				}
				return shipInto(*into)
			})(flags)
		},
	}
}

func setup() error {
	// No library could pass its trial, and a good one would be replaced.
	if err := verifyGo(); err != nil {
		return err
	}
	ctx, stop := untilSignal()
	defer stop()
	library, err := install.Find()
	if err == nil {
		_, err = probe(ctx, probeOp)
		if err != nil && ctx.Err() == nil && library.Origin != install.FromVariable && library.Origin != install.FromProgram {
			fmt.Fprintf(os.Stderr, "%s, from %s, does not work\n", library.Path, library.Origin)
			library, err = fetchAndTry(ctx, install.Fetch)
		}
	} else {
		library, err = fetchAndTry(ctx, install.Ensure)
	}
	if err == nil {
		fmt.Printf("libtensorflow is %s, from %s\n", library.Path, library.Origin)
	}
	return err
}

func shipInto(dir string) error {
	ctx, stop := untilSignal()
	defer stop()
	library, err := install.Find()
	if err != nil {
		return err
	}
	unlicensed, err := ship.Write(ctx, library.Path, dir)
	if err != nil {
		return err
	}
	if err := os.Setenv(string(install.FromVariable), ship.Library(dir)); err != nil {
		return err
	}
	if _, err := probe(ctx, probeOp); err != nil {
		return fmt.Errorf("the copy in %s does not work: %w", dir, err)
	}
	fmt.Printf("Wrote %s; a program in %s finds it there\n", ship.Library(dir), dir)
	if len(unlicensed) > 0 {
		fmt.Printf("This machine has no licence text for %s; licenses/README names what is known\n", strings.Join(unlicensed, ", "))
	}
	return nil
}

func fetchAndTry(ctx context.Context, fetch func(context.Context, io.Writer) (install.Library, error)) (install.Library, error) {
	library, err := fetch(ctx, os.Stderr)
	if err != nil {
		return library, err
	}
	if _, err := probe(ctx, probeOp); err != nil {
		return library, fmt.Errorf("the library that was just fetched does not work here, so set %s to one that does\n%w", install.FromVariable, err)
	}
	return library, nil
}

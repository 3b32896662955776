package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/tfrepl/tfrepl/tfbind/install"
)

func init() {
	commands["setup"] = command{
		usage:   []string{"setup"},
		summary: "fetch libtensorflow, unless one is installed that works",
		help: `
Looks for libtensorflow in TFREPL_LIBTENSORFLOW, the user's cache folder, the
active conda environment and the system's loader path, runs an op with it, and
prints where it is.

If it is nowhere, or is damaged or too old, fetches one into the cache folder:
from conda-forge if micromamba, mamba or conda is on PATH, and otherwise, or if
that fails, as TensorFlow's own archive, checked against its SHA-256.
TFREPL_OFFLINE=1 forbids fetching. A library that TFREPL_LIBTENSORFLOW names is
never replaced.

The other commands fetch a missing library by themselves. Compiled programs that
import tf don't.`,
		flags: withoutArguments(setup),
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
		if err != nil && ctx.Err() == nil && library.Origin != install.FromVariable {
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

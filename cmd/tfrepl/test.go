package main

import (
	"flag"
	"os"
	"regexp"
	"runtime"

	"github.com/tfrepl/tfrepl/kernel/replay"
)

func init() {
	commands["test"] = command{
		usage:   []string{"test [--update] [--exact] [--lax] [--run REGEXP] [--junit FILE] [--html FILE] [--timeout 30s] PATH..."},
		summary: "replay notebooks and compare their outputs with the recorded ones",
		help: `
Runs each notebook, and each one in or below a folder, in a fresh engine and in
its own folder. A notebook fails if an output differs from the recorded one or
was never recorded, or if a cell fails, times out or crashes the engine.

In a Markdown file each go fence is a cell, and an output fence straight after it
is its recording. A folder's Markdown files count only if their front matter
names the tfrepl kernel.

Tensors and numbers in text may differ by atol + rtol * |recorded|, and images
by a few levels a pixel. Timings and progress are not compared.

Cells tagged skip-execution or nbval-skip are not run. The output of those
tagged nbval-ignore-output is not compared. Those tagged raises-exception or
nbval-raises-exception must fail as they were recorded to.

The exit status is 0 if all passed, 1 if one failed or none was found, and 2 for
bad usage or an unreadable file.`,
		flags: testFlags,
	}
}

func testFlags(flags *flag.FlagSet) func([]string) error {
	var options []replay.Option
	suite := replay.Suite{Report: os.Stdout}
	parameters := parameterFlag(flags)
	update := flags.Bool("update", false, "record the outputs that differ, instead of failing")
	exact := flags.Bool("exact", false, "allow no difference in a number, a pixel or a printed time")
	lax := flags.Bool("lax", false, "compare only the cells tagged nbval-check-output; the others must only succeed")
	flags.Func("run", "replay only the notebooks whose paths match this `regexp`", func(text string) (err error) {
		suite.Run, err = regexp.Compile(text)
		return err
	})
	flags.StringVar(&suite.HTML, "html", "", "write a report to this `file`, with each changed picture's two versions and their difference")
	timeout := timeoutFlag(flags, replay.DefaultTimeout, "fail a cell that runs longer than this `duration`; 0 for no limit")
	rtol := flags.Float64("rtol", replay.DefaultRTol, "the relative `tolerance` for numbers")
	atol := flags.Float64("atol", replay.DefaultATol, "the absolute `tolerance` for numbers")
	pixels := flags.Int("pixel-tol", replay.DefaultPixelTolerance, "how many `levels` of 255 a pixel's channel may differ by")
	flags.Func("sanitize", "leave text that matches this `regexp` out of the comparison; may be repeated", func(text string) error {
		pattern, err := regexp.Compile(text)
		options = append(options, replay.Sanitize(pattern))
		return err
	})
	flags.Func("sanitize-with", "read patterns and replacements from this `file`, in nbval's format", func(path string) error {
		options = append(options, replay.SanitizeWith(path))
		return nil
	})
	flags.StringVar(&suite.JUnit, "junit", "", "write a JUnit XML report to this `file`")
	flags.IntVar(&suite.Parallel, "parallel", runtime.GOMAXPROCS(0), "run this `number` of notebooks at once")

	return func(paths []string) error {
		switch {
		case len(paths) == 0:
			return usageError("name a notebook or a folder, such as . for this one")
		case suite.Parallel < 1:
			return usageError("--parallel is %d, want 1 or more", suite.Parallel)
		}
		options = append(options, replay.Update(*update), replay.Timeout(*timeout), replay.Tolerance(*rtol, *atol), replay.PixelTolerance(*pixels))
		options = append(options, replay.Exact(*exact), replay.Lax(*lax))
		for name, value := range parameters {
			options = append(options, replay.Parameter(name, value))
		}
		ctx, stop := untilSignal()
		defer stop()
		return replayStatus(suite.Test(ctx, paths, options...))
	}
}

package celltest

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Usage lists the options, which are those of go test.
const Usage = "[-v] [-short] [-run REGEXP] [-skip REGEXP] [-bench REGEXP] [-benchtime T] [-benchmem] [-count N]"

// firstFlags has the flags of package testing if the engine is a test binary.
var firstFlags = flag.CommandLine

// testingFlags readies package testing, and returns the set that has its flags.
var testingFlags = sync.OnceValue(func() *flag.FlagSet {
	users := flag.CommandLine
	defer func() { flag.CommandLine = users }()
	own := flag.NewFlagSet("", flag.ContinueOnError)
	flag.CommandLine = own
	testing.Init()
	_ = own.Parse(nil)
	flags := own
	for _, earlier := range []*flag.FlagSet{firstFlags, users} {
		if own.Lookup("test.run") == nil && earlier.Lookup("test.run") != nil {
			flags = earlier
		}
	}

	// RunTests needs settings that only Main makes, and Main ends the process. So we
	// leave it where it first checks a pattern, which it does before it runs anything.
	_ = flags.Set("test.run", ".")
	left := make(chan struct{})
	go func() {
		defer close(left)
		testing.Main(func(string, string) (bool, error) { runtime.Goexit(); return false, nil }, nil, nil, nil)
	}()
	<-left
	return flags
})

// setOptions gives package testing the options in args, and defaults for the rest.
func setOptions(args string) error {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, name := range []string{"v", "short", "benchmem"} {
		flags.Bool(name, false, "")
	}
	run, skip, bench := flags.String("run", "", ""), flags.String("skip", "", ""), flags.String("bench", "", "")
	flags.String("benchtime", "1s", "")
	count := flags.Uint("count", 1, "")

	var words []string
	for word := range strings.FieldsSeq(args) {
		words = append(words, quotes.Replace(longFlag.ReplaceAllString(word, "-")))
	}
	err := flags.Parse(words)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("%q is no option", flags.Arg(0))
	}
	if err != nil {
		return fmt.Errorf("%w; it takes %s", err, Usage)
	}
	if *count == 0 {
		return errors.New("-count must be 1 or more")
	}
	for _, pattern := range []string{*run, *skip, *bench} {
		if _, err := regexp.Compile(pattern); err != nil {
			return err
		}
	}
	if *run == "" {
		*bench = cmp.Or(*bench, ".")
	}
	flags.VisitAll(func(f *flag.Flag) {
		if refused := testingFlags().Set("test."+f.Name, f.Value.String()); refused != nil {
			err = fmt.Errorf("-%s %s: %w", f.Name, f.Value, refused)
		}
	})
	if !flag.Parsed() { // testing.Short and testing.Verbose insist on it
		_ = flag.CommandLine.Parse(nil)
	}
	return err
}

// Options may be written as for a test binary, and quoted as for a shell.
var (
	longFlag = regexp.MustCompile(`^--?test\.`)
	quotes   = strings.NewReplacer(`"`, "", "'", "")
)

package override

import (
	"errors"
	"flag"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// parseFlags keeps flag.ExitOnError from ending the process.
func parseFlags(flags *flag.FlagSet, args []string) error {
	if flags.ErrorHandling() != flag.ExitOnError {
		return flags.Parse(args)
	}
	flags.Init(flags.Name(), flag.ContinueOnError)
	defer flags.Init(flags.Name(), flag.ExitOnError)
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		exit(0)
	case err != nil:
		exit(2)
	}
	return nil
}

func init() {
	definers := []string{"Var", "TextVar", "Func", "BoolFunc"}
	for _, kind := range []string{"Bool", "Duration", "Float64", "Int", "Int64", "String", "Uint", "Uint64"} {
		definers = append(definers, kind, kind+"Var")
	}
	for _, name := range definers {
		replacements["flag."+name], replacements["(*flag.FlagSet)."+name] = defineAgain, defineAgain
	}
}

// definedBy has the cell that last defined each flag.
var definedBy sync.Map // of flagName to *machine.Run

type flagName struct {
	set  weak.Pointer[flag.FlagSet]
	name string
}

// defineAgain lets a function that defines a flag replace one that an earlier cell
// defined. Twice in one cell is the mistake that it is in a program.
func defineAgain(define reflect.Value) reflect.Value {
	nameAt := slices.Index(slices.Collect(define.Type().Ins()), reflect.TypeFor[string]())
	return reflect.MakeFunc(define.Type(), func(args []reflect.Value) []reflect.Value {
		flags, isMethod := reflect.TypeAssert[*flag.FlagSet](args[0])
		if !isMethod {
			flags = flag.CommandLine
		}
		key, run := flagName{weak.Make(flags), args[nameAt].String()}, machine.CurrentRun()
		earlier, isKnown := definedBy.Swap(key, run)
		if !isKnown {
			runtime.AddCleanup(flags, func(key flagName) { definedBy.Delete(key) }, key)
		} else if earlier != run {
			removeFlag(flags, key.name)
		}
		return define.Call(args)
	})
}

// removeFlag builds the set again without a flag, since package flag cannot drop
// one. The others keep their values, but count as not yet parsed.
func removeFlag(flags *flag.FlagSet, name string) {
	old := *flags
	*flags = flag.FlagSet{Usage: old.Usage}
	flags.Init(old.Name(), old.ErrorHandling())
	flags.SetOutput(old.Output())
	old.VisitAll(func(f *flag.Flag) {
		if f.Name != name {
			flags.Var(f.Value, f.Name, f.Usage)
			flags.Lookup(f.Name).DefValue = f.DefValue
		}
	})
}

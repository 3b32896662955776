package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/selfcheck"
)

const probeTimeout = time.Minute

// verifyGo is a variable so that tests can stand in for a release that fails.
var verifyGo = selfcheck.Verify

// The cells that try the library.
const (
	probeOp      = `fmt.Printf("%s, and it finds that 1 + 1 is %v", tf.Version(), tf.Const(1).Add(1).Item())`
	probeDevices = `for _, device := range tf.Devices() { fmt.Println(device) }`
)

// probe runs cells in an engine, since a bad library can crash whatever loads it.
// It returns what each printed, up to the first that fails.
func probe(ctx context.Context, cells ...string) (findings []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var printed strings.Builder
	client := engine.Start(engine.Options{Output: func(event engine.Event) {
		if event.Kind == engine.Stdout {
			printed.WriteString(event.Text)
		}
	}})
	defer client.Close()
	for _, code := range cells {
		if failure := client.Execute(ctx, engine.Cell{Code: code}, nil); failure != nil {
			return findings, errors.New(strings.Replace(failure.Message, engine.ValuesGone, engine.BadLibrary, 1))
		}
		findings = append(findings, printed.String())
		printed.Reset()
	}
	return findings, nil
}

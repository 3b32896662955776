package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/engine/lines"
)

// A Script is source that runs without a prompt.
type Script struct {
	Source  string
	Name    string   // of its file, for messages
	Args    []string // what it sees as os.Args
	Stdin   *os.File // nil for no input
	Timeout time.Duration
}

// Run runs the script's cells until one fails, prints its error, and returns the
// exit status.
func (script Script) Run() int {
	out := newScreen(os.Stdout, os.Stderr)
	client := engine.Start(engine.Options{Args: script.Args, Stdin: script.Stdin, Frontend: out.frontend(), Output: out.show})
	defer client.Close()

	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(interrupted, stop) // a second signal ends the process, and with it the engine
	if err := client.Ready(interrupted); err != nil {
		out.say(red, err.Error())
		return 1
	}
	for _, code := range lines.Split(script.Source) {
		err := script.runCell(interrupted, client, code)
		if err != nil && err.Exited {
			out.endCell(nil)
			return err.ExitCode
		}
		out.endCell(err)
		if err != nil {
			return 1
		}
	}
	client.Close()
	if out.lost != nil {
		out.say(red, "tfrepl: the output was lost: "+out.lost.Error())
		return 1
	}
	return 0
}

func (script Script) runCell(ctx context.Context, client *engine.Client, code string) *engine.Error {
	if script.Timeout > 0 {
		var cancel func()
		ctx, cancel = engine.WithTimeout(ctx, script.Timeout)
		defer cancel()
	}
	err := client.Execute(ctx, engine.Cell{Code: code, File: script.Name}, nil)
	if err == nil {
		return nil
	}
	// A script ends here, so what becomes of its values is of no interest.
	switch err.Name {
	case engine.Restarted:
		err.Traceback = strings.Split(strings.TrimSuffix(err.Message, "\n"+engine.ValuesGone), "\n")
	case engine.Interrupted:
		err.Traceback, err.Message = append([]string{engine.Interrupted}, err.Lines()[1:]...), engine.Interrupted
	}
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		err.Traceback = append(err.Lines(), fmt.Sprintf("timed out after %v", script.Timeout))
	}
	return err
}

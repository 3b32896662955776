package plugins

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// probeFlag is a probe's first argument; the file for its verdict and the plugins'
// folders follow.
const probeFlag = "--tfrepl-probe"

// A Refusal is why a plugin must not be opened.
type Refusal struct {
	// InInit is set if the plugin fits the engine, but its initialization fails.
	InInit  bool
	Message string
	// Differing is the package that the plugin has in another form than the engine, if any.
	Differing string
}

func (r *Refusal) Error() string { return r.Message }

// Probe opens plugins, in order, in a throwaway copy of this program, which must call
// [Main]. It returns a [*Refusal] if that does not survive.
func Probe(ctx context.Context, plugins ...Plugin) error {
	return WithScratch(func(scratch string) error {
		verdictFile := filepath.Join(scratch, "verdict")
		args := []string{probeFlag, verdictFile}
		for _, p := range plugins {
			args = append(args, p.Dir)
		}
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		cmd := groupCommand(ctx, self(), args...)
		output, err := cmd.CombinedOutput()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if cmd.ProcessState == nil {
			return err
		}
		var refusal *Refusal
		if verdict, _ := os.ReadFile(verdictFile); json.Unmarshal(verdict, &refusal) != nil {
			const quoted = 2000
			words := strings.ToValidUTF8(string(output[max(0, len(output)-quoted):]), "")
			return &Refusal{InInit: true, Message: strings.TrimSpace(fmt.Sprintf("an init function ends the process (%v)\n%s", cmd.ProcessState, words))}
		}
		if refusal != nil {
			return refusal
		}
		return nil
	})
}

// Main makes the process a probe or a tool of the go command's if it was started as
// one, and then never returns.
func Main() {
	if len(os.Args) > 2 && os.Args[1] == toolFlag {
		runTool(os.Args[2:])
	}
	if len(os.Args) < 3 || os.Args[1] != probeFlag {
		return
	}
	verdictFile, dirs := os.Args[2], os.Args[3:]
	os.Args = os.Args[:1] // an init function may parse them
	var refusal *Refusal
	for i := 0; i < len(dirs) && refusal == nil; i++ {
		refusal = Plugin{dirs[i]}.Try()
	}
	verdict, _ := json.Marshal(refusal)
	if err := os.WriteFile(verdictFile, verdict, 0o600); err != nil {
		fmt.Println(err)
	}
	os.Exit(0)
}

// Try opens the plugin, and survives a panic of its init functions.
func (p Plugin) Try() (refusal *Refusal) {
	defer func() {
		if value := recover(); value != nil {
			refusal = &Refusal{InInit: true, Message: fmt.Sprintf("an init function panics: %v%s", value, initFrames())}
		}
	}()
	if _, err := p.Open(); err != nil {
		// The runtime tells that in words alone.
		_, differing, _ := strings.Cut(err.Error(), "built with a different version of package ")
		return &Refusal{Message: err.Error(), Differing: strings.TrimSuffix(differing, " (previous failure)")}
	}
	return nil
}

// initFrames lists the calls between a panic and the runtime's call of init.
func initFrames() (text string) {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for frame, more := frames.Next(); more && !strings.HasPrefix(frame.Function, "plugin."); frame, more = frames.Next() {
		if !strings.HasPrefix(frame.Function, "runtime.") {
			text += fmt.Sprintf("\n  at %s:%d", frame.File, frame.Line)
		}
	}
	return text
}

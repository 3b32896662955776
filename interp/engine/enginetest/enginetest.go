// Package enginetest has a small evaluator that makes a real engine process do,
// on demand, what front ends must cope with: flood, hang, read and crash. It is
// not part of the stable API.
package enginetest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/interp/engine"
)

// Main serves the evaluator, if the process was started as an engine.
func Main() {
	if engine.IsChild() {
		engine.Serve(&evaluator{stdin: bufio.NewReader(os.Stdin)})
	}
}

// An evaluator runs a verb a line, with an argument that may be quoted as in Go.
// A cell that starts with no verb has itself, quoted, as its result.
type evaluator struct {
	stdin *bufio.Reader
	total int
}

func (e *evaluator) Execute(ctx context.Context, cell engine.Cell, out engine.Output) *engine.Error {
	defer context.AfterFunc(ctx, out.StopReads)()
	for line := range strings.Lines(cell.Code) {
		verb, arg, _ := strings.Cut(strings.TrimSpace(line), " ")
		if unquoted, err := strconv.Unquote(arg); err == nil {
			arg = unquoted
		}
		n, _ := strconv.Atoi(arg)
		id, rest, _ := strings.Cut(arg, " ")
		switch verb {
		case "out":
			fmt.Print(arg)
		case "err":
			fmt.Fprint(os.Stderr, arg)
		case "lines":
			for i := 0; i != n && ctx.Err() == nil; i++ {
				fmt.Println(i)
			}
		case "show":
			out.Display(text(id, rest))
		case "update":
			out.Update(text(id, rest))
		case "picture":
			out.Display(engine.Content{Data: map[string]any{"text/plain": "a picture", "image/png": arg}})
		case "slider": // which starts a panel, whose result is each change
			out.Display(engine.Content{Data: map[string]any{widget.MIME: widget.Panel{ID: "p", Controls: []widget.Control{{Kind: widget.IntSlider, Max: 100, Value: 0}}}}})
		case widget.Command:
			time.Sleep(100 * time.Millisecond)
			out.Update(text("p", arg))
		case "clear":
			out.Clear(arg == "wait")
		case "when": // prints, in the background, a file once it exists
			go func() {
				for ; ; time.Sleep(time.Millisecond) {
					if content, _ := os.ReadFile(arg); len(content) > 0 {
						fmt.Print(string(content))
						return
					}
				}
			}()
		case "add":
			e.total += n
		case "state":
			out.Result(text("", fmt.Sprint(e.total)))
		case "describe":
			fmt.Printf("%+v %q\n", out.Frontend(), os.Args)
		case "pid":
			fmt.Print(os.Getpid())
		case "spawn":
			sleeper := exec.Command("sleep", "600")
			sleeper.Stdout = os.Stdout
			if sleeper.Start() == nil {
				fmt.Print(sleeper.Process.Pid)
			}
		case "read":
			got, err := e.stdin.ReadString('\n')
			if ctx.Err() == nil {
				fmt.Printf("read %q %v\n", got, err)
			}
		case "readall":
			got, _ := io.ReadAll(os.Stdin)
			fmt.Printf("read %d bytes\n", len(got))
		case "pause":
			time.Sleep(time.Duration(n) * time.Millisecond)
		case "build": // a pause that is not timed
			resume := out.Untimed()
			time.Sleep(time.Duration(n) * time.Millisecond)
			resume()
		case "word":
			var word string
			_, _ = fmt.Scan(&word)
			fmt.Print(word)
		case "block":
			<-ctx.Done()
		case "hang":
			<-ctx.Done()
			out.Waiting(arg)
			time.Sleep(time.Hour)
		case "signal":
			_ = syscall.Kill(os.Getpid(), syscall.Signal(n))
			time.Sleep(time.Hour)
		case "exit":
			return &engine.Error{Name: "Exit", Message: "exit status " + arg, Exited: true, ExitCode: n}
		case "fail":
			return &engine.Error{Name: "Failure", Message: arg}
		default:
			out.Result(text("", strconv.Quote(cell.Code)))
			return nil
		}
		if ctx.Err() != nil {
			return &engine.Error{Name: engine.Interrupted, Message: "interrupted"}
		}
	}
	return nil
}

func text(id, content string) engine.Content {
	return engine.Content{ID: id, Data: map[string]any{"text/plain": content}}
}

func (*evaluator) Complete(code string, cursor int) engine.Completion {
	completion := engine.Completion{Start: strings.LastIndexAny(code[:cursor], " .(\n\t") + 1, End: cursor}
	for _, name := range []string{"MatMul", "Max", "Maximum", "Relu"} {
		if strings.HasPrefix(name, code[completion.Start:cursor]) {
			completion.Matches = append(completion.Matches, engine.Match{Text: name, Kind: "function", Detail: "func " + name + "()"})
		}
	}
	return completion
}

func (*evaluator) Inspect(code string, cursor int) string { return "help on " + code[:cursor] }

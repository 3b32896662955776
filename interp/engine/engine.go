// Package engine joins a front end to the child process that evaluates cells.
//
// A front end calls [Start] and talks to the [Client]. The child is the same
// binary started again: it sees [IsChild] and calls [Serve] with its
// [Evaluator]. The child's descriptors 1 and 2 are pipes that the client reads,
// so what C code writes arrives too, even just before an abort.
//
// The package serves tfrepl's own packages and is not part of the stable API.
// Of ours it imports only its own package lines and tfbind/install.
package engine

import "context"

// An Evaluator runs cells in the child. Its methods are called one at a time.
type Evaluator interface {
	// Execute runs a cell and returns nil if it succeeded. Cancelling ctx is the
	// interrupt; ctx is not cancelled when the cell ends. out is the same for
	// every cell and stays usable afterwards. Text goes to os.Stdout and
	// os.Stderr, and input comes from os.Stdin.
	Execute(ctx context.Context, cell Cell, out Output) *Error
	// Complete lists what could stand at cursor, a byte offset into code.
	Complete(code string, cursor int) Completion
	// Inspect describes what stands at cursor, as plain text, or returns "".
	Inspect(code string, cursor int) string
}

// A Cell is one piece of source to run.
type Cell struct {
	Code   string
	Count  int    // the cell's number, for tracebacks; 0 if it has none
	File   string // names the source in place of Count, when it is a file
	Silent bool   // its trailing expression is not to be shown
	Aside  bool   // the front end's own question, which %restore does not run again
}

// Output is how an evaluator shows things. It may be used from any goroutine at
// any time. Each call returns once the front end has taken the output, in order
// with what was written to descriptors 1 and 2.
type Output interface {
	Display(Content) // shows new content
	Update(Content)  // replaces the content shown under the same ID
	Result(Content)  // shows the cell's trailing expression
	// Clear removes the cell's output; with wait, only when more arrives.
	Clear(wait bool)
	// Waiting says that an interrupt has to wait for what, such as "MatMul". If that
	// takes long the user is told, and that a second one restarts the engine.
	Waiting(what string)
	// Untimed keeps the time until resume is called from counting toward the
	// cell's timeout.
	Untimed() (resume func())
	// StopReads makes reads of os.Stdin fail until the next cell. Call it when the
	// cell is being stopped, and can no longer go on with such an error.
	StopReads()
	// Frontend says what the front end can show now.
	Frontend() Frontend
}

// Content is one value in several forms.
type Content struct {
	// Data maps MIME types to anything that encoding/json takes; a []byte is for
	// binary types. The client gets it as a notebook holds it: text as a string,
	// binary as a base64 string, JSON decoded with json.Number for numbers.
	Data     map[string]any
	Metadata map[string]any
	ID       string // set if the content may be updated
}

// Frontend describes where output is shown. The zero value is a pipe or a file.
type Frontend struct {
	Notebook bool // takes every MIME type
	Terminal bool // a terminal, where an update redraws in place
	Width    int  // of the terminal, in columns; 0 if unknown
	Color    bool // text/plain may hold ANSI colours
	// Pictures is how the terminal front end draws image/png, which it then shows
	// in place of text/plain: "kitty", "iterm2", "blocks", or "" for not at all.
	Pictures string
}

// An Error is why a cell failed.
type Error struct {
	Name    string // the kind, such as "CompileError" or "panic"
	Message string
	// Traceback is the whole report as lines of plain text, the message included,
	// as in Jupyter. If it is empty, front ends show "Name: Message".
	Traceback []string
	Exited    bool // the cell called os.Exit(ExitCode)
	ExitCode  int
}

// Names of errors that their readers tell apart.
const (
	Refused     = "CompileError"  // the cell failed its check, and none of it ran
	Interrupted = "Interrupted"   // the evaluator's answer to an interrupt
	Restarted   = "EngineRestart" // the engine died or was killed, and its values are gone
	Unavailable = "EngineError"   // the engine could not start, or the client is closed
)

func (e *Error) Error() string { return e.Name + ": " + e.Message }

// Lines returns the report to show to the user.
func (e *Error) Lines() []string {
	if len(e.Traceback) > 0 {
		return e.Traceback
	}
	return []string{e.Error()}
}

// A Completion offers replacements for code[Start:End].
type Completion struct {
	Start, End int // byte offsets
	Matches    []Match
}

// A Match is one completion.
type Match struct {
	Text   string
	Kind   string // "function", "variable", "type", "module", "keyword", "magic", ...
	Detail string // a signature or type, if there is one
}

// An Event is one piece of output, as the front end gets it.
type Event struct {
	Kind    Kind
	Text    string  // of Stdout and Stderr; never ends inside a UTF-8 sequence that is still arriving
	Content Content // of Display, Update and Result
	Wait    bool    // of Clear
}

// Kind tells events apart.
type Kind int

// The kinds of event.
const (
	Stdout Kind = iota + 1
	Stderr
	Display
	Update
	Result
	Clear
	Debug // an event of the debugger, as JSON in Text; only after a call of [Client.Debug]
)

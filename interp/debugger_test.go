package interp

import (
	"encoding/json"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-dap"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/difftest/randprog"
)

type object = map[string]any

// A debugClient speaks the debug protocol to a real engine.
type debugClient struct {
	*testSession
	t     *testing.T
	stops chan dap.StoppedEventBody
	ended chan string // what the cell that was begun has printed
}

func startDebugging(t *testing.T, env ...string) *debugClient {
	t.Parallel()
	env = append([]string{"TFREPL_COMPILE=off"}, env...) // compiled code keeps no variables
	c := &debugClient{testSession: new(testSession), t: t, stops: make(chan dap.StoppedEventBody, 10), ended: make(chan string, 1)}
	c.Client = engine.Start(engine.Options{Dir: t.TempDir(), Env: env, Frontend: engine.Frontend{Notebook: true}, Output: func(event engine.Event) {
		if event.Kind != engine.Debug {
			c.take(event)
			return
		}
		message, err := dap.DecodeProtocolMessage([]byte(event.Text))
		if err != nil {
			t.Errorf("%s: %v", event.Text, err)
		}
		if stopped, ok := message.(*dap.StoppedEvent); ok {
			c.stops <- stopped.Body
		}
	}})
	t.Cleanup(c.Close)
	c.ask("initialize", nil, nil)
	return c
}

// try returns the message of a request that fails, and else decodes the body.
func (c *debugClient) try(command string, arguments object, body any) (message string) {
	c.t.Helper()
	request, _ := json.Marshal(object{"type": "request", "seq": 7, "command": command, "arguments": arguments})
	text, failure := c.Debug(c.t.Context(), string(request))
	response := struct {
		dap.Response
		Body any
	}{Body: body}
	if err := json.Unmarshal([]byte(text), &response); failure != nil || err != nil || response.RequestSeq != 7 || response.Success != (response.Message == "") {
		c.t.Fatalf("%s: got %s, %v, %v", request, text, failure, err)
	}
	return response.Message
}

func (c *debugClient) ask(command string, arguments object, body any) {
	c.t.Helper()
	if message := c.try(command, arguments, body); message != "" {
		c.t.Fatalf("%s %v: %s", command, arguments, message)
	}
}

func (c *debugClient) breakAt(code string, breakpoints ...dap.SourceBreakpoint) []dap.Breakpoint {
	c.t.Helper()
	var dumped struct{ SourcePath string }
	var set dap.SetBreakpointsResponseBody
	c.ask("dumpCell", object{"code": code}, &dumped)
	c.ask("setBreakpoints", object{"source": object{"path": dumped.SourcePath}, "breakpoints": breakpoints}, &set)
	return set.Breakpoints
}

func (c *debugClient) begin(code string) { go func() { c.ended <- c.run(code) }() }

// next waits for a stop, or returns false and the output if the cell ends first.
func (c *debugClient) next() (stop dap.StoppedEventBody, output string, stopped bool) {
	select {
	case stop = <-c.stops:
		return stop, "", true
	case output = <-c.ended:
		return stop, output, false
	}
}

func (c *debugClient) frames() []dap.StackFrame {
	var body dap.StackTraceResponseBody
	c.ask("stackTrace", object{"threadId": 1}, &body)
	return body.StackFrames
}

// wantStop takes a reason and the frames, as "breakpoint f:2 cell 1:5".
func (c *debugClient) wantStop(want string) {
	c.t.Helper()
	stop, output, stopped := c.next()
	if !stopped {
		c.t.Fatalf("the cell ended with %q; want a stop: %s", output, want)
	}
	got := stop.Reason
	for _, frame := range c.frames() {
		got += fmt.Sprintf(" %s:%d", frame.Name, frame.Line)
	}
	if got != want {
		c.t.Fatalf("stopped at %q; want %q", got, want)
	}
}

func (c *debugClient) wantEnd(part string) {
	c.t.Helper()
	if stop, output, stopped := c.next(); stopped || !strings.Contains(output, part) {
		c.t.Fatalf("got the stop %+v and the output %q; want an end with %q", stop, output, part)
	}
}

func (c *debugClient) parts(reference int) []dap.Variable {
	var body dap.VariablesResponseBody
	c.ask("variables", object{"variablesReference": reference}, &body)
	return body.Variables
}

// list returns the variables of a frame's scope, or the parts of one along a path of names.
func (c *debugClient) list(frame int, scope string, path ...string) (lines []string) {
	var body dap.ScopesResponseBody
	c.ask("scopes", object{"frameId": frame}, &body)
	index := slices.IndexFunc(body.Scopes, func(s dap.Scope) bool { return s.Name == scope })
	if index < 0 {
		return nil
	}
	variables := c.parts(body.Scopes[index].VariablesReference)
	for _, name := range path {
		variables = c.parts(variables[slices.IndexFunc(variables, func(v dap.Variable) bool { return v.Name == name })].VariablesReference)
	}
	for _, v := range variables {
		lines = append(lines, fmt.Sprintf("%s %s = %s", v.Name, v.Type, v.Value))
	}
	return lines
}

func (c *debugClient) wantList(got []string, want ...string) {
	c.t.Helper()
	if !slices.Equal(got, want) {
		c.t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestDebuggerShowsVariables(t *testing.T) {
	c := startDebugging(t)
	const declaration = `type node struct {
	next  *node
	names map[string]int
}
func visit(x *tf.Tensor) {
	ring := &node{names: map[string]int{"b": 2, "a": 1}}
	ring.next = ring
	long, wait, err := make([]int8, 250), time.Second, io.EOF

	fmt.Println(len(long), wait, err)
}`
	c.run(declaration)
	if set := c.breakAt(declaration, dap.SourceBreakpoint{Line: 9}, dap.SourceBreakpoint{Line: 40}); set[0].Line != 10 || !set[0].Verified || set[1].Verified {
		t.Errorf("the breakpoints are %+v", set)
	}
	c.begin("picture := tf.Ones(8, 8, 3)\nvisit(tf.Arange(12).Reshape(3, 4))")
	c.wantStop("breakpoint visit:10 cell 2:2")
	c.wantList(c.list(1, "Locals"),
		"x *tf.Tensor = int64[3,4]",
		"ring *node = &{next: &{next: &{…}, names: len 2}, names: len 2}",
		"long []int8 = len 250 [0, 0, 0, 0, 0, 0, 0, 0, …]",
		"wait time.Duration = 1s",
		"err error = EOF")
	c.wantList(c.list(1, "Locals", "ring", "next", "next", "names"), `["a"] int = 1`, `["b"] int = 2`)
	c.wantList(c.list(1, "Locals", "x", "values")[2:], "[2] []int64 = [8, 9, 10, 11]")
	c.wantList(c.list(1, "Locals", "long", "[100:]")[99:], "[199] int8 = 0", "[200:] []int8 = 50 more")
	c.wantList(c.list(2, "Globals"), "picture *tf.Tensor = float32[8,8,3]")

	var source dap.SourceResponseBody
	c.ask("source", object{"source": c.frames()[1].Source}, &source)
	if !strings.HasPrefix(source.Content, "picture :=") {
		t.Errorf("the calling cell is %q", source.Content)
	}
	for name, mime := range map[string]string{"x": "text/html", "picture": "image/png"} {
		var rendered struct{ Data object }
		c.ask("richInspectVariables", object{"variableName": name, "frameId": 1}, &rendered)
		if rendered.Data[mime] == nil {
			t.Errorf("%s is rendered without %s", name, mime)
		}
	}
	var evaluated dap.EvaluateResponseBody
	c.ask("evaluate", object{"expression": "ring.names", "frameId": 1}, &evaluated)
	if evaluated.Type != "map[string]int" || len(c.parts(evaluated.VariablesReference)) != 2 {
		t.Errorf("evaluated %+v", evaluated)
	}
	c.ask("continue", nil, nil)
	c.wantEnd("250 1s EOF")
	var globals dap.VariablesResponseBody
	c.ask("inspectVariables", nil, &globals)
	if len(globals.Variables) != 1 || len(c.parts(globals.Variables[0].VariablesReference)) != 3 {
		t.Errorf("between cells the globals are %+v", globals)
	}
}

func TestDebuggerStopsOnPanics(t *testing.T) {
	c := startDebugging(t)
	c.run("func risky(n int) int {\n\treturn 6 / n\n}\nfunc guarded() {\n\tdefer func() { recover() }()\n\trisky(0)\n}")
	c.ask("setExceptionBreakpoints", object{"filters": []string{"uncaught"}}, nil)
	c.begin("guarded()\nrisky(0)")
	c.wantStop("exception risky:2 cell 2:2")
	c.wantList(c.list(1, "Locals"), `(failure) string = "panic: runtime error: integer divide by zero"`, "n int = 0")
	c.ask("next", nil, nil)
	c.wantEnd("integer divide by zero")

	c.ask("setExceptionBreakpoints", object{"filters": []string{"raised"}}, nil)
	c.begin("guarded()\nfmt.Println(`went on`)")
	c.wantStop("exception risky:2 guarded:6 cell 3:1")
	c.ask("continue", nil, nil)
	c.wantEnd("went on")
}

func TestDebuggerPausesAllGoroutines(t *testing.T) {
	c := startDebugging(t)
	c.run("var ticks atomic.Int64\nvar done atomic.Bool\ngo func() { for !done.Load() { ticks.Add(1); time.Sleep(time.Millisecond) } }()")
	const spin = "for !done.Load() {\n}\nfmt.Println(`over`)"
	c.breakAt(spin, dap.SourceBreakpoint{Line: 1})
	c.begin(spin)
	c.wantStop("breakpoint cell 2:1")
	c.breakAt(spin)
	c.ask("continue", nil, nil)
	c.ask("pause", nil, nil)
	if stop, _, _ := c.next(); stop.Reason != "pause" {
		t.Fatalf("the stop is %+v", stop)
	}
	// The other goroutine may end the statement that it is in, and no more.
	var moved dap.EvaluateResponseBody
	c.ask("evaluate", object{"expression": "func() bool { n := ticks.Load(); time.Sleep(50 * time.Millisecond); return ticks.Load() > n+1 }()"}, &moved)
	if moved.Result != "false" {
		t.Errorf("a goroutine went on during the stop: %+v", moved)
	}
	c.ask("evaluate", object{"expression": "done.Store(true)"}, nil)
	c.ask("continue", nil, nil)
	c.wantEnd("over")
}

func TestAStopThatIsCutShortLeavesAWorkingSession(t *testing.T) {
	c := startDebugging(t)
	const cell = "kept := 1\nfmt.Println(`second line`)"
	stop := func() {
		t.Helper()
		c.ask("initialize", nil, nil)
		c.breakAt(cell, dap.SourceBreakpoint{Line: 2})
		want := fmt.Sprintf("breakpoint cell %d:2", c.count+1)
		c.begin(cell)
		c.wantStop(want)
	}
	works := func() {
		t.Helper()
		if got := c.run("kept + 1"); got != "2\n" {
			t.Errorf("the next cell gave %q", got)
		}
	}
	stop()
	c.Interrupt()
	if _, output, _ := c.next(); !strings.HasPrefix(output, "Interrupted") {
		t.Errorf("the interrupted cell gave %q", output)
	}
	works()

	stop()
	c.ask("disconnect", nil, nil)
	c.wantEnd("second line")
	works()

	stop()
	time.AfterFunc(100*time.Millisecond, c.Interrupt)
	if message := c.try("evaluate", object{"expression": "for {}", "frameId": 1}, nil); !strings.Contains(message, "Interrupted") {
		t.Errorf("an endless evaluation gave %q", message)
	}
	c.wantEnd("Interrupted")
	works()
}

func TestDebuggerRefusesBadRequests(t *testing.T) {
	c := startDebugging(t)
	for _, r := range []struct {
		command   string
		arguments object
		want      string
	}{
		{"stepBack", nil, `takes no request "stepBack"`},
		{"next", nil, "nothing is stopped"},
		{"dumpCell", object{"code": 7}, "malformed"},
		{"source", object{"source": object{"path": "nowhere.go"}}, "no cell has that path"},
		{"evaluate", object{"expression": "1 +"}, "syntax error"},
		{"evaluate", object{"expression": "}\nleaked := 1\n{"}, "syntax error"},
		{"evaluate", object{"expression": "os.Exit(3)"}, "exit"},
		{"richInspectVariables", object{"variableName": "leaked"}, "undefined: leaked"},
	} {
		if got := c.try(r.command, r.arguments, nil); !strings.Contains(got, r.want) {
			t.Errorf("%s %v: got %q, want %q", r.command, r.arguments, got, r.want)
		}
	}
}

var debuggedPrograms = flag.Uint64("debugged", 2, "how many random programs to run under the debugger")

// A random program prints the same under the debugger. Where it is made to fail, each
// local that the ordinary code has kept has the value that it has in the twin.
func TestRandomProgramsUnderTheDebugger(t *testing.T) {
	c := startDebugging(t)
	run := func(request, program string) (output string, locals []string) {
		c.ask(request, nil, nil)
		c.count, c.typed = 0, nil
		c.run("%reset")
		output = c.run(program)
		c.typed = []string{strings.Repeat("locals\nup\n", 6) + "quit"}
		return output, strings.Split(c.run("%debug"), "\n")
	}
	kept, lost := 0, 0
	for seed := range *debuggedPrograms {
		program := strings.NewReplacer(
			"T { if !quiet_0 {", "T { if left_0--; left_0 == 0 { panic(n) }; if !quiet_0 {",
			"func report_0() {", fmt.Sprintf("var left_0 = %d\nfunc report_0() { if left_0 <= 0 { return };", 2+seed%4*2),
		).Replace(randprog.Generate(seed))
		want, ordinary := run("disconnect", program)
		got, twin := run("initialize", program)
		if got != want || len(ordinary) != len(twin) {
			t.Fatalf("seed %d: under the debugger it gives\n%s%q\nand not\n%s%q", seed, got, twin, want, ordinary)
		}
		for i, line := range ordinary {
			switch {
			case strings.HasSuffix(line, "(not kept)"):
				lost++
			case line != twin[i]:
				t.Errorf("seed %d: %s, but in the twin %s", seed, line, twin[i])
			case local.MatchString(line):
				kept++
			}
		}
	}
	t.Logf("%d locals were kept, and %d were not", kept, lost)
	if kept <= lost {
		t.Error("too few were kept")
	}
}

var local = regexp.MustCompile(`^(\(debug\) )?\w+ = `)

// hotSpin runs compiled from its start, under TFREPL_COMPILE=always.
const hotSpin = `var over atomic.Bool
func spin() {
	turns := 0
	fmt.Println("spinning")
	for !over.Load() {
		turns++
	}
}`

func TestDebuggerTakesOverFromCodeThatIsRunningOrCompiled(t *testing.T) {
	for _, setting := range []string{"off", "always"} {
		t.Run(setting, func(t *testing.T) {
			if setting == "always" && testing.Short() {
				t.Skip("it runs the compiler")
			}
			c := startDebugging(t, "TFREPL_COMPILE="+setting)
			c.ask("disconnect", nil, nil)
			c.run(hotSpin)
			c.begin("spin()")
			for !c.hasPrinted("spinning") {
				time.Sleep(time.Millisecond)
			}
			c.ask("initialize", nil, nil)
			c.ask("pause", nil, nil)
			if stop, _, _ := c.next(); stop.Reason != "pause" || c.frames()[0].Name != "spin" {
				t.Fatalf("the stop is %+v, in %+v", stop, c.frames())
			}
			c.ask("evaluate", object{"expression": "over.Store(true)"}, nil)
			c.ask("continue", nil, nil)
			c.wantEnd("spinning")

			c.breakAt(hotSpin, dap.SourceBreakpoint{Line: 5})
			c.begin("spin()")
			c.wantStop("breakpoint spin:5 cell 3:1")
			c.wantList(c.list(1, "Locals"), "turns int = 0")
		})
	}
}

func TestAFailureInCompiledCodeHasLinesButNoVariables(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	c := startDebugging(t, "TFREPL_COMPILE=always")
	c.ask("disconnect", nil, nil)
	c.run("n := 5\nfunc down(n int) int {\n\tq := 1 / n\n\treturn q + down(n-1)\n}\ndown(2)")
	c.typed = []string{"p n", "quit"}
	got := c.run("%debug")
	for _, want := range []string{"at cell 1:3, in down", "ran as compiled code", "keeps no variables", "(debug) p n\nthis call"} {
		if !strings.Contains(got, want) {
			t.Errorf("the output lacks %q:\n%s", want, got)
		}
	}
}

func (c *debugClient) hasPrinted(text string) bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	return strings.Contains(c.output.String(), text)
}

package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-dap"

	"github.com/tfrepl/tfrepl/interp/internal/debug"
)

// evaluationLimit ends an evaluation, which holds up all other requests.
const evaluationLimit = time.Minute

// A view is what the front end's numbers stand for. They hold for one stop, or for
// one listing of the globals. A frame's number is its place in the stack, from 1.
type view struct {
	stop    *debug.Stop
	lists   []func() []debug.Variable // by variablesReference, less 1
	globals []dap.Variable            // as they were last listed
}

// stop returns nil unless the code has stopped for this front end.
func (a *Adapter) stop() (stop *debug.Stop) {
	if a.client != nil {
		stop = a.client.Stopped()
	}
	if stop != a.view.stop {
		a.view = view{stop: stop}
	}
	return stop
}

func (a *Adapter) frame(id int) (*debug.Frame, error) {
	stop := a.stop()
	switch {
	case stop == nil:
		return nil, errNotStopped
	case id < 1 || id > len(stop.Frames):
		return nil, fmt.Errorf("there is no frame %d", id)
	}
	return stop.Frames[id-1], nil
}

func (a *Adapter) reference(list func() []debug.Variable) int {
	a.view.lists = append(a.view.lists, list)
	return len(a.view.lists)
}

func (a *Adapter) stackTrace(arguments dap.StackTraceArguments) (any, error) {
	body := dap.StackTraceResponseBody{StackFrames: []dap.StackFrame{}}
	stop := a.stop()
	if stop == nil {
		return body, nil // JupyterLab may ask just after the stop has ended, and takes no error
	}
	body.TotalFrames = len(stop.Frames)
	for i, frame := range stop.Frames {
		if i >= arguments.StartFrame && (arguments.Levels <= 0 || len(body.StackFrames) < arguments.Levels) {
			body.StackFrames = append(body.StackFrames, dap.StackFrame{
				Id: i + 1, Name: cmp.Or(frame.Function, frame.Source), Source: a.sources.of(frame), Line: frame.Line, Column: 1,
			})
		}
	}
	return body, nil
}

func (a *Adapter) scopes(arguments dap.ScopesArguments) (any, error) {
	frame, err := a.frame(arguments.FrameId)
	if errors.Is(err, errNotStopped) {
		return dap.ScopesResponseBody{Scopes: []dap.Scope{}}, nil // as for stackTrace
	} else if err != nil {
		return nil, err
	}
	locals := frame.Locals()
	if stop := a.view.stop; stop.Reason == debug.Failure {
		failure := debug.ValueOf(stop.Detail)
		failure.Name = "(failure)"
		locals = append([]debug.Variable{failure}, locals...)
	}
	var scopes []dap.Scope
	// JupyterLab opens the first, and what a cell's own statements declare is global.
	if len(locals) > 0 || frame.Function != "" {
		scopes = append(scopes, dap.Scope{Name: "Locals", PresentationHint: "locals", VariablesReference: a.reference(func() []debug.Variable { return locals })})
	}
	return dap.ScopesResponseBody{Scopes: append(scopes, dap.Scope{Name: "Globals", VariablesReference: a.reference(a.debugger.Globals)})}, nil
}

func (a *Adapter) variables(arguments dap.VariablesArguments) (any, error) {
	a.stop()
	body := dap.VariablesResponseBody{Variables: []dap.Variable{}}
	if index := arguments.VariablesReference - 1; 0 <= index && index < len(a.view.lists) {
		a.debugger.WhileStill(func() { body.Variables = a.list(a.view.lists[index]()) })
	}
	return body, nil
}

func (a *Adapter) list(variables []debug.Variable) []dap.Variable {
	list := make([]dap.Variable, len(variables))
	for i, v := range variables {
		list[i] = dap.Variable{Name: v.Name, Value: v.Summary(), EvaluateName: v.Name}
		if !a.hidesTypes {
			list[i].Type = v.Type()
		}
		if v.HasParts() {
			list[i].VariablesReference = a.reference(v.Parts)
		}
	}
	return list
}

// inspectVariables lists the globals. While a cell is changing them, they stay as
// they were last listed; the front end asks again when the cell ends.
func (a *Adapter) inspectVariables(none) (any, error) {
	isStopped := a.stop() != nil
	a.debugger.WhileStill(func() {
		if !isStopped {
			a.view = view{}
		}
		a.view.globals = a.list(a.debugger.Globals())
	})
	return dap.VariablesResponseBody{Variables: append([]dap.Variable{}, a.view.globals...)}, nil
}

// run evaluates code in a frame, or with the id 0, among the globals.
func (a *Adapter) run(ctx context.Context, code string, frameID int) (values []any, err error) {
	var frame *debug.Frame
	if a.stop() != nil && frameID != 0 {
		if frame, err = a.frame(frameID); err != nil {
			return nil, err
		}
	}
	if !a.debugger.WhileStill(func() { values, err = a.debugger.Evaluate(ctx, frame, code) }) {
		return nil, errors.New("a cell is running; pause it first")
	}
	return values, err
}

func (a *Adapter) evaluate(arguments dap.EvaluateArguments) (any, error) {
	ctx, cancel := context.WithTimeout(context.Background(), evaluationLimit)
	defer cancel()
	values, err := a.run(ctx, arguments.Expression, arguments.FrameId)
	if err != nil && arguments.Context == "repl" { // JupyterLab's console drops the message of a request that fails
		return dap.EvaluateResponseBody{Result: err.Error()}, nil
	} else if err != nil {
		return nil, err
	}
	var body dap.EvaluateResponseBody
	var results []string
	for _, value := range values {
		listed := a.list([]debug.Variable{debug.ValueOf(value)})[0]
		results = append(results, listed.Value)
		if len(values) == 1 {
			body.Type, body.VariablesReference = listed.Type, listed.VariablesReference
		}
	}
	body.Result = strings.Join(results, ", ")
	if arguments.Context == "repl" && len(values) > 0 {
		body.Result, err = debug.Text(ctx, values)
	}
	return body, err
}

type richInspectArguments struct {
	VariableName string
	FrameID      int
}

func (a *Adapter) richInspectVariables(arguments richInspectArguments) (any, error) {
	ctx, cancel := context.WithTimeout(context.Background(), evaluationLimit)
	defer cancel()
	values, err := a.run(ctx, arguments.VariableName, arguments.FrameID)
	if err != nil {
		return nil, err
	}
	shown, err := debug.Render(ctx, values)
	if err != nil {
		return nil, err
	}
	if shown.Metadata == nil {
		shown.Metadata = map[string]any{}
	}
	encoded, err := json.Marshal(map[string]any{"data": shown.Data, "metadata": shown.Metadata})
	return json.RawMessage(encoded), err
}

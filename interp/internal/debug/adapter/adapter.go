// Package adapter serves the debugger through the Debug Adapter Protocol, with the
// requests that Jupyter adds to it. A message is the JSON of a debug_request,
// debug_reply or debug_event.
//
// All goroutines stop and go on together, so the protocol sees one thread.
package adapter

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/google/go-dap"

	"github.com/tfrepl/tfrepl/interp/internal/debug"
)

const thread = 1

// The filters of setExceptionBreakpoints.
const (
	everyPanic  = "raised"
	unrecovered = "uncaught"
)

// An Adapter answers requests, one at a time.
type Adapter struct {
	debugger *debug.Debugger
	notify   func(event []byte)
	sequence atomic.Int64

	client      *debug.Client // nil unless the front end's debugger is on
	sources     sources
	breakpoints map[string][]*debug.Breakpoint // by path
	functions   []*debug.Breakpoint
	view        view
	// hidesTypes is set for JupyterLab, whose list of variables shows a value only if it has no type.
	hidesTypes bool
}

// New returns an adapter that gives its events to notify, from any goroutine.
func New(debugger *debug.Debugger, notify func(event []byte)) *Adapter {
	return &Adapter{debugger: debugger, notify: notify, sources: newSources(), breakpoints: map[string][]*debug.Breakpoint{}}
}

// A handler returns the body of the response.
type handler func(a *Adapter, arguments json.RawMessage) (any, error)

func taking[T any](handle func(*Adapter, T) (any, error)) handler {
	return func(a *Adapter, raw json.RawMessage) (any, error) {
		var arguments T
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &arguments); err != nil {
				return nil, fmt.Errorf("the arguments are malformed: %w", err)
			}
		}
		return handle(a, arguments)
	}
}

// started refuses a request while the front end's debugger is off.
func started(handle handler) handler {
	return func(a *Adapter, arguments json.RawMessage) (any, error) {
		if a.client == nil {
			return nil, errors.New("the debugger has not been started; send initialize first")
		}
		return handle(a, arguments)
	}
}

func answering(body any) handler {
	return func(*Adapter, json.RawMessage) (any, error) { return body, nil }
}

func moving(motion debug.Motion) handler {
	return started(func(a *Adapter, _ json.RawMessage) (any, error) {
		if !a.client.Resume(motion) {
			return nil, errNotStopped
		}
		return dap.ContinueResponseBody{AllThreadsContinued: true}, nil
	})
}

var errNotStopped = errors.New("nothing is stopped")

type none = struct{}

var handlers = map[string]handler{
	"initialize":        taking((*Adapter).initialize),
	"attach":            started(answering(none{})),
	"configurationDone": answering(none{}),
	"disconnect":        taking((*Adapter).disconnect),
	"threads":           answering(dap.ThreadsResponseBody{Threads: []dap.Thread{{Id: thread, Name: "cells"}}}),
	"modules":           answering(dap.ModulesResponseBody{Modules: []dap.Module{}}),

	"debugInfo":               taking((*Adapter).debugInfo),
	"dumpCell":                taking((*Adapter).dumpCell),
	"source":                  taking((*Adapter).source),
	"setBreakpoints":          started(taking((*Adapter).setBreakpoints)),
	"setFunctionBreakpoints":  started(taking((*Adapter).setFunctionBreakpoints)),
	"setExceptionBreakpoints": started(taking((*Adapter).setExceptionBreakpoints)),

	"continue": moving(debug.Continue),
	"next":     moving(debug.StepOver),
	"stepIn":   moving(debug.StepIn),
	"stepOut":  moving(debug.StepOut),
	"pause":    started(taking((*Adapter).pause)),

	"stackTrace":           taking((*Adapter).stackTrace),
	"scopes":               taking((*Adapter).scopes),
	"variables":            taking((*Adapter).variables),
	"evaluate":             taking((*Adapter).evaluate),
	"inspectVariables":     taking((*Adapter).inspectVariables),
	"richInspectVariables": taking((*Adapter).richInspectVariables),
}

// Answer returns the response to a request.
func (a *Adapter) Answer(message []byte) []byte {
	var request struct {
		dap.Request
		Arguments json.RawMessage `json:"arguments"`
	}
	var body any
	err := json.Unmarshal(message, &request)
	if err == nil {
		body, err = a.handle(request.Command, request.Arguments)
	}
	response := struct {
		dap.Response
		Body any `json:"body"`
	}{dap.Response{ProtocolMessage: a.next("response"), RequestSeq: request.Seq, Command: request.Command, Success: err == nil}, body}
	if err != nil {
		response.Message, response.Body = err.Error(), dap.ErrorResponseBody{}
	}
	encoded, _ := json.Marshal(response) // bodies are plain, or have been marshalled
	return encoded
}

func (a *Adapter) handle(command string, arguments json.RawMessage) (body any, err error) {
	// A goroutine in the background may change a value while it is read.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s failed: %v", command, p)
		}
	}()
	if handlers[command] == nil {
		return nil, fmt.Errorf("this debugger takes no request %q", command)
	}
	return handlers[command](a, arguments)
}

func (a *Adapter) next(kind string) dap.ProtocolMessage {
	return dap.ProtocolMessage{Seq: int(a.sequence.Add(1)), Type: kind}
}

func (a *Adapter) send(name string, body any) {
	encoded, _ := json.Marshal(struct {
		dap.Event
		Body any `json:"body"`
	}{dap.Event{ProtocolMessage: a.next("event"), Event: name}, body})
	a.notify(encoded)
}

func (a *Adapter) initialize(arguments dap.InitializeRequestArguments) (any, error) {
	a.hidesTypes = arguments.ClientID == "jupyterlab"
	if a.client == nil {
		a.client = a.debugger.Attach(a.stopped, a.resumed)
	}
	a.send("initialized", none{})
	return dap.Capabilities{
		SupportsConfigurationDoneRequest: true,
		SupportsConditionalBreakpoints:   true,
		SupportsFunctionBreakpoints:      true,
		SupportsEvaluateForHovers:        true,
		ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{
			{Filter: everyPanic, Label: "Every panic", Description: "Stop where a panic starts, also one that will be recovered"},
			{Filter: unrecovered, Label: "Failures", Description: "Stop when a cell or a goroutine fails"},
		},
	}, nil
}

func (a *Adapter) disconnect(none) (any, error) {
	if a.client != nil {
		a.client.Detach()
	}
	a.client, a.functions, a.view, a.sources = nil, nil, view{}, newSources()
	clear(a.breakpoints)
	return none{}, nil
}

func (a *Adapter) pause(none) (any, error) {
	a.client.Pause()
	return none{}, nil
}

var reasons = map[debug.Reason]string{debug.Stepped: "step", debug.AtBreakpoint: "breakpoint", debug.Paused: "pause", debug.Failure: "exception"}

func (a *Adapter) stopped(stop *debug.Stop) {
	if stop.Reason == debug.AtBreakpoint && stop.Detail != "" {
		fmt.Fprintln(os.Stderr, "tfrepl:", stop.Detail) // JupyterLab shows no event's text
	}
	a.send("stopped", dap.StoppedEventBody{Reason: reasons[stop.Reason], Text: stop.Detail, ThreadId: thread, AllThreadsStopped: true})
}

func (a *Adapter) resumed() {
	a.send("continued", dap.ContinuedEventBody{ThreadId: thread, AllThreadsContinued: true})
}

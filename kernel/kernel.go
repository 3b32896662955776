// Package kernel is the Jupyter front end: it answers the requests of messaging
// protocol 5.5, except subshells', and installs the kernelspec.
//
// It may import interp/engine and the packages below it, never interp, and is
// not part of the stable API.
package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/kernel/wire"
)

// Options configure [Serve].
type Options struct {
	Version    string           // of tfrepl
	Interrupts <-chan os.Signal // each signal interrupts the running cell
}

// An object is the content of a message.
type object = map[string]any

// A handler returns the content of the reply to a request.
type handler func(request *wire.Message) (object, error)

type kernel struct {
	ctx        context.Context // done once the kernel is shutting down
	stop       func()
	version    string
	server     *wire.Server
	engine     *engine.Client
	output     *output
	debugSetup debugSetup

	// These belong to the goroutine that serves the shell channel.
	history  history
	backlog  []*wire.Message // had arrived when a cell failed; its cells are aborted
	aborting bool
	peeked   *wire.Message // the next request after the backlog, if it has been taken

	mu        sync.Mutex
	interrupt func() // of the running cell
}

// Serve answers the clients of server until one asks for a shutdown or ctx is
// done. When it returns, the engine is gone and server is closed.
func Serve(ctx context.Context, server *wire.Server, options Options) {
	defer server.Close()
	k := &kernel{version: options.Version, server: server, output: newOutput(server), interrupt: func() {}}
	k.ctx, k.stop = context.WithCancel(ctx)
	defer k.stop()
	k.engine = engine.Start(engine.Options{
		Frontend: engine.Frontend{Notebook: true},
		Output:   k.output.event,
		Progress: io.MultiWriter(k.output, os.Stderr),
		// Only the user, by a second interrupt, gives up a session's values.
		Grace:      math.MaxInt64,
		DebugSetup: k.debugSetup.requests,
	})
	k.output.publish(nil, "status", object{"execution_state": "starting"})

	var shell sync.WaitGroup
	shell.Go(k.serveShell)
	debugRequests := make(chan *wire.Message, debugBacklog)
	shell.Go(func() { k.serveDebugger(debugRequests) })
	k.serveControl(options.Interrupts, debugRequests)
	k.engine.Close()
	shell.Wait()
	k.output.close()
}

func (k *kernel) serveControl(interrupts <-chan os.Signal, debugRequests chan<- *wire.Message) {
	handlers := map[string]handler{
		"kernel_info_request": k.kernelInfo,
		"interrupt_request":   k.interruptCell,
		"shutdown_request":    k.shutdown,
	}
	for {
		select {
		case request := <-k.server.Incoming(wire.Control):
			if request.Header.Type == "debug_request" {
				k.queueForDebugger(request, debugRequests)
			} else {
				k.answer(wire.Control, request, handlers)
			}
		case <-interrupts:
			_, _ = k.interruptCell(nil)
		case <-k.ctx.Done():
			return
		}
	}
}

func (k *kernel) serveShell() {
	handlers := map[string]handler{
		"kernel_info_request": k.kernelInfo,
		"complete_request":    k.complete,
		"inspect_request":     k.inspect,
		"is_complete_request": isComplete,
		"history_request":     k.history.answer,
		"comm_info_request":   k.output.widgets.commInfo,
		"comm_open":           k.closeComm,
		"shutdown_request":    k.shutdown, // deprecated here, but older clients send it
	}
	for request := k.nextOnShell(); request != nil; request = k.nextOnShell() {
		switch request.Header.Type {
		case "execute_request":
			k.answerInterruptibly(request, k.execute)
		case "comm_msg":
			k.answerInterruptibly(request, k.commMessage)
		default:
			k.answer(wire.Shell, request, handlers)
		}
	}
}

// nextOnShell returns nil once the kernel is shutting down and nothing is left to answer.
func (k *kernel) nextOnShell() *wire.Message {
	k.aborting = len(k.backlog) > 0
	if k.aborting {
		request := k.backlog[0]
		k.backlog = k.backlog[1:]
		return request
	}
	if request := k.peeked; request != nil {
		k.peeked = nil
		return request
	}
	incoming := k.server.Incoming(wire.Shell)
	select {
	case request := <-incoming:
		return request
	case <-k.ctx.Done():
	}
	if len(incoming) > 0 {
		return <-incoming
	}
	return nil
}

// peekOnShell returns the request that is next, or nil if none has arrived.
func (k *kernel) peekOnShell() *wire.Message {
	if len(k.backlog) > 0 {
		return k.backlog[0]
	}
	if incoming := k.server.Incoming(wire.Shell); k.peeked == nil && len(incoming) > 0 {
		k.peeked = <-incoming
	}
	return k.peeked
}

func (k *kernel) answer(channel wire.Channel, request *wire.Message, handlers map[string]handler) {
	handle := handlers[request.Header.Type]
	if handle == nil {
		handle = func(*wire.Message) (object, error) {
			return nil, fmt.Errorf("this kernel takes no %s on the %s channel", request.Header.Type, channel)
		}
	}
	k.answerWith(channel, request, handle)
}

// answerWith gives every message its busy and idle, and every request its reply.
func (k *kernel) answerWith(channel wire.Channel, request *wire.Message, handle handler) {
	k.output.publish(request, "status", object{"execution_state": "busy"})
	reply, err := handle(request)
	if name, isRequest := strings.CutSuffix(request.Header.Type, "_request"); isRequest {
		if err != nil {
			reply = errorReply(&engine.Error{Name: "ProtocolError", Message: err.Error()})
		}
		if reply["status"] == nil {
			reply["status"] = "ok"
		}
		// The only failure is a client that has left, which must not stop the others.
		_ = k.server.Send(channel, request, name+"_reply", reply)
	}
	k.output.publish(request, "status", object{"execution_state": "idle"})
}

func errorFields(err *engine.Error) object {
	return object{"ename": err.Name, "evalue": err.Message, "traceback": err.Lines()}
}

func errorReply(err *engine.Error) object {
	reply := errorFields(err)
	reply["status"] = "error"
	return reply
}

func (k *kernel) kernelInfo(*wire.Message) (object, error) {
	language := ipynb.LanguageInfo()
	language["version"] = strings.TrimPrefix(runtime.Version(), "go")
	return object{
		"protocol_version":       wire.ProtocolVersion,
		"implementation":         ipynb.KernelName,
		"implementation_version": k.version,
		"language_info":          language,
		"banner":                 "tfrepl " + k.version + ": Go with TensorFlow. %help lists the commands.",
		"debugger":               true,
		"supported_features":     []string{"debugger"},
		"help_links":             []object{{"text": "Go standard library", "url": "https://pkg.go.dev/std"}},
	}, nil
}

func (k *kernel) interruptCell(*wire.Message) (object, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.interrupt()
	return object{}, nil
}

// shutdown ends the kernel. For a restart, it is the client that starts the next.
func (k *kernel) shutdown(request *wire.Message) (object, error) {
	var content struct{ Restart bool }
	if err := json.Unmarshal(request.Content, &content); err != nil {
		return nil, err
	}
	reply := object{"status": "ok", "restart": content.Restart}
	k.output.publish(request, "shutdown_reply", reply) // tells the other clients
	k.stop()
	return reply, nil
}

// closeComm tells a client that nothing here takes its comm.
func (k *kernel) closeComm(request *wire.Message) (object, error) {
	var content struct {
		ID string `json:"comm_id"`
	}
	err := json.Unmarshal(request.Content, &content)
	if err == nil {
		k.output.publish(request, "comm_close", object{"comm_id": content.ID, "data": object{}})
	}
	return nil, err
}

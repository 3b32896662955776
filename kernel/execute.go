package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/kernel/wire"
)

// A cell can fail sooner than "Run all" sends the next. So the reply to a failed
// cell waits until no request has come for abortQuiet, or for abortLimit at most.
const (
	abortQuiet = 50 * time.Millisecond
	abortLimit = 2 * time.Second
)

// stdinPatience is how long a client's stdin channel may lag behind its shell
// channel in connecting.
const stdinPatience = 5 * time.Second

type executeRequest struct {
	Code            string            `json:"code"`
	Silent          bool              `json:"silent"`
	StoreHistory    bool              `json:"store_history"`
	UserExpressions map[string]string `json:"user_expressions"`
	AllowStdin      bool              `json:"allow_stdin"`
	StopOnError     bool              `json:"stop_on_error"`
}

// answerInterruptibly is ready for an interrupt before it says that it is busy, so
// that a client cannot send one too early.
func (k *kernel) answerInterruptibly(request *wire.Message, handle func(context.Context, *wire.Message) (object, error)) {
	ctx, cancel := context.WithCancel(k.ctx)
	defer cancel()
	k.onInterrupt(func() {
		if ctx.Err() != nil {
			k.engine.Interrupt() // a later one may restart the engine
		}
		cancel()
	})
	defer k.onInterrupt(func() {})
	k.answerWith(wire.Shell, request, func(*wire.Message) (object, error) { return handle(ctx, request) })
}

func (k *kernel) onInterrupt(interrupt func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.interrupt = interrupt
}

func (k *kernel) execute(ctx context.Context, request *wire.Message) (object, error) {
	if k.aborting || k.ctx.Err() != nil {
		// As in ipykernel, it has no count, or clients would number a cell that never ran.
		return object{"status": "aborted"}, nil
	}
	content := executeRequest{StoreHistory: true, StopOnError: true}
	if err := json.Unmarshal(request.Content, &content); err != nil {
		return nil, err
	}
	failure := k.runCell(ctx, request, content)
	if failure == nil {
		return object{"execution_count": k.history.count(), "payload": []object{}, "user_expressions": k.evaluate(ctx, content.UserExpressions)}, nil
	}
	if failure.Name == engine.Restarted {
		k.endStop(request)
	}
	if !content.Silent {
		k.output.publish(request, "error", errorFields(failure))
		if content.StopOnError {
			k.collectBacklog()
		}
	}
	reply := errorReply(failure)
	reply["execution_count"] = k.history.count()
	return reply, nil
}

func (k *kernel) runCell(ctx context.Context, request *wire.Message, content executeRequest) *engine.Error {
	cell := engine.Cell{Code: strings.ReplaceAll(content.Code, "\r\n", "\n"), Silent: content.Silent}
	if content.StoreHistory && !content.Silent {
		cell.Count = k.history.add(content.Code)
	}
	k.output.begin(request, k.history.count(), content)
	if !content.Silent {
		k.output.publish(request, "execute_input", object{"code": content.Code, "execution_count": k.history.count()})
	}
	var input engine.InputFunc
	if content.AllowStdin {
		input = func(ctx context.Context) (string, error) { return k.ask(ctx, request) }
	}
	var failure *engine.Error
	if strings.TrimSpace(cell.Code) != "" { // clients send empty cells to learn the count
		failure = k.engine.Execute(ctx, cell, input)
	}
	if result, ok := k.output.end().Data["text/plain"].(string); ok && cell.Count > 0 {
		k.history.setResult(result)
	}
	return failure
}

// evaluate returns the values of user expressions, and publishes nothing.
func (k *kernel) evaluate(ctx context.Context, expressions map[string]string) object {
	values := object{}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		k.output.begin(nil, 0, executeRequest{Silent: true})
		failure := k.engine.Execute(ctx, engine.Cell{Code: expressions[name], Aside: true}, nil)
		value := bundle(k.output.end())
		value["status"] = "ok"
		if failure != nil {
			value = errorReply(failure)
		}
		values[name] = value
	}
	return values
}

// collectBacklog takes the requests that were sent before a cell's failure was
// known. It runs before the reply, so it never takes one sent after.
func (k *kernel) collectBacklog() {
	for start := time.Now(); time.Since(start) < abortLimit; {
		select {
		case request := <-k.server.Incoming(wire.Shell):
			k.backlog = append(k.backlog, request)
		case <-time.After(abortQuiet):
			if len(k.server.Incoming(wire.Shell)) == 0 {
				return
			}
		}
	}
}

// ask gets a line of input from the client that sent the request. The prompt is
// empty, since the cell has printed its own.
func (k *kernel) ask(ctx context.Context, request *wire.Message) (string, error) {
	replies := k.server.Incoming(wire.Stdin)
	for len(replies) > 0 {
		<-replies // a late answer to an interrupted cell
	}
	k.output.flush()
	send := func() error {
		return k.server.Send(wire.Stdin, request, "input_request", object{"prompt": "", "password": false})
	}
	err := send()
	for start := time.Now(); errors.Is(err, wire.ErrNoPeer) && ctx.Err() == nil && time.Since(start) < stdinPatience; err = send() {
		time.Sleep(10 * time.Millisecond)
	}
	for err == nil {
		select {
		case reply := <-replies:
			var content struct{ Value string }
			if reply.Header.Type != "input_reply" || json.Unmarshal(reply.Content, &content) != nil {
				continue
			}
			if content.Value == "\x04" { // how consoles send Ctrl-D
				return "", io.EOF
			}
			return content.Value + "\n", nil
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return "", err
}

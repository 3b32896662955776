package kernel

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-dap"

	"github.com/tfrepl/tfrepl/kernel/wire"
)

// debugBacklog is how many debug requests may wait. They have a goroutine of their own,
// since one may evaluate code that only an interrupt on the same channel can end.
const debugBacklog = 1024

// A debugRequest is as much of one as the kernel reads. The debugger is the engine's.
type debugRequest struct {
	dap.Request
	Arguments struct {
		Code   string
		Source struct{ Path string }
	}
}

func (k *kernel) queueForDebugger(request *wire.Message, queue chan<- *wire.Message) {
	select {
	case queue <- request:
	default:
		k.answerWith(wire.Control, request, func(*wire.Message) (object, error) {
			return nil, errors.New("too many debug requests are waiting")
		})
	}
}

func (k *kernel) serveDebugger(queue <-chan *wire.Message) {
	for {
		select {
		case request := <-queue:
			k.answerWith(wire.Control, request, k.debug)
		case <-k.ctx.Done():
			return
		}
	}
}

func (k *kernel) debug(message *wire.Message) (object, error) {
	var request debugRequest
	_ = json.Unmarshal(message.Content, &request) // the debugger says what is wrong with its arguments
	if request.Command == "" {
		return nil, errors.New("a debug_request needs a command")
	}
	text, err := k.engine.Debug(k.ctx, string(message.Content))
	if err != nil {
		return object{"type": "response", "seq": 0, "request_seq": request.Seq, "command": request.Command, "success": false, "message": err.Message, "body": object{}}, nil
	}
	response := decodeObject(text)
	if response["success"] == true {
		k.debugSetup.note(request, string(message.Content))
	}
	return response, nil
}

// decodeObject takes JSON that the engine has encoded.
func decodeObject(text string) object {
	decoded, decoder := object{}, json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded)
	return decoded
}

// endStop tells clients that nothing is stopped, when the engine is gone and cannot.
func (k *kernel) endStop(parent *wire.Message) {
	if len(k.debugSetup.requests()) > 0 {
		k.output.publish(parent, "debug_event", object{
			"type": "event", "seq": 0, "event": "continued", "body": dap.ContinuedEventBody{ThreadId: 1, AllThreadsContinued: true},
		})
	}
}

// A debugSetup has the requests that made the debugger what it is, for an engine that
// replaces one which died. A client does not learn of that, so it would not send them again.
type debugSetup struct {
	mu       sync.Mutex
	settings []debugSetting
}

// A debugSetting is a request that a later one with the same key replaces.
type debugSetting struct{ key, request string }

func (s *debugSetup) note(request debugRequest, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch request.Command {
	case "disconnect":
		s.settings = nil
	case "initialize", "dumpCell", "setBreakpoints", "setFunctionBreakpoints", "setExceptionBreakpoints":
		key := request.Command + " " + request.Arguments.Code + request.Arguments.Source.Path
		index := slices.IndexFunc(s.settings, func(setting debugSetting) bool { return setting.key == key })
		if index < 0 {
			s.settings = append(s.settings, debugSetting{key, text})
		} else {
			s.settings[index].request = text
		}
	}
}

func (s *debugSetup) requests() (all []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, setting := range s.settings {
		all = append(all, setting.request)
	}
	return all
}

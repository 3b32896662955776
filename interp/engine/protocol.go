package engine

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"io"
	"sync"
)

// childFlag is the child's only argument. A test binary that lacks the call in
// its TestMain rejects it, where an environment variable would let it run its
// tests again without end.
const childFlag = "--tfrepl-engine"

// The child's descriptors for the protocol.
const (
	requestsFD = 3
	repliesFD  = 4
)

type verb int

const (
	// From the client.
	configure verb = iota + 1
	describeFrontend
	execute
	interrupt
	complete
	inspect
	giveInput
	acknowledge
	debugRequest

	// From the child.
	ready
	answer // to execute, complete or inspect
	show   // the child waits for acknowledge, so that later text can't overtake it
	waiting
	wantInput
	dropInput
	stopClock
	startClock
	debugResponse
	debugEvent
)

// A message travels either way. Its verb says which fields count.
type message struct {
	Verb verb

	Args       []string
	OwnStdin   bool // configure: descriptor 0 is the user's
	DebugSetup []string
	Frontend   Frontend
	Cell       Cell
	AllowInput bool
	Cursor     int
	Text       string
	EOF        bool
	Input      int // pairs giveInput with wantInput

	Error      *Error
	Completion Completion
	Kind       Kind
	Content    []byte // JSON
	Wait       bool
}

// A sender writes messages from any goroutine.
type sender struct {
	mu      sync.Mutex
	encoder *gob.Encoder
}

func newSender(w io.Writer) *sender { return &sender{encoder: gob.NewEncoder(w)} }

// send drops its error: it means that the peer is gone, which the reading side
// notices and deals with.
func (s *sender) send(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.encoder.Encode(&m)
}

func (m message) event() Event {
	event := Event{Kind: m.Kind, Wait: m.Wait}
	decoder := json.NewDecoder(bytes.NewReader(m.Content))
	decoder.UseNumber()
	_ = decoder.Decode(&event.Content) // the child marshalled it from the same type
	return event
}

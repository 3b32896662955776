package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// ProtocolVersion is the version of Jupyter's messaging protocol that is spoken.
const ProtocolVersion = "5.5"

// widgetMetadata is the metadata of every comm_open that is sent: only widgets open comms.
const widgetMetadata = `{"version":"2.1.0"}`

// remembered is how many of the latest signatures, at least, are kept to
// recognise replays. Jupyter's own kernel keeps half as many.
const remembered = 1 << 17

var delimiter = []byte("<IDS|MSG>")

// A Header says what a message is and who sent it.
type Header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// A Message is a Jupyter message. Its metadata and binary buffers are dropped.
type Message struct {
	Header   Header
	ParentID string          // the ID of the request that caused it
	Content  json.RawMessage // an object

	route [][]byte // the identities before the delimiter, or the topic
	// Headers are passed on as they came, since clients put fields of their own in them.
	header, parent []byte
}

// A session makes, signs and checks the messages of one end of a connection.
// It is safe for concurrent use.
type session struct {
	id   string
	key  []byte
	hash func() hash.Hash
	sent atomic.Uint64

	mu            sync.Mutex
	recent, older map[[16]byte]bool
}

// newSession returns a session that signs with the connection's key. With an
// empty key, messages are neither signed nor checked.
func newSession(c Connection) (*session, error) {
	s := &session{id: rand.Text(), key: []byte(c.Key), recent: map[[16]byte]bool{}}
	switch c.SignatureScheme {
	case "hmac-sha256", "":
		s.hash = sha256.New
	case "hmac-sha384":
		s.hash = sha512.New384
	case "hmac-sha512":
		s.hash = sha512.New
	default:
		return nil, fmt.Errorf("the signature scheme is %q, want hmac-sha256, hmac-sha384 or hmac-sha512", c.SignatureScheme)
	}
	return s, nil
}

// compose makes a message. If it has a parent, it is routed to the parent's sender.
func (s *session) compose(msgType string, parent *Message, content any) (*Message, error) {
	m := &Message{parent: []byte("{}"), Header: Header{
		ID:       s.id + "_" + strconv.FormatUint(s.sent.Add(1), 10),
		Type:     msgType,
		Session:  s.id,
		Username: "tfrepl",
		Date:     time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
		Version:  ProtocolVersion,
	}}
	if parent != nil {
		m.route, m.parent, m.ParentID = parent.route, parent.header, parent.Header.ID
	}
	var err error
	if m.header, err = json.Marshal(m.Header); err != nil {
		return nil, err
	}
	if m.Content, err = json.Marshal(content); err != nil {
		return nil, fmt.Errorf("content of %s: %w", msgType, err)
	}
	return m, nil
}

// encode returns the frames of a signed message.
func (s *session) encode(m *Message) [][]byte {
	signed := [][]byte{m.header, m.parent, []byte("{}"), m.Content}
	if m.Header.Type == "comm_open" {
		signed[2] = []byte(widgetMetadata)
	}
	return slices.Concat(m.route, [][]byte{delimiter, s.sign(signed)}, signed)
}

func (s *session) sign(parts [][]byte) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(s.hash, s.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// decode returns the message in frames, unless it is unsigned, wrongly signed,
// replayed or malformed. Nothing is parsed before the signature has passed.
func (s *session) decode(frames [][]byte) (*Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return bytes.Equal(frame, delimiter) })
	if at < 0 || len(frames) < at+6 {
		return nil, errors.New("it lacks the delimiter, or one of the five frames after it")
	}
	signature, signed := frames[at+1], frames[at+2:at+6]
	if len(s.key) > 0 {
		switch {
		case len(signature) == 0:
			return nil, errors.New("it is not signed")
		case !hmac.Equal(signature, s.sign(signed)):
			return nil, errors.New("its signature is wrong")
		case !s.isFresh(signature):
			return nil, errors.New("it was received before")
		}
	}
	m := &Message{route: frames[:at:at], header: signed[0], parent: signed[1], Content: signed[3]}
	var parent struct {
		ID string `json:"msg_id"`
	}
	if err := errors.Join(json.Unmarshal(m.header, &m.Header), json.Unmarshal(m.parent, &parent)); err != nil {
		return nil, fmt.Errorf("its headers are malformed: %w", err)
	}
	if m.Header.Type == "" {
		return nil, errors.New("its header has no msg_type")
	}
	if !json.Valid(m.Content) || bytes.TrimSpace(m.Content)[0] != '{' {
		return nil, errors.New("its content is not a JSON object")
	}
	m.ParentID = parent.ID
	return m, nil
}

func (s *session) isFresh(signature []byte) bool {
	var digest [16]byte
	_, _ = hex.Decode(digest[:], signature[:2*len(digest)]) // it equals one that sign made
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent[digest] || s.older[digest] {
		return false
	}
	if len(s.recent) == remembered {
		s.older, s.recent = s.recent, map[[16]byte]bool{}
	}
	s.recent[digest] = true
	return true
}

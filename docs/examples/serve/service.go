package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

type service struct {
	folder, signature string
	deadline          time.Duration
	maxBody           int64
	model             atomic.Pointer[tf.Model]
}

func (s *service) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /predict", s.predict)
	// Nothing listens before a model is warm, so an answer is all that it takes.
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	return routes
}

// swap puts the folder's model in service. If that fails, the earlier one stays.
func (s *service) swap() error {
	fresh, err := tf.LoadModel(s.folder)
	if err != nil {
		return err
	}
	if err := fresh.Warm(s.signature); err != nil {
		return errors.Join(err, fresh.Close())
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if err := s.model.Swap(fresh).Shutdown(ctx); err != nil {
		log.Print("closing the earlier model: ", err)
	}
	return nil
}

// predict takes a JSON object of the signature's inputs, and gives one of its outputs.
func (s *service) predict(w http.ResponseWriter, r *http.Request) {
	var inputs map[string]*tf.Tensor
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.maxBody))
	if err == nil {
		err = json.Unmarshal(body, &inputs)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		fail(w, http.StatusRequestEntityTooLarge, err)
		return
	} else if err != nil {
		fail(w, http.StatusBadRequest, err)
		return
	}
	feeds := tf.Feeds{}
	for name, t := range inputs {
		feeds[name] = t
	}

	ctx, cancel := context.WithTimeout(r.Context(), s.deadline)
	defer cancel()
	outputs, err := s.call(ctx, feeds)
	if err == nil {
		body, err = json.Marshal(outputs)
	}
	switch {
	case errors.Is(err, tf.ErrInvalidArgument):
		fail(w, http.StatusBadRequest, err)
	case errors.Is(err, tf.ErrDeadlineExceeded):
		fail(w, http.StatusGatewayTimeout, err)
	case errors.Is(err, tf.ErrUnavailable), errors.Is(err, tf.ErrCancelled):
		fail(w, http.StatusServiceUnavailable, err)
	case err != nil:
		log.Print(err)
		fail(w, http.StatusInternalServerError, errors.New("the model failed; the service's log says why"))
	default:
		reply(w, http.StatusOK, body)
	}
}

// call tries again if a swap closed the model just before the call began.
func (s *service) call(ctx context.Context, feeds tf.Feeds) (map[string]*tf.Tensor, error) {
	for {
		model := s.model.Load()
		outputs, err := model.CallContext(ctx, s.signature, feeds)
		if !errors.Is(err, tf.ErrUnavailable) || s.model.Load() == model {
			return outputs, err
		}
	}
}

func fail(w http.ResponseWriter, status int, err error) {
	body, _ := json.Marshal(map[string]string{"error": err.Error()}) // strings always marshal
	reply(w, status, body)
}

func reply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // it fails only if the client has left
}

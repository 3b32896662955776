package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// install saves and swaps in a model that doubles x until it reaches the limit.
func install(t *testing.T, s *service, limit float32) {
	t.Helper()
	double := tf.Function(func(x *tf.Tensor) *tf.Tensor {
		return tf.While(func(x *tf.Tensor) *tf.Tensor { return x.Max().Less(limit) }, func(x *tf.Tensor) *tf.Tensor { return x.Mul(2) }, x)[0].Sqrt()
	})
	if err := tf.SaveModel(s.folder, double, tf.Input("x", tf.Float32, -1), tf.Outputs("y")); err != nil {
		t.Fatal(err)
	}
	if err := s.swap(); err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *service {
	s := &service{folder: t.TempDir(), signature: "serving_default", deadline: time.Minute, maxBody: 100}
	install(t, s, 4)
	return s
}

func (s *service) ask(method, path, body string) string {
	answer := httptest.NewRecorder()
	s.routes().ServeHTTP(answer, httptest.NewRequest(method, path, strings.NewReader(body)))
	return fmt.Sprint(answer.Code, " ", strings.TrimSpace(answer.Body.String()))
}

func (s *service) want(t *testing.T, body, prefix string) {
	t.Helper()
	if got := s.ask("POST", "/predict", body); !strings.HasPrefix(got, prefix) {
		t.Errorf("%s: got %s, want %s", body, got, prefix)
	}
}

func TestEachFaultHasItsStatus(t *testing.T) {
	s := start(t)
	s.want(t, `{"x": [1, 0.25]}`, `200 {"y":[2,1]}`)
	for _, body := range []string{``, `null`, `{"x": [1]} x`, `{"x": null}`, `{"x": [[1]]}`, `{"x": [1, [2]]}`, `{"x": ["a"]}`, `{"x": [1e60]}`, `{"z": [1]}`} {
		s.want(t, body, `400 {"error":`)
	}
	s.want(t, strings.Repeat(" ", 101), "413")
	s.want(t, `{"x": [4, -1]}`, "500") // the root is NaN
	if got := s.ask("GET", "/healthz", ""); got != "200 ok" {
		t.Errorf("the health check gave %s", got)
	}
	s.deadline = 10 * time.Millisecond
	s.want(t, `{"x": [0]}`, "504")
	if err := s.model.Load().Close(); err != nil {
		t.Fatal(err)
	}
	s.want(t, `{"x": [1]}`, "503")
}

func TestSwapsLoseNoRequest(t *testing.T) {
	s := start(t)
	var clients sync.WaitGroup
	var over atomic.Bool
	for range 4 {
		clients.Go(func() {
			for !over.Load() {
				s.want(t, `{"x": [1]}`, "200")
			}
		})
	}
	for _, limit := range []float32{2, 8, 16} {
		install(t, s, limit)
	}
	over.Store(true)
	clients.Wait()
	if err := os.Remove(s.folder + "/saved_model.pb"); err != nil || s.swap() == nil {
		t.Errorf("a folder without a model was swapped in, or %v", err)
	}
	s.want(t, `{"x": [1]}`, `200 {"y":[4]}`)
}

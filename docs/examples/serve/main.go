// Serve answers HTTP requests with a SavedModel. It is an example to copy from:
//
//	go run ./docs/examples/serve -model FOLDER
//	curl localhost:8080/predict -d '{"x": [[1, 2]]}'
//	curl localhost:8080/healthz
//
// SIGHUP loads the folder again, and swaps the model without losing a request.
// SIGINT or SIGTERM lets the requests in flight finish, and stops.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long a stop or a swap waits for the work in flight.
const grace = 10 * time.Second

func main() {
	s := new(service)
	address := flag.String("listen", "localhost:8080", "the `address` to serve on")
	flag.StringVar(&s.folder, "model", "model", "the SavedModel's `folder`")
	flag.StringVar(&s.signature, "signature", "serving_default", "the signature's `key`")
	flag.DurationVar(&s.deadline, "deadline", time.Second, "the longest `time` that the model gets for a request")
	flag.Int64Var(&s.maxBody, "max-body", 1<<20, "the most `bytes` in a request's body")
	flag.Parse()
	if err := serve(s, *address); err != nil {
		log.Fatal(err)
	}
}

func serve(s *service, address string) error {
	stop, reload := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	signal.Notify(reload, syscall.SIGHUP)
	if err := s.swap(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: s.routes(), ReadTimeout: grace, WriteTimeout: 2*grace + s.deadline, IdleTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	fmt.Println("listening on", listener.Addr())

	for {
		select {
		case err := <-failed:
			return err
		case <-reload:
			if err := s.swap(); err != nil {
				fmt.Println("kept the model:", err)
			} else {
				fmt.Println("swapped the model")
			}
		case <-stop:
			ctx, cancel := context.WithTimeout(context.Background(), grace)
			defer cancel()
			return errors.Join(server.Shutdown(ctx), s.model.Load().Shutdown(ctx))
		}
	}
}

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// connections is how many requests are in flight: each connection sends its next when the last is answered.
const connections = 16

// A loading is what the clients saw.
type loading struct {
	seconds   float64
	latencies []float64
	sum       float64 // of the outputs in an answer
	failed    int
	failure   error // the first
}

func (l loading) rate() float64 { return float64(len(l.latencies)) / l.seconds }

func (l loading) percentile(p int) float64 {
	return slices.Sorted(slices.Values(l.latencies))[len(l.latencies)*p/100]
}

func counted(requests int) (more func() bool) {
	var sent atomic.Int64
	return func() bool { return sent.Add(1) <= int64(requests) }
}

// load shares the connections out among the addresses, and sends requests while more
// says so. It writes them itself, since http.Client would take as much of the machine as the service.
func load(addresses []string, more func() bool) (total loading, err error) {
	conns := make([]net.Conn, connections)
	for i := range conns {
		if conns[i], err = net.Dial("tcp", addresses[i%len(addresses)]); err != nil {
			return total, err
		}
		defer conns[i].Close()
	}
	parts, began := make([]loading, len(conns)), time.Now()
	var clients sync.WaitGroup
	for i, conn := range conns {
		clients.Go(func() { parts[i] = keepAsking(conn, more) })
	}
	clients.Wait()
	total.seconds = time.Since(began).Seconds()
	for _, part := range parts {
		total.latencies, total.failed = append(total.latencies, part.latencies...), total.failed+part.failed
		total.sum, total.failure = cmp.Or(total.sum, part.sum), cmp.Or(total.failure, part.failure)
	}
	return total, nil
}

// keepAsking counts an answer as failed unless it is a success and the same as the first.
func keepAsking(conn net.Conn, more func() bool) (l loading) {
	body := `{"x": [[` + strings.Repeat("0.25, ", 15) + "1.5]]}"
	request := fmt.Appendf(nil, "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	answers := bufio.NewReader(conn)
	var first []byte
	for more() {
		began := time.Now()
		status, answer, err := exchange(conn, request, answers)
		l.latencies = append(l.latencies, time.Since(began).Seconds())
		if err == nil && status == http.StatusOK && first == nil {
			first = answer
			l.sum, err = sumOfOutputs(answer)
		}
		if err != nil {
			l.failed, l.failure = l.failed+1, err
			break
		}
		if status != http.StatusOK || string(answer) != string(first) {
			l.failed, l.failure = l.failed+1, cmp.Or(l.failure, fmt.Errorf("got status %d and %s", status, answer))
		}
	}
	return l
}

func exchange(conn net.Conn, request []byte, answers *bufio.Reader) (status int, body []byte, err error) {
	if _, err := conn.Write(request); err != nil {
		return 0, nil, err
	}
	response, err := http.ReadResponse(answers, nil)
	if err != nil {
		return 0, nil, err
	}
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

func sumOfOutputs(answer []byte) (sum float64, err error) {
	var outputs map[string][][]float64
	err = json.Unmarshal(answer, &outputs)
	for _, v := range slices.Concat(outputs["output_0"]...) {
		sum += v
	}
	return sum, err
}

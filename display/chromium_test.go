//go:build interop

package display_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

// patience bounds each wait. Only a failure, or a very busy machine, comes near it.
const patience = 3 * time.Minute

// A tab is a page of headless Chromium, driven by the DevTools protocol over pipes.
type tab struct {
	t        *testing.T
	requests *os.File
	replies  *os.File
	reader   *bufio.Reader
	session  string
	lastID   int
}

type object = map[string]any

func openTab(t *testing.T, url string, width, height int) *tab {
	theirRequests, requests, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	browser := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir(),
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		browser.Args = append(browser.Args, "--no-sandbox") // It refuses root otherwise.
	}
	browser.ExtraFiles = []*os.File{theirRequests, theirReplies}
	start(t, browser, func() { requests.Close() }) // Chromium quits when its pipe closes.
	theirRequests.Close()
	theirReplies.Close()

	p := &tab{t: t, requests: requests, replies: replies, reader: bufio.NewReader(replies)}
	var target struct{ TargetID, SessionID string }
	p.call("Target.createTarget", object{"url": url}, &target)
	p.call("Target.attachToTarget", object{"targetId": target.TargetID, "flatten": true}, &target)
	p.session = target.SessionID
	p.resize(width, height)
	return p
}

func (p *tab) call(method string, params object, result any) {
	p.t.Helper()
	must(p.t, p.try(method, params, result))
}

func (p *tab) try(method string, params object, result any) error {
	p.t.Helper()
	p.lastID++
	request := object{"id": p.lastID, "method": method, "params": params}
	if p.session != "" {
		request["sessionId"] = p.session
	}
	data, err := json.Marshal(request)
	must(p.t, err)
	_, err = p.requests.Write(append(data, 0))
	must(p.t, err)
	must(p.t, p.replies.SetReadDeadline(time.Now().Add(patience)))
	for {
		data, err := p.reader.ReadBytes(0)
		must(p.t, err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		must(p.t, json.Unmarshal(data[:len(data)-1], &reply))
		switch {
		case reply.ID != p.lastID: // An event.
		case reply.Error != nil:
			return fmt.Errorf("%s: %s", method, reply.Error)
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
}

// eval stores the value of a JavaScript expression, or of the promise that it gives.
func (p *tab) eval(expression string, value any) {
	p.t.Helper()
	must(p.t, p.tryEval(expression, value))
}

func (p *tab) tryEval(expression string, value any) error {
	p.t.Helper()
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	reply.Result.Value = value
	err := p.try("Runtime.evaluate", object{"expression": expression, "awaitPromise": true, "returnByValue": true}, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		err = fmt.Errorf("%s: %s", expression, reply.ExceptionDetails)
	}
	return err
}

// holdsWithin polls a condition, which may fail while the page loads.
func (p *tab) holdsWithin(condition string, limit time.Duration) (holds bool) {
	for deadline := time.Now().Add(limit); ; time.Sleep(100 * time.Millisecond) {
		_ = p.tryEval("Boolean("+condition+")", &holds)
		if holds || time.Now().After(deadline) {
			return holds
		}
	}
}

func (p *tab) await(condition string) {
	p.t.Helper()
	if !p.holdsWithin(condition, patience) {
		var text string
		p.eval("document.body.innerText", &text)
		p.t.Fatalf("never true: %s (%v); the page says:\n%.3000s", condition, p.tryEval("void ("+condition+")", nil), text)
	}
}

func (p *tab) resize(width, height int) {
	p.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1.5, "mobile": false}, new(object))
}

func (p *tab) screenshot(path string) {
	var shot struct{ Data []byte }
	p.call("Page.captureScreenshot", object{}, &shot)
	must(p.t, os.WriteFile(path, shot.Data, 0o666))
}

// start runs a program until the test ends, when stop asks it to quit.
func start(t *testing.T, cmd *exec.Cmd, stop func()) {
	var log bytes.Buffer
	// Wait then lasts until the program's children have let go of the output too.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, 20*time.Second
	must(t, cmd.Start())
	t.Cleanup(func() {
		stop()
		defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		if err := cmd.Wait(); t.Failed() {
			t.Logf("%s ended (%v) after:\n%.4000s", cmd.Path, err, &log)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package kernel

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/kernel/wire"
)

func TestOutputKeepsItsOrderAndPrecedesIdle(t *testing.T) {
	s := start(t)
	reply, published := s.run("out a\nshow id b\nerr c\nupdate id d\nclear wait\nout e\nstate")
	s.want(reply, `{"status": "ok", "execution_count": 1, "user_expressions": {}, "payload": []}`)
	s.wantPublished(published, "busy", "input 1", "stdout a",
		`display_data {"data":{"text/plain":"b"},"metadata":{},"transient":{"display_id":"id"}}`,
		"stderr c",
		`update_display_data {"data":{"text/plain":"d"},"metadata":{},"transient":{"display_id":"id"}}`,
		`clear_output {"wait":true}`,
		"stdout e",
		`execute_result {"data":{"text/plain":"0"},"execution_count":1,"metadata":{}}`,
		"idle")
}

func TestSilentCellsAndUserExpressions(t *testing.T) {
	s := start(t)
	reply, published := s.request("execute_request", object{
		"code": "add 2\nout hidden\nstate", "silent": true,
		"user_expressions": object{"total": "out hidden\nstate", "bad": "fail why"},
	})
	s.wantPublished(published, "busy", "idle")
	s.want(reply, `{"execution_count": 0, "user_expressions": {
		"total": {"status": "ok", "data": {"text/plain": "2"}, "metadata": {}},
		"bad": {"status": "error", "ename": "Failure", "evalue": "why", "traceback": ["Failure: why"]}}}`)

	_, published = s.request("execute_request", object{"code": "out shown", "store_history": false})
	s.wantPublished(published, "busy", "input 0", "stdout shown", "idle")
}

func TestAFailureAbortsTheCellsQueuedBehindIt(t *testing.T) {
	s := start(t)
	failing, queued := s.begin("block"), s.begin("add 1")
	info := must(s.Send(wire.Shell, "kernel_info_request", object{}))
	s.skipTo("input 1")
	s.interrupt()
	reply, _ := s.await(wire.Shell, failing)
	s.want(reply, `{"status": "error", "ename": "Interrupted", "execution_count": 1}`)

	after := s.begin("state")
	reply, published := s.await(wire.Shell, queued)
	s.want(reply, `{"status": "aborted"}`)
	s.wantPublished(published, "busy", "idle")
	reply, _ = s.await(wire.Shell, info)
	s.want(reply, `{"status": "ok", "protocol_version": "5.5", "implementation_version": "v1.2.3"}`)
	_, published = s.await(wire.Shell, after)
	s.wantPublished(published[2:3], `execute_result {"data":{"text/plain":"0"},"execution_count":2,"metadata":{}}`)

	must(s.Send(wire.Shell, "execute_request", object{"code": "pause 100\nfail why", "stop_on_error": false}))
	reply, _ = s.run("add 1")
	s.want(reply, `{"status": "ok", "execution_count": 4}`)
}

func TestControlAndHeartbeatAnswerWhileACellRuns(t *testing.T) {
	s := start(t)
	cell := s.begin("out started\nblock")
	s.skipTo("stdout started")

	reply, published := s.await(wire.Control, must(s.Send(wire.Control, "kernel_info_request", object{})))
	s.want(reply, `{"status": "ok"}`)
	s.wantPublished(published, "busy", "idle")
	heart := zmq4.NewReq(t.Context())
	defer heart.Close()
	_, address := s.connection.Address(wire.Heartbeat)
	err := errors.Join(heart.Dial("tcp://"+address), heart.Send(zmq4.NewMsgString("ping")))
	if err != nil || string(must(heart.Recv()).Bytes()) != "ping" {
		t.Errorf("the heartbeat was not echoed: %v", err)
	}

	s.signals <- os.Interrupt
	_, published = s.await(wire.Shell, cell)
	s.wantPublished(published, "error Interrupted", "idle")
}

func TestAnInterruptWithNoCellRunningIsForgotten(t *testing.T) {
	s := start(t)
	reply, _ := s.await(wire.Control, must(s.Send(wire.Control, "interrupt_request", object{})))
	s.want(reply, `{"status": "ok"}`)
	reply, _ = s.run("pause 10")
	s.want(reply, `{"status": "ok"}`)
}

func TestTheKernelOutlivesItsEngine(t *testing.T) {
	s := start(t)
	cell := s.begin("out started\nhang MatMul")
	s.skipTo("stdout started")
	s.interrupt()
	s.skipTo("interrupt again")
	time.Sleep(1500 * time.Millisecond) // to read that
	s.interrupt()
	reply, _ := s.await(wire.Shell, cell)
	s.want(reply, `{"ename": "EngineRestart"}`)
	reply, _ = s.run("signal 9")
	s.want(reply, `{"ename": "EngineRestart"}`)
	reply, _ = s.run("add 1")
	s.want(reply, `{"status": "ok", "execution_count": 3}`)
}

func TestManyLinesArriveWholeInFewMessages(t *testing.T) {
	s := start(t)
	const lines = 100_000
	_, published := s.request("execute_request", object{"code": fmt.Sprint("lines ", lines), "allow_stdin": false}) // as nbclient does
	var got, want strings.Builder
	for _, message := range published[2 : len(published)-1] {
		got.WriteString(strings.TrimPrefix(message, "stdout "))
	}
	for i := range lines {
		fmt.Fprintln(&want, i)
	}
	if got.String() != want.String() || len(published) > lines/100 {
		t.Errorf("got %d bytes in %d messages, want %d bytes in few", got.Len(), len(published), want.Len())
	}
}

func TestSplitCharactersAreRejoined(t *testing.T) {
	s := start(t)
	_, published := s.run(`out "\xe2\x82"` + "\npause 80\n" + `out "\xac"`)
	s.wantPublished(published, "busy", "input 1", "stdout €", "idle")
}

func TestAnEndlessPrinterIsInterruptible(t *testing.T) {
	s := start(t)
	cell := s.begin("lines -1")
	s.skipTo("more text than a browser can show")
	s.interrupt()
	reply, _ := s.await(wire.Shell, cell)
	s.want(reply, `{"ename": "Interrupted"}`)
}

func TestOutputBetweenCellsGoesToTheLastOne(t *testing.T) {
	s := start(t)
	trigger := filepath.Join(t.TempDir(), "trigger")
	cell := s.begin("when " + trigger)
	s.await(wire.Shell, cell)
	s.request("execute_request", object{"code": "add 1", "silent": true})
	if err := os.WriteFile(trigger, []byte("late"), 0o600); err != nil {
		t.Fatal(err)
	}
	if m := s.skipTo("stdout late"); m.ParentID != cell {
		t.Errorf("its parent is %q, want %q", m.ParentID, cell)
	}
}

func TestInputComesFromTheClientThatRanTheCell(t *testing.T) {
	s := start(t).anotherClient()
	for value, want := range map[string]string{"Ada": `read "Ada\n" <nil>`, "\x04": `read "" EOF`} {
		cell := s.begin("read")
		if m := must(s.Next(wire.Stdin)); m.Header.Type != "input_request" || m.ParentID != cell {
			t.Fatalf("got %+v on stdin", m)
		}
		must(s.Send(wire.Stdin, "input_reply", object{"value": value}))
		_, published := s.await(wire.Shell, cell)
		s.wantPublished(published[2:], "stdout "+want+"\n", "idle")
	}

	cell := s.begin("read")
	must(s.Next(wire.Stdin))
	s.interrupt()
	reply, _ := s.await(wire.Shell, cell)
	s.want(reply, `{"ename": "Interrupted"}`)

	_, published := s.request("execute_request", object{"code": "read", "allow_stdin": false})
	s.wantPublished(published[2:], "stdout read \"\" EOF\n", "idle")
}

func TestCursorsCountCodePoints(t *testing.T) {
	s := start(t)
	reply, _ := s.request("complete_request", object{"code": "😀é.Max()", "cursor_pos": 6})
	s.want(reply, `{"matches": ["Max", "Maximum"], "cursor_start": 3, "cursor_end": 6}`)
	reply, _ = s.request("complete_request", object{"code": "zz", "cursor_pos": 99})
	s.want(reply, `{"matches": [], "cursor_start": 2, "cursor_end": 2}`)
	reply, _ = s.request("inspect_request", object{"code": "😀é.Max()", "cursor_pos": 2})
	s.want(reply, `{"found": true, "data": {"text/plain": "help on 😀é"}, "metadata": {}}`)
	reply, _ = s.request("is_complete_request", object{"code": "for {"})
	s.want(reply, `{"status": "incomplete"}`)
	reply, _ = s.request("is_complete_request", object{"code": "for {}"})
	s.want(reply, `{"status": "complete"}`)
	for code, status := range map[string]string{"x := := 1": "invalid", "f())": "invalid", "%who\n!ls 'a\nx?": "complete"} {
		reply, _ = s.request("is_complete_request", object{"code": code})
		s.want(reply, `{"status": "`+status+`"}`)
	}
}

func TestHistory(t *testing.T) {
	s := start(t)
	for _, code := range []string{"add 1", "state", "add 1", "add 22"} {
		s.run(code)
	}
	for want, query := range map[string]object{
		`[[1,3,"add 1"],[1,4,"add 22"]]`:             {"hist_access_type": "tail", "n": 2},
		`[[1,1,["add 1",null]],[1,2,["state","1"]]]`: {"hist_access_type": "range", "start": 1, "stop": 3, "output": true},
		`[]`:                            {"hist_access_type": "range", "session": -1},
		`[[1,1,"add 1"],[1,3,"add 1"]]`: {"hist_access_type": "search", "pattern": "a* ?"},
		`[[1,3,"add 1"]]`:               {"hist_access_type": "search", "pattern": "a* ?", "unique": true},
	} {
		reply, _ := s.request("history_request", query)
		s.want(reply, `{"history": `+want+`}`)
	}
}

func TestCommsAreClosed(t *testing.T) {
	s := start(t)
	must(s.Send(wire.Shell, "comm_open", object{"comm_id": "c1", "target_name": "jupyter.widget"}))
	s.want(contentOf(s.skipTo("comm_close")), `{"comm_id": "c1", "data": {}}`)
	reply, _ := s.request("comm_info_request", object{})
	s.want(reply, `{"status": "ok", "comms": {}}`)
}

func TestEveryRequestIsAnswered(t *testing.T) {
	s := start(t)
	for _, msgType := range []string{"execute_request", "complete_request", "history_request", "debug_request", "create_subshell_request"} {
		for _, channel := range []wire.Channel{wire.Shell, wire.Control} {
			reply, published := s.await(channel, must(s.Send(channel, msgType, object{"code": 7})))
			s.want(reply, `{"status": "error", "ename": "ProtocolError"}`)
			s.wantPublished(published, "busy", "idle")
		}
	}
}

func TestShutdownEndsARunningCellAndItsEngine(t *testing.T) {
	s := start(t)
	cell := s.begin("pid\nhang MatMul")
	pid := must(strconv.Atoi(contentOf(s.skipTo("stdout"))["text"].(string)))
	must(s.Send(wire.Control, "shutdown_request", object{"restart": true}))
	s.want(contentOf(must(s.Next(wire.Control))), `{"status": "ok", "restart": true}`)
	reply, _ := s.await(wire.Shell, cell)
	s.want(reply, `{"status": "error"}`)
	<-s.stopped
	if err := syscall.Kill(pid, 0); err == nil {
		t.Errorf("the engine, process %d, is still there", pid)
	}
}

func TestAFloodOfTextGoesToAFileWithNoLineLost(t *testing.T) {
	s := start(t)
	const lines = 400_000
	_, messages, _ := s.Await(wire.Shell, s.begin(fmt.Sprint("lines ", lines)))
	var got, want strings.Builder
	note := ""
	for _, m := range messages {
		if text, ok := contentOf(m)["text"].(string); ok {
			got.WriteString(text)
		} else if data, ok := contentOf(m)["data"].(object); ok {
			note = data["text/plain"].(string)
		}
	}
	if got.Len() > textAllowance+1<<18 || !strings.HasSuffix(note, "\n399999") {
		t.Fatalf("got %d bytes, and the note %q", got.Len(), note)
	}
	file := regexp.MustCompile(`\S+\.txt`).FindString(note)
	defer os.Remove(file)
	got.Write(must(os.ReadFile(file)))
	for i := range lines {
		fmt.Fprintln(&want, i)
	}
	if got.String() != want.String() {
		t.Errorf("the messages and %s hold %d bytes, want %d", file, got.Len(), want.Len())
	}
	_, published := s.run("out again")
	s.wantPublished(published[2:], "stdout again", "idle")
}

func TestADraggedSliderRunsOnlyItsLatestValue(t *testing.T) {
	s := start(t)
	s.begin("slider\nblock")
	slider := contentOf(s.skipTo("IntSliderModel"))["comm_id"]
	s.skipTo(widget.ViewMIME)
	for _, value := range []any{1, 2, 3, 50, 101, 2.5, "x"} { // they wait for the cell
		must(s.Send(wire.Shell, "comm_msg", object{"comm_id": slider, "data": object{"method": "update", "state": object{"value": value}}}))
	}
	s.interrupt()
	if m := s.skipTo(`"outputs"`); !strings.Contains(summary(m), "[50]") {
		t.Errorf("the first call gave %s", summary(m))
	}
	must(s.Send(wire.Shell, "comm_msg", object{"comm_id": slider, "data": object{"method": "request_state"}}))
	s.skipTo(`"value":50`)
	if reply, _ := s.request("comm_info_request", object{"target_name": widgetTarget}); reply["comms"].(object)[slider.(string)] == nil {
		t.Errorf("got %v", reply)
	}
}

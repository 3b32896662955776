package sink

import (
	"io"
	"os"
	"time"
)

// DivertStdout sends what Go code writes to os.Stdout to w, until restore has
// been called. If it cannot, the text goes where it did.
func DivertStdout(w io.Writer) (restore func()) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(w, reader)
	}()
	original := os.Stdout
	os.Stdout = writer
	return func() {
		os.Stdout = original
		_ = writer.Close()
		_ = reader.SetReadDeadline(time.Now().Add(5 * time.Second)) // a process that was left running may hold the pipe
		<-copied
		_ = reader.Close()
	}
}

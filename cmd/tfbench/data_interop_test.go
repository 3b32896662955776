//go:build interop

package main

import (
	"io"
	"strings"
	"testing"
)

func TestThePipelinesCellsRun(t *testing.T) {
	b := &bench{out: io.Discard}
	err := b.run(func() error {
		k := mustLaunch(t, b)
		defer k.stop()
		for _, name := range []string{"images", "records", "save-image"} {
			if _, err := k.run(strings.Join(cellsOf(name, goCells), "\n")); err != nil {
				return err
			}
			if s, err := k.timer(goCells, 1)(); err != nil || !(s.result > 0) {
				t.Errorf("%s: got %v and %v, want a positive result", name, s.result, err)
			}
		}
		if err := pipelines("stream")(k, 640); err != nil {
			return err
		}
		_, err := k.run("stop()\nabandon(2)")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

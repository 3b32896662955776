package tfio

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/install"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const saverFolder = "TFIO_TEST_SAVER_FOLDER"

func TestMain(m *testing.M) {
	must(install.Ensure(context.Background(), os.Stderr))
	if dir := os.Getenv(saverFolder); dir != "" {
		saveForever(dir)
	}
	os.Exit(m.Run())
}

// saveForever writes lists whose first and last entries agree and whose size keeps changing.
func saveForever(dir string) {
	for round := 0; ; round++ {
		filler := tf.Const(make([]float32, 1000*(round%7)))
		for _, ext := range listFormats {
			check(Save(filepath.Join(dir, "t"+ext), []*tf.Tensor{tf.Const(round), filler, tf.Const(round)}))
		}
		if round == 0 {
			fmt.Println("saving")
		}
	}
}

// A stopped process shows what a kill at that moment would leave, so one child
// serves for many moments. In the end it is really killed.
func TestKilledSaveLeavesALoadableFile(t *testing.T) {
	dir := t.TempDir()
	saver := exec.Command(must(os.Executable()))
	saver.Env = append(os.Environ(), saverFolder+"="+dir)
	out := must(saver.StdoutPipe())
	check(saver.Start())
	defer func() { _ = saver.Process.Kill() }()
	must(bufio.NewReader(out).ReadString('\n'))
	wantWhole := func() {
		for _, ext := range listFormats {
			got := must(Load(filepath.Join(dir, "t"+ext)))
			wantSame(t, ext, got[0], got[2])
		}
	}
	for i := range 200 {
		time.Sleep(time.Duration(i%20) * 100 * time.Microsecond)
		check(saver.Process.Signal(syscall.SIGSTOP))
		must(syscall.Wait4(saver.Process.Pid, nil, syscall.WUNTRACED, nil))
		wantWhole()
		check(saver.Process.Signal(syscall.SIGCONT))
	}
	check(saver.Process.Kill())
	wantError(t, saver.Wait(), "killed")
	wantWhole()

	prefix := filepath.Join(dir, "t.ckpt")
	check(Save(prefix, []*tf.Tensor{tf.Const(-1)}))
	wantSame(t, "the next save", must(Load(prefix))[0], tf.Const(-1))
	if files := must(filepath.Glob(prefix + "*")); len(files) != 2 {
		t.Errorf("the next save left %v", files)
	}
	if hidden := must(filepath.Glob(filepath.Join(dir, ".*"))); len(hidden) != 0 {
		t.Errorf("the killed save's %v stayed", hidden)
	}
}

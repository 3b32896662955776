package tfio

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestAFolderOpensItsLatestCheckpoint(t *testing.T) {
	t.Chdir(t.TempDir())
	check(os.Mkdir("run", 0o777))
	_, err := Load("run")
	wantError(t, err, "run", "holds no checkpoint")
	check(Save("run/é.ckpt-1", []*tf.Tensor{tf.Const(1)}))
	check(Save("run/é.ckpt-2", []*tf.Tensor{tf.Const(2)}))
	_, err = Load("run")
	wantError(t, err, "give a prefix", "run/é.ckpt-1")

	const earlier = "all_model_checkpoint_paths: \"é.ckpt-1\"\n"
	for _, state := range []string{
		`model_checkpoint_path: "\303\251.ckpt-2"` + "\n" + earlier,
		earlier + `model_checkpoint_path: "/gone/it\'s/é.ckpt-2"`,
		"\ufeff" + `model_checkpoint_path: "C:\\run\\é.ckpt-2"` + "\r\n",
	} {
		check(os.WriteFile("run/checkpoint", []byte(state), 0o666))
		wantSame(t, state, must(Load("run"))[0], tf.Const(2))
		wantSame(t, state, must(Load("run/checkpoint"))[0], tf.Const(2))
	}
	original := filepath.Join(t.TempDir(), "é.ckpt-2")
	check(Save(original, []*tf.Tensor{tf.Const(3)}))
	check(os.WriteFile("run/checkpoint", fmt.Appendf(nil, "model_checkpoint_path: %q", original), 0o666))
	wantSame(t, "a copy of a folder", must(Load("run"))[0], tf.Const(2))

	for state, cause := range map[string]string{"": "empty", earlier: "no model_checkpoint_path", `model_checkpoint_path: "ckpt-3"`: `"ckpt-3"`} {
		check(os.WriteFile("run/checkpoint", []byte(state), 0o666))
		_, err := Load("run")
		wantError(t, err, "run/checkpoint", cause)
	}
}

func TestWhatIsNoArrayIsLeftOutByName(t *testing.T) {
	t.Chdir(t.TempDir())
	var notices string
	notice.SetPrinter(func(text string) { notices += text })
	defer notice.SetPrinter(notice.ToStderr)
	notice.Forget()
	tensors := []*tf.Tensor{tf.Op("OptionalNone", nil, nil)[0], tf.Const(4)}
	tf.Op("SaveV2", []any{"t.ckpt", []string{"rows", "w"}, []string{"", ""}, tensors}, nil)
	wantSameNamed(t, "t.ckpt", map[string]*tf.Tensor{"w": tensors[1]})
	if !strings.Contains(notices, `"rows"`) {
		t.Errorf("got the notices %q", notices)
	}
}

func TestOtherFilesOfTensorFlowAreRefusedByName(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"old.ckpt", "old-100", "sharded-00000-of-00002"} {
		tf.Op("Save", []any{path, []string{"w"}, []any{tf.Ones(2)}}, nil)
	}
	for path, cause := range map[string]string{
		"old.ckpt": "V1", "old-100": "V1", "sharded": "V1", "m.ckpt.meta": "prefix m.ckpt", "m.tflite": "tf.lite.Interpreter",
		"m.data-00000-of-00001": "prefix, m", "a.tfrecord": "tfdata.Records", "a.csv.gz": "LoadCSV", "ckpt-9": "ckpt-9.index", "g.pb": "LoadGraph",
	} {
		_, err := Load(path)
		wantError(t, err, path, cause)
	}
}

// Package foreign words the refusal of TensorFlow's formats that tfrepl does not
// read, with the Python that converts each. tfio's interop test runs that Python.
// It imports nothing of tfrepl's.
package foreign

import (
	"fmt"
	"path/filepath"
	"strings"
)

// The Python that converts a .meta file, a .tflite file and a V1 checkpoint at path.
const (
	ConvertMeta = `v1 = tf.compat.v1; v1.disable_eager_execution(); s = v1.Session(); v1.train.import_meta_graph(path).restore(s, prefix); ` +
		`tf.io.write_graph(v1.graph_util.convert_variables_to_constants(s, s.graph_def, output_names), ".", "frozen.pb", as_text=False)`
	ConvertLite = `m = tf.lite.Interpreter(path); np.savez("w.npz", **{d["name"]: m.get_tensor(d["index"]) for d in m.get_tensor_details() if d["name"] in wanted})`
	ConvertV1   = `r = tf.train.load_checkpoint(path); np.savez("w.npz", **{n: r.get_tensor(n) for n in r.get_variable_to_shape_map()})`
)

// Refusal returns the error for a path whose extension is .meta or .tflite, or else nil.
func Refusal(path string) error {
	switch ext := filepath.Ext(path); strings.ToLower(ext) {
	case ".meta":
		return fmt.Errorf("a .meta file is a graph of TensorFlow 1 without its weights, which tfio.LoadNamed reads by the prefix %s; "+
			"to run it, freeze it for tf.LoadGraph in Python: %s", strings.TrimSuffix(path, ext), ConvertMeta)
	case ".tflite":
		return fmt.Errorf("only TensorFlow Lite runs a .tflite file; load the SavedModel that it was made from, "+
			"or copy the weights that you want in Python: %s", ConvertLite)
	}
	return nil
}

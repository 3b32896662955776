package nn

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A SummaryWriter writes a log for TensorBoard. Each value is in the file when its
// method returns. Its methods take tensors that have values, or Go values, and may
// be called from any goroutine.
type SummaryWriter struct {
	dir string

	mu     sync.Mutex
	handle *tf.Tensor // nil once it is closed
}

// NewSummaryWriter starts a new file of events in dir, which it makes if need be.
func NewSummaryWriter(dir string) (*SummaryWriter, error) {
	// TensorFlow would take a path such as gs://bucket for a URL.
	absolute, err := filepath.Abs(dir)
	if dir == "" {
		err = errors.New("the folder's name is empty")
	}
	if err == nil {
		err = os.MkdirAll(absolute, 0o777)
	}
	w := &SummaryWriter{dir: dir}
	if err == nil {
		err = eagerly(func() {
			const queued, flushMillis = 1000, 120_000
			w.handle = tf.Op("SummaryWriter", nil, nil)[0]
			tf.Op("CreateSummaryFileWriter", []any{w.handle, absolute, queued, flushMillis, ".v2"}, nil)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("log to %s: %w", dir, err)
	}
	return w, nil
}

// Scalar logs a number.
func (w *SummaryWriter) Scalar(tag string, value any, step int) error {
	return w.write("Scalar", tag, value, func(x *tf.Tensor) {
		if x.Size() != 1 {
			panic(misuse("Scalar", "want one number", x))
		}
		tf.Op("WriteScalarSummary", []any{w.handle, step, tag, x.Cast(tf.Float64).Reshape()}, nil)
	})
}

// Histogram logs how the values, which must be finite, are distributed.
func (w *SummaryWriter) Histogram(tag string, values any, step int) error {
	return w.write("Histogram", tag, values, func(x *tf.Tensor) {
		tf.Op("WriteHistogramSummary", []any{w.handle, step, tag, x.Cast(tf.Float64)}, nil)
	})
}

// Image logs an image [height, width, channels], or a batch of them, with 1, 3 or 4
// channels. Floats run from 0 to 1, and uint8 from 0 to 255.
func (w *SummaryWriter) Image(tag string, images any, step int) error {
	return w.write("Image", tag, images, func(x *tf.Tensor) {
		if x.Rank() < 3 || x.Rank() > 4 || x.Size() == 0 || !slices.Contains([]int{1, 3, 4}, lastDim(x)) || !isFloat(x) && x.DType() != tf.Uint8 {
			panic(misuse("Image", "want floats or uint8 [height, width, channels], or a batch of them, with 1, 3 or 4 channels", x))
		}
		if x.Rank() == 3 {
			x = x.ExpandDims(0)
		}
		if isFloat(x) { // which the op would stretch to each image's own range
			x = widened(x).Clip(0, 1).Mul(255).Round().Cast(tf.Uint8)
		}
		tf.Op("WriteImageSummary", []any{w.handle, step, tag, x, []uint8{255, 0, 0, 255}}, tf.Attrs{"max_images": rows(x)})
	})
}

func (w *SummaryWriter) write(owner, tag string, value any, op func(x *tf.Tensor)) error {
	if w == nil {
		return fmt.Errorf("log %s: the writer is nil", tag)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	err := os.ErrClosed
	if w.handle != nil {
		err = eagerly(func() {
			x := tensorOf(owner, "value", value)
			if !x.HasValue() {
				panic(misuse(owner, "a tensor of a trace has no value; return it, and log it after the call", x))
			}
			op(x)
			tf.Op("FlushSummaryWriter", []any{w.handle}, nil)
		})
	}
	if err != nil {
		return fmt.Errorf("log %s to %s: %w", tag, w.dir, err)
	}
	return nil
}

// Close ends the file. Only the first call counts.
func (w *SummaryWriter) Close() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	handle := w.handle
	w.handle = nil
	if handle == nil {
		return nil
	}
	return eagerly(func() { tf.Op("CloseSummaryWriter", []any{handle}, nil) })
}

// String returns the writer's folder.
func (w *SummaryWriter) String() string { return "TensorBoard log in " + w.dir }

func eagerly(f func()) error { return tf.Try(func() { tf.Eagerly(f) }) }

// runLogs are those of a trainer's LogDir, in Keras's folders and under its tags.
// A nil one writes nothing.
type runLogs struct{ train, validation *SummaryWriter }

func openLogs(t Trainer) (logs *runLogs, err error) {
	if t.LogDir == "" {
		return nil, nil
	}
	logs = &runLogs{}
	logs.train, err = NewSummaryWriter(filepath.Join(t.LogDir, "train"))
	if err == nil && t.Validation != nil {
		logs.validation, err = NewSummaryWriter(filepath.Join(t.LogDir, "validation"))
	}
	if err != nil {
		return nil, errors.Join(err, logs.close())
	}
	return logs, nil
}

func (l *runLogs) write(report Report, t Trainer) error {
	if l == nil {
		return nil
	}
	errs := []error{l.train.Scalar("epoch_learning_rate", t.Optimizer.Rate(), report.Epoch)}
	for _, name := range reportOrder(report.Values) {
		w := l.train
		plain, validates := strings.CutPrefix(name, validationPrefix)
		if validates {
			w = l.validation
		}
		errs = append(errs, w.Scalar("epoch_"+plain, report.Values[name], report.Epoch))
	}
	var weights map[string]*tf.Tensor
	if err := tf.Try(func() { weights = NamedWeights(t.Model) }); err != nil {
		notice.Give("LogDir gets no histograms of the weights, because of %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if isFloat(weights[name]) {
			errs = append(errs, l.train.Histogram(name, weights[name], report.Epoch))
		}
	}
	return errors.Join(errs...)
}

func (l *runLogs) close() error {
	if l == nil {
		return nil
	}
	return errors.Join(l.train.Close(), l.validation.Close())
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

// replayContest times tfrepl test against nbval, on notebooks with the same
// cells and the same recorded outputs.
func replayContest(b *bench, r row, c *contest) error {
	for i := range r.count {
		sum := fmt.Sprintln(64 * (i + 1))
		inGo := recorded([]string{"", "", sum, "(4, 4)\n"},
			fmt.Sprintf("x := tf.Ones(4, 4).Mul(%d)", i+1),
			"y := x.MatMul(tf.Ones(4, 4)).Relu()",
			"fmt.Println(int(y.Sum().Item()))",
			`fmt.Printf("(%d, %d)\n", y.Shape()[0], y.Shape()[1])`)
		inPython := recorded([]string{"", "", sum, "(4, 4)\n"},
			fmt.Sprintf("import tensorflow as tf\nx = tf.ones((4, 4)) * %d", i+1),
			"y = tf.nn.relu(x @ tf.ones((4, 4)))",
			"print(int(tf.reduce_sum(y)))",
			"print(y.shape)")
		inPython.Metadata = map[string]any{"kernelspec": map[string]any{"name": "python3", "display_name": "Python", "language": "python"}}
		inPython.Cells[0].AddTag("nbval-ignore-output") // the import logs
		for folder, nb := range map[string]*ipynb.Notebook{"go": inGo, "python": inPython} {
			if err := os.MkdirAll(filepath.Join(b.dir, folder), 0o777); err != nil {
				return err
			}
			if err := nb.Write(filepath.Join(b.dir, folder, fmt.Sprint(i, ".ipynb"))); err != nil {
				return err
			}
		}
	}
	c.sides = []sampler{
		b.timedCommand(b.tfrepl, "test", "--parallel", "1", "go"), // as nbval runs them
		b.timedCommand(b.python, "-m", "pytest", "--nbval", "--nbval-current-env", "python"),
	}
	return nil
}

// recorded returns a notebook whose cells have run and printed these texts.
func recorded(printed []string, sources ...string) *ipynb.Notebook {
	nb := ipynb.New(sources...)
	for i, cell := range nb.Cells {
		cell.ExecutionCount = i + 1
		if printed[i] != "" {
			cell.Outputs = []ipynb.Output{{Type: ipynb.Stream, Name: "stdout", Text: printed[i]}}
		}
	}
	return nb
}

func (b *bench) timedCommand(name string, args ...string) sampler {
	return func() (sample, error) {
		began := time.Now()
		err := finish(b.command(name, args...))
		return sample{cost: time.Since(began).Seconds()}, err
	}
}

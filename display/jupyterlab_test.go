//go:build interop

package display_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	screenshots = flag.String("screenshots", "", "a folder for screenshots of JupyterLab in both themes")
	otherBook   = flag.String("notebook", "", "a notebook to run in JupyterLab in place of the test's own")
)

// gallery has a cell for each kind of output.
var gallery = []string{
	`tf.Const([][]float32{{-4, -0.5, 0}, {1, 2.25, 4}})`,
	`tf.Const([]float64{1, math.NaN()})`,
	`tf.Const([]string{"<img id=injected src=x>", "$5 or $6"})`,
	`tf.RandomUniform(8, 12, 3)`,
	`display.Plot([]float64{3, 1, 2}).Title("Plot")`,
	`g := tf.NewGraph(); x := g.Placeholder("x", tf.Float32, 2, 2); x.MatMul(x); g`,
	`type note string
func (n note) Display() any { return display.Markdown("**" + string(n) + "**") }
live := display.NewLive(note("first"))`,
	`bar := display.NewProgress("steps", 3)
for range 3 { time.Sleep(150 * time.Millisecond); bar.Add(1) }
bar.Finish(nil)
live.Update(note("second"))`,
}

// leastContrast finds the table cell that is hardest to read, by WCAG's ratio.
const leastContrast = `(() => {
	const parse = color => [...color.match(/[\d.]+/g).map(Number), 1].slice(0, 4);
	const over = (top, under) => under.map((c, i) => top[i] * top[3] + c * (1 - top[3]));
	const ground = e => e ? over(parse(getComputedStyle(e).backgroundColor), ground(e.parentElement)) : [255, 255, 255];
	const linear = c => c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4;
	const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
	return Math.min(...[...document.querySelectorAll('.jp-OutputArea td')].map(td => {
		const ratio = light(over(parse(getComputedStyle(td).color), ground(td))) / light(ground(td));
		return Math.max(ratio, 1 / ratio);
	}));
})()`

const panel = "window.jupyterapp.shell.currentWidget"

func openNotebook(t *testing.T, path string) *tab {
	page := openTab(t, serveJupyterLab(t, path), 1100, 900)
	page.await(panel + `.sessionContext.session.kernel.status == 'idle'`)
	page.eval(`jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())`, nil)
	return page
}

func TestJupyterLabShowsEveryKindOfOutput(t *testing.T) {
	path := *otherBook
	if path == "" {
		path = writeNotebook(t, gallery)
	}
	page := openNotebook(t, path)
	page.eval(`jupyterapp.commands.execute('notebook:clear-all-cell-outputs').then(() => jupyterapp.commands.execute('notebook:run-all-cells')).then(() => {})`, nil)
	page.await(panel + `.content.widgets.every(c => c.model.type != 'code' || c.model.executionCount || c.model.getMetadata('tags')?.includes('skip-execution'))`)
	var failures []string
	page.eval(panel+`.content.model.toJSON().cells.filter(c => !c.metadata.tags?.includes('raises-exception')).flatMap(c => c.outputs ?? []).flatMap(o => o.evalue ?? [])`, &failures)
	if len(failures) > 0 {
		t.Fatalf("cells failed: %q", failures)
	}
	if *otherBook == "" {
		checkGallery(t, page)
	}
	for _, theme := range []string{"Light", "Dark"} {
		page.eval(`jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab `+theme+`'}).then(() => {})`, nil)
		page.await(`document.body.dataset.jpThemeName == 'JupyterLab ` + theme + `' && !document.getElementById('jupyterlab-splash')`)
		if *screenshots != "" {
			captureNotebook(page, filepath.Join(*screenshots, strings.ToLower(theme)+".png"))
		}
		if *otherBook == "" {
			var contrast float64
			page.eval(leastContrast, &contrast)
			if contrast < 4.5 {
				t.Errorf("%s theme: a table's cell has a contrast of %.1f", theme, contrast)
			}
		}
	}
}

func checkGallery(t *testing.T, page *tab) {
	const outputs = `[...document.querySelectorAll('.jp-OutputArea-output')]`
	page.await(outputs + `.some(o => o.querySelector('strong')?.textContent == 'second')`)
	page.await(outputs + `.filter(o => o.querySelector('img')?.naturalWidth > 100).length == 3`)
	var shown []struct{ MIME, Text string }
	page.eval(outputs+`.map(o => ({mime: o.dataset.mimeType, text: o.textContent}))`, &shown)
	want := [][2]string{
		{"text/html", "2.25"}, {"text/html", "1 NaN at [1]"}, {"text/html", "$5 or $6"},
		{"text/html", "float32[8,12,3]"}, {"image/png", ""}, {"text/html", ""}, {"text/markdown", "second"}, {"text/plain", "steps 3/3"},
	}
	if len(shown) != len(want) {
		t.Fatalf("the outputs are %q", shown)
	}
	for i, w := range want {
		if shown[i].MIME != w[0] || !strings.Contains(shown[i].Text, w[1]) {
			t.Errorf("output %d is %q, want %q", i, shown[i], w)
		}
	}
	var unwanted int
	page.eval(`document.querySelectorAll('#injected, .jp-OutputArea mjx-container').length`, &unwanted)
	if unwanted > 0 {
		t.Error("a tensor's string was taken for markup or maths")
	}
	var shades int
	page.eval(`new Set([...document.querySelector('.jp-OutputArea table').querySelectorAll('td')].map(td => getComputedStyle(td).backgroundColor)).size`, &shades)
	if shades != 6 {
		t.Errorf("six values have %d shades", shades)
	}
}

// captureNotebook makes the window as tall as the notebook for a screenshot.
func captureNotebook(page *tab, path string) {
	var bottom float64
	page.resize(1100, 16_000)
	time.Sleep(2 * time.Second) // Nothing tells when the cells have been laid out again.
	page.eval(`document.querySelector('.jp-WindowedPanel-outer').scrollTop = 0`, nil)
	page.eval(`[...document.querySelectorAll('.jp-Cell')].at(-1).getBoundingClientRect().bottom`, &bottom)
	page.resize(1100, int(bottom)+40)
	time.Sleep(time.Second)
	page.screenshot(path)
}

func writeNotebook(t *testing.T, sources []string) string {
	var cells []object
	for i, source := range sources {
		cells = append(cells, object{"id": fmt.Sprint("cell", i), "cell_type": "code", "source": source, "metadata": object{}, "outputs": []any{}, "execution_count": nil})
	}
	path := filepath.Join(t.TempDir(), "gallery.ipynb")
	writeJSON(t, path, object{
		"nbformat": 4, "nbformat_minor": 5, "cells": cells,
		"metadata": object{"kernelspec": object{"name": "tfrepl", "display_name": "tfrepl", "language": "go"}},
	})
	return path
}

func writeJSON(t *testing.T, path string, v any) {
	data, err := json.Marshal(v)
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, data, 0o666))
}

// serveJupyterLab returns the address of a notebook in a server on loopback
// that has the tfrepl kernel and none of the user's settings.
func serveJupyterLab(t *testing.T, notebook string) string {
	home, token := t.TempDir(), rand.Text()
	binary := filepath.Join(home, "tfrepl")
	for _, command := range [][]string{{"go", "build", "-o", binary, "../cmd/tfrepl"}, {binary, "kernel", "install", "--prefix", home}} {
		if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, out)
		}
	}
	for name, settings := range map[string]object{
		"notebook-extension/tracker":      {"windowingMode": "none"}, // Every cell is in the page.
		"docmanager-extension/plugin":     {"autosave": false},
		"apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": false},
	} {
		writeJSON(t, filepath.Join(home, "config/lab/user-settings/@jupyterlab", name+".jupyterlab-settings"), settings)
	}
	server := exec.Command(cmp.Or(os.Getenv("TFREPL_TEST_PYTHON"), "python3"), "-m", "jupyterlab", "--no-browser", "--allow-root",
		"--ip=127.0.0.1", "--port=0", "--IdentityProvider.token="+token, "--ServerApp.root_dir="+filepath.Dir(notebook),
		"--expose-app-in-browser", "--LabApp.extension_manager=readonly", "--ServerApp.terminals_enabled=False",
		"--ServerApp.jpserver_extensions=jupyter_lsp=False", "--FileCheckpoints.checkpoint_dir="+filepath.Join(home, "checkpoints"))
	server.Env = append(os.Environ(), "JUPYTER_CONFIG_DIR="+filepath.Join(home, "config"),
		"JUPYTER_DATA_DIR="+filepath.Join(home, "share/jupyter"), "JUPYTER_RUNTIME_DIR="+filepath.Join(home, "runtime"))
	start(t, server, func() { _ = server.Process.Signal(syscall.SIGTERM) })

	// The server writes this file once it listens.
	announcement := filepath.Join(home, "runtime", fmt.Sprintf("jpserver-%d.json", server.Process.Pid))
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var listening struct{ Port int }
		if data, err := os.ReadFile(announcement); err == nil && json.Unmarshal(data, &listening) == nil {
			return fmt.Sprintf("http://127.0.0.1:%d/lab/tree/%s?token=%s", listening.Port, filepath.Base(notebook), token)
		}
	}
	t.Fatal("JupyterLab did not start")
	return ""
}

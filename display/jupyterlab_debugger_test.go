//go:build interop

package display_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"
)

func TestJupyterLabDebugs(t *testing.T) {
	page := openNotebook(t, writeNotebook(t, []string{
		`type Config struct {
	Name  string
	Sizes []int
}

func score(x *tf.Tensor, config Config) *tf.Tensor {
	scale := 0.5
	hidden := x.Mul(scale).Tanh()
	total := hidden.Sum()
	return total
}`,
		`images := tf.Linspace(-2, 2, 24).Reshape(4, 6)
result := score(images, Config{"small", []int{4, 6}})
fmt.Println("the score is", result.Round().Abs().Item())`,
	}))
	page.resize(1400, 950)
	command := func(name string) { page.eval(fmt.Sprintf(`void jupyterapp.commands.execute(%q)`, name), nil) }
	element := func(selector, text string) string {
		return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.offsetParent && e.textContent.includes(%q))`, selector, text)
	}
	shows := func(selector, text string) {
		t.Helper()
		page.await(element(selector, text))
	}
	// mouse takes the middle of one element for the height, and of another across.
	mouse := func(down, across string, kinds ...string) {
		t.Helper()
		page.await(down + " && " + across)
		var at struct{ X, Y float64 }
		page.eval(fmt.Sprintf(`((d, a) => ({x: a.x + a.width / 2, y: d.y + d.height / 2}))(%s.getBoundingClientRect(), %s.getBoundingClientRect())`, down, across), &at)
		for _, kind := range kinds {
			page.call("Input.dispatchMouseEvent", object{"type": kind, "x": at.X, "y": at.Y, "button": "left", "clickCount": 1}, new(object))
		}
	}
	click := func(e string) {
		t.Helper()
		mouse(e, e, "mouseMoved", "mousePressed", "mouseReleased")
	}
	capture := func(name string) {
		if *screenshots != "" {
			page.screenshot(filepath.Join(*screenshots, name+".png"))
		}
	}
	const variable, currentLine = ".jp-DebuggerVariables-body jp-tree-item", ".jp-DebuggerEditor-highlight"

	// The function is declared before the debugger is on.
	command("notebook:run-cell-and-select-next")
	page.await(panel + `.content.widgets[0].model.executionCount`)
	// JupyterLab drops a click that comes while it is still asking the kernel about debugging.
	const isDebugging = `document.querySelector('[data-jp-debugger]')`
	for try := 0; try < 5 && !page.holdsWithin(isDebugging, 0); try++ {
		click(element(".jp-DebuggerBugButton", ""))
		page.holdsWithin(isDebugging, 20*time.Second)
	}
	mouse(element(".cm-line", "hidden := x"), element(".cm-breakpoint-gutter", ""), "mouseMoved", "mousePressed", "mouseReleased")
	shows(".jp-DebuggerBreakpoint", "")
	page.eval(panel+`.content.activeCellIndex = 1`, nil)
	command("notebook:run-cell")
	shows(currentLine, "hidden := x")
	shows(".jp-DebuggerCallstackFrame", "cell 2")
	shows(variable, "float32[4,6]")
	command("debugger:next")
	shows(currentLine, "total := hidden.Sum()")
	shows(variable, "hidden")
	click(element(variable, "config"))
	shows(variable+" jp-tree-item", "Sizes")
	capture("debugger")

	page.eval(`void jupyterapp.commands.execute('debugger:render-mime-variable', {name: 'hidden'})`, nil)
	shows(".jp-DebuggerRichVariable td", "0.76")
	capture("debugger-render")

	command("debugger:stepOut")
	shows(currentLine, "the score is")
	shows(variable, "result")
	command("debugger:continue")
	shows(".jp-OutputArea-output", "the score is 0")
	shows(variable, "images")
}

//go:build interop

package display_test

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestJupyterLabStaysInControl(t *testing.T) {
	page := openNotebook(t, writeNotebook(t, []string{
		`display.Interact(func(n int, gain float32, mode string, loud bool, name string, again bool) *display.Chart {
	if name == "boom" { panic("the name is boom") }
	fmt.Println("got", n, gain, mode, loud, name, again)
	return display.Plot(tf.Linspace(0, float64(n), 100).Sin().Mul(gain)).Size(400, 150)
}, display.Slider("a slider with a long label", 1, 20).Value(3), display.Slider("gain", 0, 2).Value(1), display.Dropdown("$a$ or $b$", "sin", "cos"),
	display.Checkbox("loud"), display.TextBox("name").Value("Ada"), display.Button("again"))`,
		`for i := 0; ; i++ { fmt.Println("line", i) }`,
	}))
	shows := func(text string) {
		t.Helper()
		page.await(fmt.Sprintf(`[...document.querySelectorAll('.jp-OutputArea-output')].some(o => o.textContent.includes(%q))`, text))
	}
	enter := func(selector, value string) {
		page.eval(fmt.Sprintf(`(e => { e.value = %q; for (const kind of ['input', 'change']) e.dispatchEvent(new Event(kind, {bubbles: true})) })(document.querySelector(%q))`, value, selector), nil)
	}
	capture := func(name string) {
		if *screenshots != "" {
			page.screenshot(filepath.Join(*screenshots, name+".png"))
		}
	}
	run := func(cell int) {
		page.eval(fmt.Sprintf(`%s.content.activeCellIndex = %d; void jupyterapp.commands.execute('notebook:run-cell')`, panel, cell), nil)
	}

	run(0)
	shows("got 3 1 sin false Ada false")
	page.eval(`document.querySelector('.noUi-handle').focus()`, nil)
	for range 12 {
		page.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": "ArrowRight"}, new(object))
	}
	shows("got 15 1 sin")
	shows("$a$ or $b$") // by now it would have been typeset
	enter(".widget-dropdown select", "cos")
	page.eval(`document.querySelector('.widget-checkbox input').click()`, nil)
	shows("got 15 1 cos true Ada false")
	enter(".widget-text input", "boom")
	shows("panic: the name is boom")
	enter(".widget-text input", "<b>Grace")
	shows("cos true <b>Grace false")
	page.eval(`document.querySelector('.widget-button').click()`, nil)
	shows("cos true <b>Grace true")
	capture("controls")

	page.eval(`jupyterapp.commands.execute('docmanager:save').then(() => { window.isOld = true })`, nil)
	page.call("Page.reload", object{}, new(object))
	page.await(`!window.isOld && document.querySelector('.widget-text input')`)
	enter(".widget-text input", "reloaded")
	shows("cos true reloaded false")

	page.eval(`window.stall = 0; window.tick = performance.now(); void setInterval(() => { stall = Math.max(stall, performance.now() - tick); tick = performance.now() }, 20)`, nil)
	run(1)
	shows("more text than a browser can show")
	page.eval(`void jupyterapp.commands.execute('notebook:interrupt-kernel')`, nil)
	shows("Interrupted")
	capture("flood")
	var stall float64
	page.eval("stall", &stall)
	t.Logf("the page's longest pause was %.0f ms", stall)
}

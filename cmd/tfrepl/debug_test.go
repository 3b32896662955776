package main

import "testing"

func TestDebuggingAtThePrompt(t *testing.T) {
	t.Parallel()
	p := openPrompt(t, t.TempDir())
	p.run("func half(n int) int { return 10 / n }")
	p.begin("%debug kept := half(5)")
	p.Await("(debug) ‸")
	p.Type("s\r")
	p.awaitText("in half")
	p.Type("n * 111\r")
	p.awaitText("555")
	p.Type("c\r")
	p.finish()

	for _, leave := range []string{ctrlC, ctrlD} {
		p.begin("%debug kept = half(1)")
		p.Await("(debug) ‸")
		p.Type(leave)
		p.finish("Interrupted")

		p.run("half(0)", "divide by zero")
		p.begin("%debug")
		p.Await("(debug) ‸")
		p.Type(leave)
		p.finish("in half")
	}
	p.run("kept + 40", "42")
}

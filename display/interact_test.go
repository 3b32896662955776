package display_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func ExampleInteract() {
	x := tf.Const(10.0)
	display.Interact(func(gain float64, negate bool) *tf.Tensor {
		if negate {
			gain = -gain
		}
		return x.Mul(gain)
	}, display.Slider("gain", 0, 2).Value(0.5), display.Checkbox("negate"))
	// Output:
	// gain = 0.5, negate = false
	// float64[] 5
}

func TestADropdownOfFloatsStartsAtAWholeNumber(t *testing.T) {
	r := listen(t, notebook)
	display.Interact(func(rate float64) float64 { return rate * 111 }, display.Dropdown("rate", 0.5, 1.0).Value(1))
	wantAll(t, r.shown[0].Data["text/plain"].(string), "111")
}

func TestAChangeReplacesAllThatTheFunctionGave(t *testing.T) {
	type mode string
	r := listen(t, notebook)
	display.Interact(func(n uint8, m mode, text string, pressed bool) (string, error) {
		fmt.Println("printed", n)
		display.Show(m)
		if pressed {
			return "", errors.New("pressed")
		}
		return text, nil
	}, display.Slider("n", 1, 9).Value(3), display.Dropdown("mode", []string{"a", "b"}), display.TextBox("text").Value("x"), display.Button("go"))
	panel := r.shown[0].Data[widget.MIME].(widget.Panel)
	if panel.Controls[0].Kind != widget.IntSlider {
		t.Fatalf("shown: %+v", r.shown)
	}
	change, _ := json.Marshal(widget.Change{ID: panel.ID, Values: []any{4, 1, "y", true}})
	if err := widget.Apply(string(change)); err != nil {
		t.Fatal(err)
	}
	wantAll(t, r.shown[0].Data["text/plain"].(string), "printed 3\n\n\"a\"\n\n\"x\"")
	wantAll(t, r.updates[0].Data["text/plain"].(string), "printed 4", `"b"`, "error: pressed")
	if len(r.shown) != 1 || len(r.updates) != 1 || r.updates[0].ID != panel.ID {
		t.Errorf("%d outputs and %d updates, want one of each", len(r.shown), len(r.updates))
	}
}

func TestMisusedControlsNameTheCause(t *testing.T) {
	for want, misuse := range map[string]func(){
		"want a function":         func() { display.Interact(3) },
		"one for each parameter":  func() { display.Interact(func(int) {}) },
		"0.5, which does not fit": func() { display.Interact(func(int) {}, display.Slider("n", 0, 9).Step(0.5)) },
		"300, which does not fit": func() { display.Interact(func(uint8) {}, display.Slider("n", 0, 300)) },
		"-1, which does not fit":  func() { display.Interact(func(uint) {}, display.Dropdown("n", 1, -1)) },
		"of type string":          func() { display.Interact(func(string) {}, display.Checkbox("b")) },
		"cannot have":             func() { display.Slider("n", 0, 9).Value(10) },
		"no option":               func() { display.Dropdown("n") },
	} {
		wantAll(t, panicOf(misuse), want)
	}
}

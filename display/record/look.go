package record

import (
	"image/color"
	"strconv"
)

// Chequer holds the two colours of the ground under transparent pixels.
var Chequer = [2]color.Gray{{Y: 0x99}, {Y: 0xcc}}

// TitleRows is the height in pixels of a title of one line over a grid of images.
const TitleRows = 52

// A Look is the earliest version of the views' drawing that gives an output as it is.
// It lets a replay overlook what a recording is too old to have.
type Look int

// The looks.
const (
	Unmarked  Look = iota // the output does not say
	Plain                 // the values, their labels, and a title of one line
	Annotated             // also a caption, a note, a chequered ground or a longer title
)

// Entry returns the look as an output's metadata has it under "tfrepl".
func (l Look) Entry() map[string]any { return map[string]any{"look": strconv.Itoa(int(l))} }

// LookOf reads an output's metadata.
func LookOf(metadata map[string]any) Look {
	ours, _ := metadata["tfrepl"].(map[string]any)
	text, _ := ours["look"].(string)
	version, _ := strconv.Atoi(text) // 0 if there is none
	return Look(version)
}

// IsRedrawn reports whether a new output has annotations that the recorded one is
// too old to have.
func IsRedrawn(recorded, got map[string]any) bool {
	return LookOf(recorded) == Unmarked && LookOf(got) >= Annotated
}

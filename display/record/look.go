package record

import "image/color"

// Chequer holds the two colours of the ground under transparent pixels.
var Chequer = [2]color.Gray{{Y: 0x99}, {Y: 0xcc}}

// TitleRows is the height in pixels of a title of one line over a grid of images.
const TitleRows = 52

// Look returns the entry of a picture's metadata, under "tfrepl", that says
// whether it has something that the first release did not draw.
func Look(hasAdditions bool) map[string]any {
	if hasAdditions {
		return map[string]any{"look": "2"}
	}
	return map[string]any{"look": "1"}
}

func lookOf(metadata map[string]any) any {
	ours, _ := metadata["tfrepl"].(map[string]any)
	return ours["look"]
}

// HasAdditions reports whether an output with this metadata has something that
// the first release did not draw.
func HasAdditions(metadata map[string]any) bool { return lookOf(metadata) == "2" }

// IsRedrawn reports whether a new output has additions that the recorded one is
// too old to have.
func IsRedrawn(recorded, got map[string]any) bool {
	return lookOf(recorded) == nil && HasAdditions(got)
}

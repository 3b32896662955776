package record

// LongLine is the most characters of a line that a report of a difference shows.
const LongLine = 200

// Neighbourhood cuts two long texts down to the part around their first difference.
func Neighbourhood(a, b string) (string, string) {
	const before = 60
	first, second := []rune(a), []rune(b)
	if max(len(first), len(second)) <= LongLine {
		return a, b
	}
	same := 0
	for same < min(len(first), len(second)) && first[same] == second[same] {
		same++
	}
	start := max(0, same-before)
	window := func(text []rune) string {
		end := min(len(text), start+LongLine-10)
		shown := string(text[start:end])
		if start > 0 {
			shown = "…" + shown
		}
		if end < len(text) {
			shown += "…"
		}
		return shown
	}
	return window(first), window(second)
}

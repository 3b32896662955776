package engine

import (
	"flag"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var cellRange = regexp.MustCompile(`^(\d+)(?:(-)(\d*))?$`)

// listHistory does %history, whose list outlasts an engine.
func (c *Client) listHistory(args []string) *Error {
	text, err := historyText(c.history, args)
	if err != nil {
		return &Error{Name: "error", Message: "%history: " + err.Error() + "; it takes [-n] [-l COUNT] [-g TEXT] [N | N-M]..."}
	}
	if text != "" {
		c.process.streams.catchUp(Event{Kind: Stdout, Text: text})
	}
	return nil
}

func historyText(cells []Cell, args []string) (string, error) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	numbered, last, holding := flags.Bool("n", false, ""), flags.Uint("l", math.MaxInt32, ""), flags.String("g", "", "")
	if err := flags.Parse(args); err != nil {
		return "", err
	}
	var ranges [][2]int
	for _, arg := range flags.Args() {
		parts := cellRange.FindStringSubmatch(arg)
		if parts == nil {
			return "", fmt.Errorf("%q is no cell's number", arg)
		}
		from, _ := strconv.Atoi(parts[1])
		to, err := strconv.Atoi(parts[3])
		if parts[2] == "" {
			to = from
		} else if err != nil {
			to = math.MaxInt
		}
		ranges = append(ranges, [2]int{from, to})
	}
	cells = slices.DeleteFunc(slices.Clone(cells), func(cell Cell) bool {
		isNamed := slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= cell.Count && cell.Count <= r[1] })
		return ranges != nil && !isNamed || !strings.Contains(cell.Code, *holding)
	})
	var text strings.Builder
	for _, cell := range cells[uint(len(cells))-min(uint(len(cells)), *last):] {
		code := strings.Trim(cell.Code, "\n")
		if *numbered || *holding != "" {
			code = fmt.Sprintf("%4d: %s", cell.Count, strings.ReplaceAll(code, "\n", "\n      "))
		}
		text.WriteString(code + "\n")
	}
	return text.String(), nil
}

package interp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/interp/internal/assist"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

const introduction = `A cell is Go: imports, declarations and statements, in any order. Its last
expression is shown, and kept as ` + check.ResultName + `. The standard library and the packages
tf, op, nn, tfio, tfdata and display need no import; try ?tf. %require names any other
module. Tab completes, and Shift-Tab explains what is at the cursor.
`

func (s *session) assistant() assist.Assistant {
	a := assist.Assistant{Scope: s.scope, Sources: s.sources}
	byWord := func(a, b string) int {
		return cmp.Or(strings.Compare(strings.TrimLeft(a, "%"), strings.TrimLeft(b, "%")), len(a)-len(b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(commands), byWord) {
		if c := commands[name]; c.usage != "" {
			a.Commands = append(a.Commands, assist.Command{Name: name, Usage: c.usage, Summary: c.summary, Details: c.details})
		}
	}
	return a
}

// width is the columns that a listing may take. It is fixed in a notebook, which records it.
func (e *execution) width() int {
	if to := e.out.Frontend(); to.Width > 0 && !to.Notebook {
		return to.Width
	}
	return 100
}

func help(e *execution, topic string) error {
	if _, ok := commands["%"+topic]; ok {
		topic = "%" + topic
	}
	if topic != "" {
		return explain(e, topic)
	}
	list := grid.Table{TextColumns: 3}
	for _, c := range e.assistant().Commands {
		list.Rows = append(list.Rows, []string{"", c.Usage, c.Summary})
	}
	return say(introduction+"\n"+list.Text(), nil)
}

func explain(e *execution, topic string) error {
	if topic == "" {
		return help(e, "")
	}
	return say(e.assistant().Explain(topic))
}

func showSource(e *execution, topic string) error {
	if topic == "" {
		return help(e, "")
	}
	return say(e.assistant().Source(caller.Context(), topic))
}

func listNames(e *execution, args string) error {
	return say(e.assistant().Names(strings.Fields(args), e.width()), nil)
}

func searchOps(e *execution, args string) error {
	return say(assist.SearchOps(strings.Fields(args), e.width()))
}

func say(text string, err error) error {
	if err == nil {
		_, err = fmt.Fprintln(os.Stdout, strings.TrimRight(text, "\n"))
	}
	return err
}

package kernel

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/kernel/wire"
)

// thisSession is the number of the only session: history ends with the kernel.
const thisSession = 1

// maxResultSize is how many characters of a cell's result the history keeps.
const maxResultSize = 4 << 10

type entry struct {
	line   int // the execution count
	code   string
	result any // its text, or nil
}

type history struct{ entries []entry }

// count returns the execution count of the latest cell.
func (h *history) count() int { return len(h.entries) }

func (h *history) add(code string) (count int) {
	h.entries = append(h.entries, entry{line: h.count() + 1, code: code})
	return h.count()
}

func (h *history) setResult(text string) {
	h.entries[h.count()-1].result = fmt.Sprintf("%.*s", maxResultSize, text)
}

func (h *history) answer(request *wire.Message) (object, error) {
	var query struct {
		Access               string `json:"hist_access_type"`
		Output, Unique       bool
		Session, Start, Stop int
		N                    *int
		Pattern              string
	}
	if err := json.Unmarshal(request.Content, &query); err != nil {
		return nil, err
	}
	found := slices.Clone(h.entries)
	switch query.Access {
	case "tail":
	case "range":
		isOurs := query.Session == 0 || query.Session == thisSession
		found = slices.DeleteFunc(found, func(e entry) bool {
			return !isOurs || e.line < query.Start || query.Stop > 0 && e.line >= query.Stop
		})
		query.N = nil
	case "search":
		glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(query.Pattern))
		pattern, err := regexp.Compile("^(?s:" + glob + ")$")
		if err != nil {
			return nil, err
		}
		latest := map[string]int{}
		for _, e := range found {
			latest[e.code] = e.line
		}
		found = slices.DeleteFunc(found, func(e entry) bool {
			return glob != "" && !pattern.MatchString(e.code) || query.Unique && latest[e.code] != e.line
		})
	default:
		return nil, fmt.Errorf("hist_access_type is %q, want range, tail or search", query.Access)
	}
	if query.N != nil && *query.N >= 0 {
		found = found[max(len(found)-*query.N, 0):]
	}

	rows := make([][]any, len(found))
	for i, e := range found {
		rows[i] = []any{thisSession, e.line, e.code}
		if query.Output {
			rows[i][2] = []any{e.code, e.result}
		}
	}
	return object{"history": rows}, nil
}

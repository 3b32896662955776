package profile

import (
	"cmp"
	"io"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// Write writes the profile for go tool pprof. The sample type "time" has the user's
// calls, with the activity as the tag "in". The type "ops" has TensorFlow's ops.
func (p *Profile) Write(w io.Writer) error {
	b := builder{functions: map[[2]string]*pprof.Function{}, locations: map[pprof.Line]*pprof.Location{}, Profile: &pprof.Profile{
		SampleType:        []*pprof.ValueType{{Type: "time", Unit: "nanoseconds"}, {Type: "ops", Unit: "nanoseconds"}},
		DefaultSampleType: "time",
		TimeNanos:         p.began.UnixNano(),
		DurationNanos:     int64(p.wall),
		// With this, pprof does not look for a binary to take names from.
		Mapping: []*pprof.Mapping{{ID: 1, File: "tfrepl", HasFunctions: true, HasFilenames: true, HasLineNumbers: true}},
	}}
	for _, s := range p.sortedStacks() {
		for activity, spent := range s.times {
			if spent > 0 {
				b.Sample = append(b.Sample, &pprof.Sample{
					Location: b.stack(s.calls),
					Value:    []int64{int64(spent), 0},
					Label:    map[string][]string{"in": {activityNames[activity]}},
				})
			}
		}
	}
	for _, op := range p.ops.Ops {
		stack := []*pprof.Location{b.location(strings.TrimSpace(op.Name+" "+op.Operands), "", 0), b.location(op.Name, "", 0)}
		if op.Line != "" {
			stack = append(stack, b.location("traced at "+op.Line, "", 0))
		}
		b.Sample = append(b.Sample, &pprof.Sample{Location: stack, Value: []int64{0, int64(op.Time)}})
	}
	return b.Write(w)
}

type builder struct {
	*pprof.Profile
	functions map[[2]string]*pprof.Function // by name and file
	locations map[pprof.Line]*pprof.Location
}

func (b builder) stack(calls []machine.Entry) (stack []*pprof.Location) {
	for _, call := range calls {
		stack = append(stack, b.location(cmp.Or(call.Function, call.File), call.File, call.Line))
	}
	return stack
}

func (b builder) location(name, file string, line int) *pprof.Location {
	key := [2]string{name, file}
	if b.functions[key] == nil {
		b.functions[key] = &pprof.Function{ID: uint64(len(b.Function) + 1), Name: name, Filename: file}
		b.Function = append(b.Function, b.functions[key])
	}
	at := pprof.Line{Function: b.functions[key], Line: int64(line)}
	if b.locations[at] == nil {
		b.locations[at] = &pprof.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []pprof.Line{at}}
		b.Location = append(b.Location, b.locations[at])
	}
	return b.locations[at]
}

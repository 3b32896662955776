package adapter

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"github.com/tfrepl/tfrepl/interp/internal/debug"
)

// A front end knows a cell by a path that it makes from a hash of the text. No file is
// there: the source request gives the text. The folder is the kernel's own, since that
// is how JupyterLab tells that it has to send its cells again. It shows a path as
// "Cell [3]" only if that holds the word ipykernel_.
func pathPrefix() string { return fmt.Sprintf("/tfrepl/ipykernel_%d/", os.Getppid()) }

const (
	pathSuffix = ".go"
	hashSeed   = 1
)

// sources has the cells that the front end has sent or been told of. A text has the
// line ends that the engine runs, which need not be those that were hashed.
type sources struct {
	textAt map[string]string
	pathOf map[string]string
}

func newSources() sources { return sources{map[string]string{}, map[string]string{}} }

func (s sources) add(code string) string {
	path, text := fmt.Sprint(pathPrefix(), murmur2([]byte(code), hashSeed), pathSuffix), strings.ReplaceAll(code, "\r\n", "\n")
	s.textAt[path], s.pathOf[text] = text, path
	return path
}

func (s sources) of(frame *debug.Frame) *dap.Source {
	path, ok := s.pathOf[frame.Text()]
	if !ok {
		path = s.add(frame.Text())
	}
	return &dap.Source{Name: frame.Source, Path: path}
}

// murmur2 is Austin Appleby's 32-bit MurmurHash2, the one hash that front ends know.
func murmur2(data []byte, seed uint32) uint32 {
	const m = 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}

func (a *Adapter) dumpCell(arguments struct{ Code string }) (any, error) {
	return map[string]string{"sourcePath": a.sources.add(arguments.Code)}, nil
}

func (a *Adapter) source(arguments dap.SourceArguments) (any, error) {
	if arguments.Source != nil {
		if text, ok := a.sources.textAt[arguments.Source.Path]; ok {
			return dap.SourceResponseBody{Content: text, MimeType: "text/x-go"}, nil
		}
	}
	return nil, errors.New("no cell has that path")
}

func (a *Adapter) setBreakpoints(arguments dap.SetBreakpointsArguments) (any, error) {
	path := arguments.Source.Path
	text, isKnown := a.sources.textAt[path]
	delete(a.breakpoints, path)
	answers := []dap.Breakpoint{}
	for _, wanted := range arguments.Breakpoints {
		answer := dap.Breakpoint{Source: &dap.Source{Path: path}, Line: wanted.Line}
		switch line := debug.StatementLine(text, wanted.Line); {
		case !isKnown:
			answer.Message = "no cell has that path; send dumpCell first"
		case line == 0:
			answer.Message = "no statement is on that line or after it"
		default:
			answer.Verified, answer.Line = true, line
			a.breakpoints[path] = append(a.breakpoints[path], &debug.Breakpoint{Text: text, Line: line, Condition: wanted.Condition})
		}
		answers = append(answers, answer)
	}
	a.passBreakpointsOn()
	return dap.SetBreakpointsResponseBody{Breakpoints: answers}, nil
}

func (a *Adapter) setFunctionBreakpoints(arguments dap.SetFunctionBreakpointsArguments) (any, error) {
	a.functions = nil
	answers := []dap.Breakpoint{}
	for _, wanted := range arguments.Breakpoints {
		a.functions = append(a.functions, &debug.Breakpoint{Function: wanted.Name, Condition: wanted.Condition})
		answers = append(answers, dap.Breakpoint{Verified: true}) // a later cell may declare it
	}
	a.passBreakpointsOn()
	return dap.SetFunctionBreakpointsResponseBody{Breakpoints: answers}, nil
}

func (a *Adapter) passBreakpointsOn() {
	a.client.SetBreakpoints(slices.Concat(append(slices.Collect(maps.Values(a.breakpoints)), a.functions)...))
}

func (a *Adapter) setExceptionBreakpoints(arguments dap.SetExceptionBreakpointsArguments) (any, error) {
	a.client.StopOn(slices.Contains(arguments.Filters, everyPanic), slices.Contains(arguments.Filters, unrecovered))
	return none{}, nil
}

// debugInfo lets a front end take up where it was, as after a reload of the page.
func (a *Adapter) debugInfo(none) (any, error) {
	breakpoints, stopped := []map[string]any{}, []int{}
	for _, path := range slices.Sorted(maps.Keys(a.breakpoints)) {
		var list []dap.SourceBreakpoint
		for _, b := range a.breakpoints[path] {
			list = append(list, dap.SourceBreakpoint{Line: b.Line, Condition: b.Condition})
		}
		breakpoints = append(breakpoints, map[string]any{"source": path, "breakpoints": list})
	}
	if a.stop() != nil {
		stopped = append(stopped, thread)
	}
	return map[string]any{
		"isStarted":      a.client != nil,
		"hashMethod":     "Murmur2",
		"hashSeed":       hashSeed,
		"tmpFilePrefix":  pathPrefix(),
		"tmpFileSuffix":  pathSuffix,
		"breakpoints":    breakpoints,
		"stoppedThreads": stopped,
		"richRendering":  true,
		"exceptionPaths": []string{},
		"copyToGlobals":  false,
	}, nil
}

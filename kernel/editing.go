package kernel

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/kernel/wire"
)

// codeAndCursor returns a request's code, and its cursor as a byte offset.
// Jupyter counts code points.
func codeAndCursor(request *wire.Message) (code string, cursor int, err error) {
	var content struct {
		Code   string `json:"code"`
		Cursor *int   `json:"cursor_pos"`
	}
	if err := json.Unmarshal(request.Content, &content); err != nil || content.Cursor == nil {
		return content.Code, len(content.Code), err
	}
	remaining := *content.Cursor
	for offset := range content.Code {
		remaining--
		if remaining < 0 {
			return content.Code, offset, nil
		}
	}
	return content.Code, len(content.Code), nil
}

func (k *kernel) complete(request *wire.Message) (object, error) {
	code, cursor, err := codeAndCursor(request)
	if err != nil {
		return nil, err
	}
	completion := k.engine.Complete(k.ctx, code, cursor)
	codePoints := func(offset int) int { return utf8.RuneCountInString(code[:min(offset, len(code))]) }
	start, end := codePoints(completion.Start), codePoints(completion.End)
	matches, details := []string{}, []object{}
	for _, match := range completion.Matches {
		matches = append(matches, match.Text)
		details = append(details, object{"start": start, "end": end, "text": match.Text, "type": match.Kind, "signature": match.Detail})
	}
	return object{
		"matches": matches, "cursor_start": start, "cursor_end": end,
		"metadata": object{"_jupyter_types_experimental": details}, // where JupyterLab looks for kinds
	}, nil
}

func (k *kernel) inspect(request *wire.Message) (object, error) {
	code, cursor, err := codeAndCursor(request)
	if err != nil {
		return nil, err
	}
	data := object{}
	if text := k.engine.Inspect(k.ctx, code, cursor); text != "" {
		data["text/plain"] = text
	}
	return object{"found": len(data) > 0, "data": data, "metadata": object{}}, nil
}

func isComplete(request *wire.Message) (object, error) {
	code, _, err := codeAndCursor(request)
	if complete, indent := lines.IsComplete(code); !complete {
		return object{"status": "incomplete", "indent": indent}, err
	}
	if !lines.IsValid(code) {
		return object{"status": "invalid"}, err
	}
	return object{"status": "complete"}, err
}

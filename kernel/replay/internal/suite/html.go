package suite

import (
	"bytes"
	_ "embed"
	"html/template"
)

//go:embed report.html
var reportPage string

// HTML returns a report as one page that needs no other file. It has the two
// versions of each picture that changed, and their difference.
func HTML(results []Result) ([]byte, error) {
	page, err := template.New("report").Funcs(template.FuncMap{
		// Package compare makes these URLs of base64 alone, and an img runs no script.
		"picture": func(url string) template.URL { return template.URL(url) },
	}).Parse(reportPage)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, results)
	return out.Bytes(), err
}

package reports

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed report.html
var page string

var pageTemplate = template.Must(template.New("report").Parse(page))

// WriteHTML renders the result as one page that needs no network.
func (r Result) WriteHTML(w io.Writer) error { return pageTemplate.Execute(w, r) }

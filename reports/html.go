package reports

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed report.html
var page string

var pageTemplate = template.Must(template.New("report").Parse(page))

func (r Run) writeHTML(w io.Writer) error { return pageTemplate.Execute(w, r) }

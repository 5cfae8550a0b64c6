package reports

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
)

//go:embed report.html
var page string

var pageTemplate = template.Must(template.New("report").Parse(page))

// signature tells our own report from someone else's index.html.
const signature = `<meta name="generator" content="onceover">`

// SaveHTML writes the result into a folder as one page that needs no network.
// It replaces an earlier report, and no other file.
func (r Result) SaveHTML(dir string) (path string, err error) {
	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, r); err != nil {
		return "", err
	}
	path = filepath.Join(dir, "index.html")
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			break // it is free, or else writing it will say what is wrong
		}
		if existing, _ := os.ReadFile(path); bytes.Contains(existing, []byte(signature)) {
			break
		}
		path = filepath.Join(dir, fmt.Sprintf("index-%d.html", n))
	}
	if err := os.WriteFile(path, html.Bytes(), 0o666); err != nil {
		return "", err
	}
	return path, nil
}

package reports

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"
)

// pageBytes is the size past which a page leaves out timelines, from its last violation up.
const pageBytes = 3 << 20

var (
	//go:embed web/*.html
	templates embed.FS
	//go:embed web/report.css
	style string
	//go:embed web/report.js
	script string
)

// unixLines undoes a checkout with CRLF, which would change the script's hash.
var unixLines = strings.NewReplacer("\r\n", "\n").Replace

var pageTemplate = sync.OnceValue(func() *template.Template {
	hash := sha256.Sum256([]byte(unixLines(script)))
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(style) },
		"script":     func() template.JS { return template.JS(script) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(hash[:]) },
		"count":      Count, "lapse": lapse, "thousands": thousands[int], "numbers": joinNumbers, "join": strings.Join,
		"trend": Trend.words, "spread": Payload.spread,
	}).ParseFS(templates, "web/*.html"))
})

func (r Run) writeHTML(w io.Writer) error {
	p := newPage(r)
	for drawn := len(p.Cards); ; drawn = drawn * 2 / 3 {
		for _, card := range p.Cards[drawn:] {
			card.LeftOut = card.Timeline != nil
		}
		var text strings.Builder
		if err := pageTemplate().Execute(&text, p); err != nil {
			return err
		}
		if text.Len() <= pageBytes || drawn == 0 {
			_, err := io.WriteString(w, inert(unixLines(text.String())))
			return err
		}
	}
}

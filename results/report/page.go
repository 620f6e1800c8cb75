// Package report shows results in a browser: as one HTML file that works offline, and as a
// live page during a run.
//
// Both are rendered here, from the same templates, charts and style sheet, and html/template
// keeps users' text as text. Every figure comes from package stats. The scripts only sort,
// filter and refresh.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"sync"

	"execbench/internal/display"
)

var (
	//go:embed assets/*.html
	templateFiles embed.FS
	//go:embed assets/style.css
	styleSheet string
	//go:embed assets/live.js
	liveScript string
	//go:embed assets/report.js
	reportScript string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"liveHead":    func() head { return newHead("bench: live", liveScript, "'self'") },
		"reportHead":  func() head { return newHead("Fuzzing throughput", reportScript, "'none'") },
		"uncertainty": uncertainty,
		"plusMinus":   func(percent float64) string { return fmt.Sprintf("± %.1f%%", percent) },
		"large":       display.Large,
		"number":      display.Number,
		"integer":     func(n int64) string { return display.Number(float64(n)) },
		"count":       display.Count,
	}).ParseFS(templateFiles, "assets/*.html"))
})

// head is the start of a page, with a policy that admits its own style and script and nothing else.
type head struct {
	Title, Policy string
	Style         template.CSS
	Script        template.JS
}

func newHead(title, script, connectTo string) head {
	// Browsers hash the text after turning CRLF, which a Windows checkout embeds, into LF.
	style := strings.ReplaceAll(styleSheet, "\r\n", "\n")
	script = strings.ReplaceAll(script, "\r\n", "\n")
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src %s; img-src data:; base-uri 'none'; form-action 'none'",
		hashSource(style), hashSource(script), connectTo)
	return head{title, policy, template.CSS(style), template.JS(script)}
}

func hashSource(text string) string {
	digest := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
}

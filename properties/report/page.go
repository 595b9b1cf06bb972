package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/squall/squall/properties/internal/campaign"
)

//go:embed page
var pageFiles embed.FS

func pageFile(name string) string {
	data, _ := pageFiles.ReadFile("page/" + name) // It is embedded.
	return string(data)
}

// pageScripts holds the files of each page's script.
var pageScripts = map[string][]string{
	"index": {"share.js"},
	"run": {
		"share.js", "elements.js", "address.js", "filter.js", "lanes.js", "timeline.js", "events.js", "charm.js", "detail.js", "main.js",
	},
}

func pageScript(page string) string {
	script := "\"use strict\";\n"
	for _, name := range pageScripts[page] {
		script += pageFile(name)
	}
	return script
}

// pagePolicy lets a page run its own script and nothing else, and reach nothing.
func pagePolicy(page string) string {
	sum := sha256.Sum256([]byte(pageScript(page)))
	return "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":    func() template.CSS { return template.CSS(pageFile("style.css")) },
		"script":   func(page string) template.JS { return template.JS(pageScript(page)) },
		"policy":   pagePolicy,
		"replay":   func(s *Summary, dir string) pageCommand { return replayIn(filepath.Base(dir), s.Test) },
		"steps":    (*Finding).pageSteps,
		"link":     func(dir string) string { return "./" + url.PathEscape(filepath.Base(dir)) + "/report.html" },
		"plural":   plural,
		"counts":   counts,
		"checked":  describeChecked,
		"earlier":  func(name string) string { return "./" + (&url.URL{Path: path.Join(name, pageName)}).EscapedPath() },
		"runs":     (*Summary).describeRuns,
		"seed":     (*Summary).describeSeed,
		"subject":  (*Summary).describeSubject,
		"tallied":  (*Summary).describeChecked,
		"states":   (*Summary).describeStates,
		"accepted": (*Summary).accepted,
		"played":   (*Played).describe,
		"defects":  (*Recording).defectsInPlay,
		"shards":   describeShards,
		"groups":   (*Summary).groups,
		"cause":    (*Finding).describeCause,
		"advice":   advice,
		"join":     strings.Join,
		"without":  func(all, some []string) []string { return union(some, all)[len(union(some, nil)):] },
		"cells":    (*Impact).cells,
	}).ParseFS(pageFiles, "page/*.html"))
})

// pageNotes is what a run's page says above its timeline.
type pageNotes struct {
	// Findings fail the run. Expected and Known are the violations that do not.
	Findings, Known []*Finding
	Expected        *Finding
	// Inconclusive says why nothing was checked.
	Inconclusive string
	NotModelled  []string
	// test is set for a controller's search or scenario.
	test *campaign.Test
}

// shownFinding is a violation, and why it fails nothing if it does not.
type shownFinding struct {
	*Finding
	Accepted string
}

func (n pageNotes) shown() (all []shownFinding) {
	if n.Expected != nil {
		all = append(all, shownFinding{n.Expected, "as the scenario expects"})
	}
	for _, f := range n.Findings {
		all = append(all, shownFinding{f, ""})
	}
	for _, f := range n.Known {
		all = append(all, shownFinding{f, "as is known"})
	}
	return all
}

// writePage is given the name of the run's folder within its campaign's, or "." if it has no campaign.
func (r *Recording) writePage(w io.Writer, folder string, notes pageNotes) error {
	findings := notes.shown()
	timeline, err := r.timeline(findings)
	if err != nil {
		return err
	}
	replay, serve := r.commands(notes.test)
	steps := r.pageSteps(timeline.Outcomes)
	return pages().ExecuteTemplate(w, "run.html", struct {
		Run           *Recording
		Notes         pageNotes
		Findings      []shownFinding
		Checked       map[string]Checked
		Steps         []pageStep
		Idle          []string
		Replay, Serve *pageCommand
		Folder, Data  string
	}{r, notes, findings, r.checked, steps, idleAmong(steps), replay, serve, folder, timeline.Data})
}

func (s *Summary) writeIndex(w io.Writer) error { return pages().ExecuteTemplate(w, "index.html", s) }

package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
)

// rank orders findings.
type rank int

const (
	// stopsAll is for what holds up every application.
	stopsAll rank = iota
	// stops is for a defect that keeps an application from running or from going, and harms for one that does not.
	stops
	harms
	// unexplained is for what is stuck with no defect named.
	unexplained
	// unclear is for what may be stuck, where too little is shown to tell.
	unclear
	// misleads is for a wrong message over a sound application.
	misleads
)

// A sign looks for one defect in an application. It returns nil if the defect does not show.
type sign func(*application) *Finding

// causes explain why an application is stuck, so the first that fits is taken. The surest come first.
var causes = []sign{
	upgradeNeedsStatefulSet, podsOutliveRemoval, orphanStatefulSet, earlyRemovalHangs, silentResourceError,
	rbacRecreate, upgradeRerenders, refreshKeepsContainers, nestedMounts, statelessPodReport, statefulSetNotRecreated,
	unitCounterSurvives, earlyScaleLost,
}

// harmsDone may show beside a cause, or in an application that runs.
var harmsDone = []sign{
	pvcLookupIgnoresID, detachDeletesClaim, serviceReset, constraintsDropped, unsortedFiles, staleInstallingMessage,
}

func (m *model) examine() (findings []Finding) {
	signs, others := causes, harmsDone
	if m.status != nil && m.status.Model.MachinesAt > 0 {
		m.note("%s:%d: this is a machine model, and the known defects are those of Kubernetes models",
			m.status.File, m.status.Model.MachinesAt)
		signs, others = []sign{upgradeNeedsStatefulSet}, nil
	}
	m.indexStorage()
	add := func(f *Finding) {
		if f != nil {
			f.Model = m.name
			findings = append(findings, *f)
		}
	}
	for _, a := range m.applications {
		var cause *Finding
		for i := 0; cause == nil && i < len(signs); i++ {
			cause = signs[i](a)
		}
		if cause == nil {
			cause = a.stuck()
		}
		add(cause)
		for _, sign := range others {
			add(sign(a))
		}
	}
	// A worker's crash is logged again by the worker above it.
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.rank <= stops }) {
		add(m.stuck(len(findings) > 0))
	}
	m.noteLog(len(findings) > 0)
	return findings
}

func (m *model) note(format string, args ...any) {
	m.notes = append(m.notes, fmt.Sprintf(format, args...))
}

func (m *model) version() string {
	if m.status == nil {
		return ""
	}
	return m.status.Model.Release()
}

// mayHave is true unless the model's version is one in which a defect is not known.
func (m *model) mayHave(name defects.Name) bool {
	known, err := defects.InVersion(m.version())
	return err != nil || slices.ContainsFunc(known, func(d defects.Defect) bool { return d.Name == name })
}

// mostEvidence bounds the lines that a finding shows.
const mostEvidence = 8

func newFinding(application string, r rank, summary string, evidence []seen.Source) *Finding {
	f := &Finding{Application: application, Summary: summary, Evidence: []Evidence{}, WayOut: []string{}, rank: r}
	for _, source := range evidence {
		if len(f.Evidence) < mostEvidence && !slices.Contains(f.Evidence, Evidence(source)) {
			f.Evidence = append(f.Evidence, Evidence(source))
		}
	}
	return f
}

// has returns the finding that the application has a defect.
func (a *application) has(name defects.Name, r rank, summary string, evidence ...seen.Source) *Finding {
	f := newFinding(a.name, r, summary, evidence)
	d, _ := defects.Find(string(name)) // The name is a constant of the catalogue.
	version := a.model.version()
	f.Defect, f.FixedIn = string(name), d.FixedIn(version)
	if len(d.Series) > 0 && !a.model.mayHave(name) {
		f.FixedIn = cmp.Or(f.FixedIn, d.FixedIn(""))
		f.caveat("The status says Juju " + a.model.status.Model.Version +
			", in which this defect is not known. The controller's version is what counts.")
	}
	if d.Inferred {
		f.caveat("This cause is inferred. It has not been confirmed upstream.")
	}
	return f
}

// open returns a finding that names no defect. The version only orders the candidates.
func (a *application) open(summary string, evidence []seen.Source, candidates ...defects.Name) *Finding {
	f := newFinding(a.name, unexplained, summary, evidence)
	for _, likely := range []bool{true, false} {
		for _, name := range candidates {
			if a.model.mayHave(name) == likely {
				f.Candidates = append(f.Candidates, string(name))
			}
		}
	}
	return f
}

func (f *Finding) caveat(text string) *Finding {
	f.Caveats = append(f.Caveats, text)
	return f
}

func (f *Finding) wayOut(lines ...string) *Finding {
	f.WayOut = lines
	return f
}

func (f *Finding) decide(lines ...string) *Finding {
	f.Decide = lines
	return f
}

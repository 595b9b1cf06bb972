package diagnose

import (
	"cmp"
	"slices"

	"github.com/squall/squall/model/diagnose/internal/seen"
)

// failingInLog is for an application of which there is no status.
func failingInLog(a *application) *Finding {
	stops := func(l *seen.LogLine) bool {
		return l.Crash != "" || hookFailed.MatchString(l.Message) || imageLookup.MatchString(l.Message)
	}
	f := errorsIn(a.log, stops, ranHook)
	if !a.lasts(f) {
		return nil
	}
	end := a.log[len(a.log)-1]
	restarted := end.Worker != "" && end.Crash == ""
	if f.last().Crash != "" && !f.loops() && (restarted || !f.isMoreThanAHiccup()) {
		return nil
	}
	message := cmp.Or(f.last().Crash, f.last().Message)
	return a.explain(a.name, message, f.evidence()).decide(a.model.statusCommand())
}

// stuck returns what is wrong with the model or its controller, or nil. amiss says that some application is.
func (m *model) stuck(amiss bool) *Finding {
	upgrade := errorsIn(m.log, saying(upgradeFailed), saying(upgradeDone))
	if len(upgrade) > 0 && (upgrade.goesOn() || amiss) {
		return newFinding("", unexplained, "The controller's upgrade fails: "+upgrade.last().Message, upgrade.evidence())
	}
	if s := m.status; s != nil && slices.Contains([]string{"destroying", "error", "suspended"}, s.Model.Status.Current) {
		fact := "The model is " + words(s.Model.Status) + "."
		return newFinding("", unexplained, fact, []seen.Source{s.Says(s.Model.Status.Line, fact)}).decide(m.logs()...)
	}
	// The lines of these defects need not name an application.
	unknown := &application{model: m, log: m.log}
	if f := cmp.Or(rbacRecreate(unknown), upgradeRerenders(unknown)); f != nil {
		return f
	}
	crashes := errorsIn(m.log, func(l *seen.LogLine) bool { return l.Crash != "" }, never)
	if !crashes.goesOn() {
		return nil
	}
	last := crashes.last()
	crashes = slices.DeleteFunc(crashes, func(l *seen.LogLine) bool { return l.Worker != last.Worker })
	couldLast := (amiss || m.status == nil) && crashes.isMoreThanAHiccup() && !m.startedAfter(last)
	if !couldLast && !crashes.loops() {
		return nil
	}
	f := newFinding("", unexplained, "The worker "+last.Worker+" was failing when the log ended: "+last.Crash, crashes.evidence())
	return f.decide(m.statusCommand())
}

// startedAfter reports whether the log shows a worker starting after a crash.
func (m *model) startedAfter(crash *seen.LogLine) bool {
	return slices.ContainsFunc(m.input.Log, func(l seen.LogLine) bool {
		return l.File == crash.File && l.Line > crash.Line && l.Worker != "" && l.Crash == ""
	})
}

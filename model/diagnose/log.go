package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
)

// retryGap is longer than a failing worker waits before it fails again.
const retryGap = 2 * time.Minute

// failure is the lines of a log that tell of one thing.
type failure []*seen.LogLine

// errorsIn returns the errors that match, less those that a later line shows to be over.
func errorsIn(log []*seen.LogLine, matches, ends func(*seen.LogLine) bool) (f failure) {
	for _, l := range log {
		switch {
		case l.IsError() && matches(l):
			f = append(f, l)
		case len(f) > 0 && l.File == f.last().File && ends(l):
			f = nil
		}
	}
	return f
}

func saying(pattern *regexp.Regexp) func(*seen.LogLine) bool {
	return func(l *seen.LogLine) bool { return pattern.MatchString(l.Message) }
}

func never(*seen.LogLine) bool { return false }

func ranHook(l *seen.LogLine) bool {
	return strings.HasPrefix(l.Message, `ran "`) || strings.HasPrefix(l.Message, `skipped "`)
}

func (f failure) last() *seen.LogLine { return f[len(f)-1] }

// goesOn reports whether it was still happening when its log ended.
func (f failure) goesOn() bool { return len(f) > 0 && f.last().Age <= retryGap }

// isMoreThanAHiccup reports whether it was repeated, or is the last that its log tells.
func (f failure) isMoreThanAHiccup() bool { return len(f) >= 3 || f.last().Age == 0 }

// loops reports whether it had gone on for minutes when its log ended, which outweighs a status that shows nothing.
func (f failure) loops() bool {
	const often = 20
	return len(f) >= often && f.last().Age <= 10*time.Second && f[0].Age-f.last().Age >= 5*time.Minute
}

// evidence returns the last line, and before it the first.
func (f failure) evidence() []seen.Source {
	if len(f) > 1 && f[0].File == f.last().File {
		return []seen.Source{f[0].Source, f.last().Source}
	}
	return []seen.Source{f.last().Source}
}

// lasts reports whether a failure in the log is the application's present, and not something that it recovered from.
func (a *application) lasts(f failure) bool {
	switch {
	case len(f) == 0:
		return false
	case a.shown != nil:
		return !a.isUp() || f.loops()
	case a.model.status != nil && !a.model.status.Filtered && a.model.name != "controller":
		return f.loops() // It is gone, or is another model's.
	}
	return f.goesOn()
}

var deadAttachment = regexp.MustCompile(
	`unexpected dead (?:filesystem|volume) attachments|cannot get the attachment of .*: not found`)

// noteLog says what the log holds that is no finding.
func (m *model) noteLog(found bool) {
	log := slices.Clone(m.log)
	for _, a := range m.applications {
		log = append(log, a.log...)
	}
	if i := slices.IndexFunc(log, saying(deadAttachment)); i >= 0 {
		m.note("%s:%d: this is %s, which does no harm: %s", log[i].File, log[i].Line, defects.AttachmentNotFound, log[i].Message)
	}
	errors := errorsIn(log, func(l *seen.LogLine) bool { return !deadAttachment.MatchString(l.Message) }, never)
	if len(errors) > 0 && !found {
		m.note("The log has %s, and nothing shows that any lasts. One is at %s:%d: %s",
			count(len(errors), "error", "errors"), errors.last().File, errors.last().Line, errors.last().Message)
	}
}

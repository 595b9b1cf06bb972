package seen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// LogLine is a line of Juju's log.
type LogLine struct {
	Source
	// Agent wrote it: controller-0, unit-web-0, application-web. A pod's own log does not say.
	Agent                  string
	Level, Module, Message string
	// Age is how long before the end of its log it was written. It is 0 if the line has no time.
	Age time.Duration
	// Application is the one that it is about, if it says.
	Application string
	// Worker is set if the line says that one started or, with Crash as the cause, ended on an error.
	Worker, Crash string

	at time.Time
}

// IsError reports whether the line tells of a failure.
func (l *LogLine) IsError() bool { return l.Level == "ERROR" || l.Level == "CRITICAL" || l.Crash != "" }

// Before returns how long before a moment's time of day the line's is: less than 0 if it is later, and a day if it has none.
func (l *LogLine) Before(t time.Time) time.Duration {
	const day = 24 * time.Hour
	if l.at.IsZero() {
		return day
	}
	before := t.Sub(t.Truncate(day)) - l.at.Sub(l.at.Truncate(day))
	return before - before.Round(day)
}

var (
	levels    = []string{"TRACE", "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}
	agentTag  = regexp.MustCompile(`^(?:controller|machine|unit|application|model)-[\w-]+$`)
	unitTag   = regexp.MustCompile(`^unit-([a-z][a-z0-9-]*)-\d+$|^application-([a-z][a-z0-9-]*)$`)
	codePlace = regexp.MustCompile(`^[\w.-]+\.(?:go|py):\d+ +`)
	workerEnd = regexp.MustCompile(
		`^(?:exited "([^"]+)":|stopped "([^"]+)", err:|"([^"]+)" manifold worker returned unexpected error:) (.*)`)
	workerRuns = regexp.MustCompile(`^(?:start "([^"]+)"|"([^"]+)" manifold worker started)`)
	namesOwner = regexp.MustCompile(
		`^([a-z][a-z0-9-]*)(?:/\d+)?: |\b(?:application|app|unit|operator for) "([a-z][a-z0-9-]*)(?:/\d+)?"`)
)

// mostBeforeLevel bounds the words that tools put before a line's level: a pod's name, Pebble's time and tag, the agent.
const mostBeforeLevel = 9

// parseLog reads a line of `juju debug-log`, or of an agent's or a controller's pod, whichever flags shaped it.
func parseLog(text string) (l LogLine, ok bool) {
	var date, clock string
	rest := text
	for range mostBeforeLevel {
		var word string
		word, rest = cutWord(rest)
		if slices.Contains(levels, word) {
			l.Level = word
			break
		}
		switch tag := strings.TrimSuffix(word, ":"); {
		case len(word) == len(time.DateOnly) && isNumber(word[:4]) && word[4] == '-':
			date = word
		case len(word) >= len(time.TimeOnly) && word[2] == ':' && word[5] == ':':
			clock = word[:len(time.TimeOnly)]
		case strings.Contains(tag, "-") && agentTag.MatchString(tag):
			l.Agent = tag
		}
	}
	// An agent that cannot read its arguments ends before it has a logger.
	if l.Level == "ERROR" && strings.HasPrefix(rest, " option provided but not defined") {
		rest = "juju.cmd" + rest
	}
	l.Module, rest = cutWord(rest)
	isJujus := strings.HasPrefix(l.Module, "juju.") || strings.HasPrefix(l.Module, "unit.") || l.Module == "juju-log"
	if l.Level == "" || (!isJujus && (l.Agent == "" || clock == "")) {
		return l, false
	}
	l.Message = strings.TrimSpace(rest)
	if place := codePlace.FindString(l.Message); place != "" {
		l.Message = l.Message[len(place):]
	}
	l.at, _ = time.Parse(time.DateTime, cmp.Or(date, undated)+" "+clock) // A line may have no time.
	l.interpret()
	return l, true
}

// undated stands for the day of a line that has only a time.
const undated = "1000-01-01"

func cutWord(text string) (word, rest string) {
	text = strings.TrimLeft(text, " \t")
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

// interpret finds which worker and application a line is about.
func (l *LogLine) interpret() {
	if m := workerEnd.FindStringSubmatch(l.Message); m != nil && m[4] != "<nil>" {
		l.Worker, l.Crash = m[1]+m[2]+m[3], m[4]
	} else if m := workerRuns.FindStringSubmatch(l.Message); m != nil {
		l.Worker = m[1] + m[2]
	}
	// A provisioner's children are named after their applications.
	isChild := strings.Contains(l.Module, "caas") && !strings.Contains(l.Message, " manifold worker ")
	parent, child, nested := strings.Cut(l.Worker, "/")
	tag := unitTag.FindStringSubmatch(l.Agent)
	switch {
	case tag != nil:
		l.Application = tag[1] + tag[2]
	case strings.HasPrefix(l.Module, "unit."):
		l.Application, _, _ = strings.Cut(strings.TrimPrefix(l.Module, "unit."), "/")
	case nested && isNumber(child):
		l.Application = parent
	case nested:
		l.Application = child
	case isChild && l.Worker != "" && !strings.HasPrefix(l.Worker, "caas-"):
		l.Application = l.Worker
	case l.IsError():
		if m := namesOwner.FindStringSubmatch(cmp.Or(l.Crash, l.Message)); m != nil {
			l.Application = m[1] + m[2]
		}
	}
}

// dateLog gives the lines of one log their ages. end is zero unless the log says when it ends.
func dateLog(lines []LogLine, end time.Time) {
	var age time.Duration
	for i := range slices.Backward(lines) {
		at := lines[i].at
		if !at.IsZero() && !end.IsZero() {
			step := end.Sub(at)
			if step < -12*time.Hour { // Past midnight, in a log with no dates.
				step += 24 * time.Hour
			}
			// Agents' clocks differ a little, and a log may have dates on only some lines.
			if step > 0 && step < 100*365*24*time.Hour {
				age += step
			}
		}
		if !at.IsZero() {
			end = at
		}
		lines[i].Age = age
	}
}

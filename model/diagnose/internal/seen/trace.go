package seen

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/model/status"
)

// trace gathers from a run's trace only what Juju would have logged, or shown in status. Its steps, faults, objects
// and violations are passed over: a user's model has no such record.
type trace struct {
	end          time.Time
	line         int
	applications map[string]*printed.Application
	units        map[string]printed.Unit
	storage      map[string]printed.Storage
	// claimed holds the line at which each claim's name was last given to new storage.
	claimed map[string]int
}

var (
	tracedApplication = regexp.MustCompile(
		`(?s)^application (\S+) (\w+): (\w+)(?: \((.*?)\))?, scale (\d+), revision (\d+)(?: at ([^,]+))?(.*)`)
	tracedUnit = regexp.MustCompile(
		`(?s)^unit ([^\s*]+)\*? (\w+): (\w+)(?: \((.*)\))?, agent (\w+)(?: \((.*)\))?` +
			`(?:, pod ([^\s,]+))?(?:, ports \S+)?(?: at (\S+))?`)
	tracedStorage     = regexp.MustCompile(`^storage (\S+) (\w+): (\w+), (?:claim (\S+)|volume)`)
	tracedConstraints = regexp.MustCompile(`, constraints [^,"]*`)
)

func (r *reader) readEvent(source Source, e record) {
	t := &r.trace
	if t.line == 0 {
		t.line, t.applications = source.Line, map[string]*printed.Application{}
		t.units, t.storage, t.claimed = map[string]printed.Unit{}, map[string]printed.Storage{}, map[string]int{}
	}
	t.end = time.Unix(int64(e.At), 0)
	l := LogLine{Source: source, Level: "INFO", Module: "juju.worker", Message: e.Text, at: t.end}
	switch e.Type {
	case "log":
		level, message, _ := strings.Cut(e.Text, ": ")
		l.Level, l.Message = strings.ToUpper(level), message
	case "worker":
		name, what, _ := strings.Cut(e.Text, " ")
		if cause, crashed := strings.CutPrefix(what, "crashed: "); crashed {
			l.Level, l.Message = "ERROR", `exited "`+name+`": `+cause
		} else if what == "started" {
			l.Message = `start "` + name + `"`
		}
	case "application", "unit", "storage":
		r.readStatusEvent(source)
		return
	default:
		return
	}
	l.interpret()
	r.log = append(r.log, l)
}

func (r *reader) readStatusEvent(source Source) {
	t := &r.trace
	info := func(current, message string) printed.Info {
		return printed.Info{Line: source.Line, Current: current, Message: message}
	}
	if words := strings.SplitN(source.Text, " ", 4); len(words) == 3 && words[2] == string(status.Removed) {
		delete(t.applications, words[1])
		delete(t.units, words[1])
	} else if m := tracedApplication.FindStringSubmatch(source.Text); m != nil {
		t.applications[m[1]] = &printed.Application{
			Line: source.Line, Name: m[1], Life: unlessAlive(m[2]), Status: info(m[3], m[4]), Scale: number(m[5]), Address: m[7],
		}
		source.Text = tracedConstraints.FindString(m[8])
		r.constrain(m[1], source)
	} else if m := tracedUnit.FindStringSubmatch(source.Text); m != nil {
		t.units[m[1]] = printed.Unit{
			Line: source.Line, Name: m[1], Life: unlessAlive(m[2]), Workload: info(m[3], m[4]), Agent: info(m[5], m[6]),
			ProviderID: m[7], Address: m[8],
		}
	} else if m := tracedStorage.FindStringSubmatch(source.Text); m != nil {
		r.noteStorage(source, printed.Storage{Line: source.Line, ID: m[1], Life: m[2], Status: info(m[3], "")}, m[4])
	}
}

// noteStorage tells storage that dies as it is detached from storage that a user removes, which is detached before or
// after it dies.
func (r *reader) noteStorage(source Source, now printed.Storage, claim string) {
	before := r.trace.storage[now.ID]
	if owner := ClaimOwner(claim); owner != "" && now.Status.Current == string(status.Attached) {
		now.Unit = owner + "/" // The trace does not say which of its units.
	}
	wasInUse := before.Life == string(status.Alive) && before.Status.Current == string(status.Attached)
	if wasInUse && now.Life == string(status.Dying) && now.Status.Current == string(status.Detached) {
		r.Dropped = append(r.Dropped, DroppedStorage{Source: source, ID: now.ID, Claim: claim})
	}
	r.trace.storage[now.ID] = now
	if now.Life == string(status.Removed) {
		delete(r.trace.storage, now.ID)
	}
	if before.ID == "" {
		r.trace.claimed[claim] = source.Line
	}
}

// endTrace adds the status that the trace ends with.
func (r *reader) endTrace() {
	t := &r.trace
	if t.line == 0 {
		return
	}
	r.Dropped = slices.DeleteFunc(r.Dropped, func(d DroppedStorage) bool { return d.File == r.file && t.claimed[d.Claim] > d.Line })
	s := &printed.Status{File: r.file, Line: t.line, Model: printed.Model{Name: status.ModelName}}
	for _, u := range slices.SortedFunc(maps.Values(t.units), func(a, b printed.Unit) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	}) {
		name, _, _ := strings.Cut(u.Name, "/")
		if app := t.applications[name]; app != nil {
			app.Units = append(app.Units, u)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.applications)) {
		s.Applications = append(s.Applications, t.applications[name])
	}
	for _, id := range slices.Sorted(maps.Keys(t.storage)) {
		s.Storage = append(s.Storage, t.storage[id])
	}
	r.Statuses = append(r.Statuses, &Status{Status: s, Rebuilt: true})
	r.counts.Statuses++
}

func unlessAlive(life string) string {
	if life == string(status.Alive) {
		return ""
	}
	return life
}

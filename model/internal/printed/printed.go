// Package printed reads what `juju status` prints, as YAML, JSON or tables, the way that people save and paste it.
//
// It takes the forms of Juju 2.7 to 4.0, and Squall's own. What a form does not show is left zero.
package printed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

// Status is one output of `juju status`. Every Line in it counts from the top of the file.
type Status struct {
	File  string
	Line  int
	Model Model
	// Applications are in the order in which they were printed.
	Applications []*Application
	// Relations include those between peers, whose ends are the same.
	Relations []Relation
	Storage   []Storage
	// Remotes are the applications of other models, and Offers what this one offers to those.
	Remotes, Offers []Named
	// Tabular is false for YAML and JSON.
	Tabular bool
	// ShowsRelations and ShowsStorage say whether there are none if none are listed. Tables need a flag for each.
	ShowsRelations, ShowsStorage bool
	// Unread holds the lines inside a table that are not rows of it.
	Unread []int
}

// Model is the head of a status. Its Line is 0 if the head was left out.
type Model struct {
	Line                    int
	Name, Controller, Cloud string
	// Version is as it was printed, such as "3.6.14" or "4.0-beta7".
	Version string
	Status  Info
	// MachinesAt is a line which shows that this is a machine model, or 0.
	MachinesAt int
}

// Info is a status with its message. In a table, the model's Notes are its message.
type Info struct {
	// Line is that of the message, if there is one.
	Line             int
	Current, Message string
}

// Application is an application's status.
type Application struct {
	Line int
	Name string
	// Charm is the charm's bare name. It is empty if only the application's units were pasted.
	Charm    string
	Channel  string
	Revision int
	// Version is the workload's. For a podspec charm it is its image, unless the charm sets another.
	Version string
	// Scale is the wanted number of units.
	Scale int
	// AllReady says that a table's Scale column counts as many units at work as are wanted.
	AllReady bool
	// Life is "dying" or "dead", or empty. Tables do not show it.
	Life                string
	Status              Info
	Address, ProviderID string
	Exposed             bool
	SubordinateTo       []string
	Units               []Unit
}

// Unit is a unit's status.
type Unit struct {
	Line int
	// Name is such as "db/0".
	Name            string
	Leader          bool
	Life            string
	Workload, Agent Info
	// AgentVersion is the version of Juju that the unit's agent runs.
	AgentVersion        string
	Address, ProviderID string
	// Ports is such as "80/tcp,443/tcp", or in a table "80,443/tcp".
	Ports string
}

// Relation joins two endpoints.
type Relation struct {
	Line      int
	Ends      [2]End
	Interface string
	// Directed says that the first end provides and the second requires. Only tables show that.
	Directed bool
	// Guessed says that the two applications have several relations, whose endpoints could be paired in another way.
	Guessed bool
	// Message is a table's, such as "joining".
	Message string
}

// End is one end of a relation. Its Endpoint is empty if the status leaves its application out.
type End struct{ Application, Endpoint string }

// Storage is a storage instance.
type Storage struct {
	Line int
	// ID is the store's name and a number, such as "data/0".
	ID string
	// Unit is the first that it is attached to, if any.
	Unit, Life       string
	Status           Info
	Pool, ProviderID string
	// MiB is its size.
	MiB int
}

// Named is something of which only the name matters.
type Named struct {
	Line int
	Name string
}

// Read returns every status in a file, from the top down, and passes over all other text. A file with no status gives
// none, and no error.
func Read(name string, data []byte) ([]*Status, error) {
	text, err := Text(name, data)
	if err != nil {
		return nil, err
	}
	var found []*Status
	tables, documents := newTables(name), 0
	for part := range Parts(text, statusKeys) {
		if part.Kind == Prose || !isStatus(part) {
			if err := tables.read(part); err != nil {
				return nil, err
			}
			continue
		}
		documents++
		if documents > maxStatuses {
			return nil, &document.Error{File: name, Line: part.Line, Cause: tooManyStatuses}
		}
		status, err := readDocument(name, part)
		if err != nil {
			return nil, err
		}
		if status != nil {
			found = append(found, status)
		}
	}
	found = append(found, tables.statuses()...)
	slices.SortStableFunc(found, func(a, b *Status) int { return cmp.Compare(a.Line, b.Line) })
	return found, nil
}

const (
	maxStatuses     = 1_000
	tooManyStatuses = "over the limit of 1,000 outputs of juju status in one file"
)

// Application returns the application of this name, or nil. It looks through them all.
func (s *Status) Application(name string) *Application {
	if i := slices.IndexFunc(s.Applications, func(app *Application) bool { return app.Name == name }); i >= 0 {
		return s.Applications[i]
	}
	return nil
}

var releaseStart = regexp.MustCompile(`^(\d+\.\d+)(\.\d+)?`)

// Release returns the version as three numbers, or "" if there is none. A beta counts as its series' first release.
func (m Model) Release() string {
	numbers := releaseStart.FindStringSubmatch(m.Version)
	if numbers == nil {
		return ""
	}
	return numbers[1] + cmp.Or(numbers[2], ".0")
}

var (
	podUID       = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	imageVersion = regexp.MustCompile(`^res:|^\.\.\./|@(sha256:)?[[:xdigit:]]{7}|^([\w.:-]+/)*[a-z][\w.-]*:[\w.-]+$`)
)

// Podspec returns what shows that the application's charm is a podspec charm, or "" if nothing does.
// The series does not: Juju 2.9 prints "kubernetes" for sidecar charms too.
func (a *Application) Podspec() string {
	switch {
	case a.Stateless():
		return "its pods have no stable names"
	case slices.ContainsFunc(a.Units, func(u Unit) bool { return strings.Contains(u.Ports, "/TCP") }):
		return "its ports are a pod's"
	case imageVersion.MatchString(a.Version):
		return "its version is an image"
	}
	return ""
}

// Stateless reports whether its units are known by their pods' UIDs, as those of a Deployment are.
func (a *Application) Stateless() bool {
	return slices.ContainsFunc(a.Units, func(u Unit) bool { return podUID.MatchString(u.ProviderID) })
}

// roster gathers a status's applications. A unit may come before its application, or without it.
type roster struct {
	*Status
	byName map[string]*Application
}

func newRoster(s *Status) roster { return roster{s, map[string]*Application{}} }

func (r roster) application(name string, line int) *Application {
	app := r.byName[name]
	if app == nil {
		app = &Application{Name: name, Line: line}
		r.byName[name], r.Applications = app, append(r.Applications, app)
	}
	return app
}

func (r roster) add(u Unit) *Application {
	name, _, _ := strings.Cut(u.Name, "/")
	app := r.application(name, u.Line)
	app.Units = append(app.Units, u)
	return app
}

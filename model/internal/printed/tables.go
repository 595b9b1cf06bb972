package printed

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/squall/squall/sim/document"
)

const (
	maxRows     = 200_000
	tooManyRows = "over the limit of 200,000 rows of juju status in one file"
	maxLayouts  = 100
)

var (
	headlessLayouts = sync.OnceValue(headless)
	threeCells      = regexp.MustCompile(`^\S+  +\S+  +\S`)
)

// tables reads the tables of a file, line by line.
type tables struct {
	file    string
	all     []roster
	layouts map[string]*layout
	rows    int
	// open is the layout of the table that is being read, and gap says whether the last line was blank.
	open *layout
	gap  bool
	// doubtful holds the lines since the last row, which are unread if another row follows.
	doubtful []int
	// listed holds the applications and units that have a row in the last status.
	listed map[string]bool
}

func newTables(file string) *tables { return &tables{file: file, layouts: map[string]*layout{}} }

func (t *tables) statuses() (all []*Status) {
	for _, r := range t.all {
		if r.Model.Line > 0 || len(r.Applications) > 0 {
			all = append(all, r.Status)
		}
	}
	return all
}

func (t *tables) begin(line int) {
	t.all = append(t.all, newRoster(&Status{File: t.file, Line: line, Tabular: true}))
	t.listed, t.doubtful = map[string]bool{}, nil
}

func (t *tables) last(line int) roster {
	if len(t.all) == 0 {
		t.begin(line)
	}
	return t.all[len(t.all)-1]
}

func (t *tables) read(p Part) error {
	number := p.Line
	for line := range bytes.Lines(p.Text) {
		t.line(number, string(bytes.Trim(line, " \t\n`")))
		cause := ""
		switch {
		case t.rows > maxRows:
			cause = tooManyRows
		case len(t.all) > maxStatuses:
			cause = tooManyStatuses
		case len(t.layouts) > maxLayouts:
			cause = "over the limit of 100 different headings of juju status in one file"
		}
		if cause != "" {
			return &document.Error{File: t.file, Line: number, Cause: cause}
		}
		number++
	}
	return nil
}

func (t *tables) line(number int, text string) {
	afterGap := t.gap
	t.gap = text == ""
	if t.gap || isElision(text) {
		return
	}
	if kind, columns := headingOf(text); kind != nil {
		t.heading(number, kind, columns)
		return
	}
	if t.open != nil {
		if cells := t.open.cells(text); cells != nil {
			t.row(number, t.open.kind, cells)
			return
		}
	}
	if mayBeHeadless(text) {
		for _, l := range headlessLayouts() {
			if cells := l.cells(text); cells != nil {
				t.row(number, l.kind, cells)
				return
			}
		}
	}
	switch {
	case afterGap:
		t.open, t.doubtful = nil, nil
	case t.open == nil, t.open.kind == offerTable: // An offer's further endpoints have rows with no name.
	case threeCells.MatchString(text[:min(len(text), 200)]):
		r := t.last(number)
		r.Unread, t.doubtful = append(append(r.Unread, t.doubtful...), number), nil
	default:
		t.doubtful = append(t.doubtful, number)
	}
}

var workloadWords = strings.Split(workloads, "|")

// mayBeHeadless spares the lines of a long log the patterns.
func mayBeHeadless(text string) bool {
	seen := 0
	for field := range strings.FieldsSeq(text) {
		if slices.Contains(workloadWords, field) {
			return true
		}
		seen++
		if seen == 3 {
			break
		}
	}
	return false
}

func (t *tables) heading(line int, kind *tableKind, columns []string) {
	key := strings.Join(columns, " ")
	if t.layouts[key] == nil {
		few := kind.needs
		if kind == appTable {
			few = slices.Index(columns, "scale") + 1
		}
		t.layouts[key] = newLayout(kind, columns, few)
	}
	t.open, t.doubtful = t.layouts[key], nil
	if kind == modelTable || (kind == appTable && len(t.listed) > 0) {
		t.begin(line)
	}
	r := t.last(line)
	// Only a Kubernetes model gives its applications an address.
	last := columns[len(columns)-1]
	noAddress := kind == appTable && (last == "exposed" || last == "os" || last == "notes") && !slices.Contains(columns, "address")
	switch {
	case kind == machineTable, slices.Contains(columns, "machine"), noAddress:
		r.Model.MachinesAt = cmp.Or(r.Model.MachinesAt, line)
	case kind == relationTable:
		r.Relations, r.ShowsRelations = nil, true
	case kind == storageTable:
		r.Storage, r.ShowsStorage = nil, true
	}
}

func (t *tables) row(line int, kind *tableKind, cells map[string]string) {
	t.rows++
	if kind == appTable || kind == unitTable {
		name := cells["app"] + strings.TrimSuffix(cells["unit"], "*")
		if t.listed == nil || t.listed[name] {
			t.begin(line)
		}
		t.listed[name] = true
	}
	r := t.last(line)
	r.Unread, t.doubtful = append(r.Unread, t.doubtful...), nil
	info := func(heading string) Info { return Info{Line: line, Current: cells[heading], Message: cells["message"]} }
	switch kind {
	case modelTable:
		r.Model.Line, r.Model.Name = line, cells["model"]
		r.Model.Controller, r.Model.Version = cells["controller"], cells["version"]
		r.Model.Cloud, _, _ = strings.Cut(cells["cloud/region"], "/")
		r.Model.Status = Info{Line: line, Message: cells["notes"]}
		t.open = nil
	case appTable:
		app := r.application(cells["app"], line)
		app.Line, app.Charm, app.Channel, app.Version = line, cells["charm"], cells["channel"], cells["version"]
		app.Revision, app.Scale = number(cells["rev"]), number(cells["scale"][strings.Index(cells["scale"], "/")+1:])
		app.AllReady = app.Scale > 0 && !strings.Contains(cells["scale"], "/")
		app.Address, app.Status = cells["address"], info("status")
		notes, exposed := strings.CutPrefix(cells["notes"], "exposed")
		app.Exposed = exposed || cells["exposed"] == "yes"
		app.Status.Message += strings.TrimLeft(notes, ", ")
	case unitTable:
		name, leader := strings.CutSuffix(cells["unit"], "*")
		app := r.add(Unit{
			Line: line, Name: name, Leader: leader, Workload: info("workload"), Agent: Info{Line: line, Current: cells["agent"]},
			Address: cells["address"], Ports: cells["ports"],
		})
		if !t.listed[app.Name] {
			app.Scale = len(app.Units)
		}
	case relationTable:
		r.Relations = append(r.Relations, Relation{
			Line: line, Ends: [2]End{endOf(cells["provider"]), endOf(cells["requirer"])},
			Interface: cells["interface"], Directed: true, Message: cells["message"],
		})
	case storageTable:
		r.Storage = append(r.Storage, Storage{
			Line: line, ID: cells["id"], Unit: cells["unit"], Status: info("status"),
			Pool: cells["pool"], MiB: mebibytes(cells["size"]),
		})
	case remoteTable:
		r.Remotes = append(r.Remotes, Named{line, cells["saas"]})
	case offerTable:
		r.Offers = append(r.Offers, Named{line, cells["offer"]})
	}
}

// number gives the largest int for a larger number, which the limits then refuse.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func endOf(text string) End {
	application, endpoint, _ := strings.Cut(text, ":")
	return End{application, endpoint}
}

var printedSize = regexp.MustCompile(`^([\d.]+) ?([MGTP])`)

func mebibytes(size string) int {
	found := printedSize.FindStringSubmatch(size)
	if found == nil {
		return 0
	}
	amount, _ := strconv.ParseFloat(found[1], 64)
	return int(min(amount, 1<<20) * float64(int64(1)<<(10*strings.Index("MGTP", found[2]))))
}

package seen

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/sim/document"
)

// ErrNothing matches the error for a file that holds nothing of a model, or is not text.
var ErrNothing = errors.New("it holds no juju status, no line of Juju's log and no Kubernetes object")

const mostObjects = 100_000

// reader is the state of one file.
type reader struct {
	*Input
	decoder
	counts Counts
	// log is the stretch of log that is being read.
	log   []LogLine
	trace trace
	// last is the command whose output is being read.
	last session
	// table is the kubectl table that is being read, and heading its kind.
	table   *Listing
	heading string
	// described is the object that `kubectl describe` is printing.
	described string
	commands  []Command
}

// Read adds what a file holds. If that is nothing, it adds nothing, and returns an error.
func (in *Input) Read(name string, data []byte) (Counts, error) {
	text, err := printed.Text(name, data)
	if err != nil {
		return Counts{}, nothingError{err}
	}
	if start := bytes.TrimSpace(text); len(start) > 9 && bytes.EqualFold(start[:9], []byte("<!doctype")) {
		return Counts{}, nothingIn(name, "it is a web page: save the text that it shows")
	}
	unread := len(in.Unread)
	r := &reader{Input: in, decoder: decoder{file: name, secrets: &in.Secrets}}
	for part := range printed.Parts(text, objectKeys) {
		if err := r.read(part); err != nil {
			return Counts{}, err
		}
		if r.counts.Objects > mostObjects {
			return Counts{}, &document.Error{File: name, Line: part.Line, Cause: "over the limit of 100,000 objects in one file"}
		}
	}
	r.endLog()
	r.endTrace()
	statuses, err := printed.Read(name, data)
	if errors.Is(err, document.ErrLimit) {
		return Counts{}, err
	} else if err != nil {
		in.Unread = append(in.Unread, err)
	}
	lines := strings.Split(string(text), "\n")
	r.addStatuses(statuses, lines)
	if r.counts == (Counts{}) && len(in.Unread) > unread {
		return Counts{}, in.Unread[unread]
	} else if r.counts == (Counts{}) {
		return Counts{}, nothingIn(name, ErrNothing.Error())
	}
	r.addCommands(lines)
	return r.counts, nil
}

type nothingError struct{ error }

func (nothingError) Is(target error) bool { return target == ErrNothing }

func (e nothingError) Unwrap() error { return e.error }

func nothingIn(file, cause string) error {
	return nothingError{&document.Error{File: file, Cause: cause}}
}

var statusRow = regexp.MustCompile(
	`^\s*[a-z][\w/*-]*\s+(?:\S+\s+)?(?:error|waiting|blocked|maintenance|terminated|unknown|allocating|lost)\b`)

func (r *reader) addStatuses(statuses []*printed.Status, lines []string) {
	for _, s := range statuses {
		// The command that printed it is the last before it.
		i, _ := slices.BinarySearchFunc(r.commands, s.Line, func(c Command, line int) int { return cmp.Compare(c.Line, line) })
		filtered := i > 0 && r.commands[i-1].Verb == "status" && len(r.commands[i-1].Operands) > 0
		r.Statuses = append(r.Statuses, &Status{Status: s, Filtered: filtered, lines: lines})
		for _, line := range s.Unread {
			// Prose and other output may stand between a status's rows too.
			if line <= len(lines) && statusRow.MatchString(lines[line-1]) {
				const cause = "this line of the status table cannot be read"
				r.Unread = append(r.Unread, &document.Error{File: r.file, Line: line, Cause: cause})
			}
		}
	}
	r.counts.Statuses += len(statuses)
}

func (r *reader) read(part printed.Part) error {
	if part.Kind == printed.Prose {
		r.readLine(Source{File: r.file, Line: part.Line, Text: strings.TrimSpace(string(part.Text))})
		return nil
	}
	r.table = nil
	if part.Kind == printed.JSON && r.readRecord(part) {
		return nil
	}
	if !objectMark.Match(part.Text) {
		return nil
	}
	file, err := part.Parse(r.file)
	if errors.Is(err, document.ErrLimit) {
		return err
	} else if err != nil {
		r.Unread = append(r.Unread, err)
		return nil
	}
	for _, root := range file.Documents {
		objects, isList := r.objects(root)
		for _, o := range objects {
			r.place(o)
		}
		if len(objects) > 0 {
			r.Listings = append(r.Listings, &Listing{Objects: objects, Whole: isList && !r.last.filtered})
			r.counts.Objects += len(objects)
		} else if !isList && root.Has("apiVersion") {
			r.Unread = append(r.Unread, root.Problem("this object has no kind or no name: it may be cut short"))
		}
	}
	return nil
}

var objectMark = regexp.MustCompile(`\b(?:apiVersion|kind)"?:`)

// record is a line of `juju debug-log --format json`, or of a run's trace.
type record struct {
	Entity, Level, Module, Message string
	Timestamp                      string

	Seq              int
	At               float64
	Role, Type, Text string
}

func (r *reader) readRecord(part printed.Part) bool {
	var line record
	if json.Unmarshal(part.Text, &line) != nil {
		return false
	}
	source := Source{File: r.file, Line: part.Line}
	switch {
	case line.Seq > 0 && line.Role != "" && line.Type != "":
		source.Text = line.Text
		r.readEvent(source, line)
	case line.Level != "" && line.Module != "":
		source.Text = strings.Join([]string{line.Entity + ":", line.Level, line.Module, line.Message}, " ")
		l := LogLine{Source: source, Agent: line.Entity, Level: strings.ToUpper(line.Level), Module: line.Module, Message: line.Message}
		l.at, _ = time.Parse(time.RFC3339, line.Timestamp) // A line may have no time.
		l.interpret()
		r.log = append(r.log, l)
	default:
		return false
	}
	return true
}

func (r *reader) readLine(line Source) {
	if l, ok := parseLog(line.Text); ok {
		l.Source = line
		r.log = append(r.log, l)
		return
	}
	words := strings.Fields(line.Text)
	if len(words) == 0 {
		return
	}
	if kind, ok := headingKind(words); ok {
		r.table, r.heading = nil, kind
		return
	}
	if event := parseEvent(line.Text, r.described); event != nil {
		r.addRow(event, line)
		return
	}
	if row := parseRow(words, r.heading); row != nil {
		r.addRow(row, line)
		return
	}
	if r.continues(line) {
		return
	}
	r.table, r.heading = nil, ""
	switch {
	case len(words) == 2 && words[0] == "Name:":
		r.described = cmp.Or(r.last.described, "pod") + "/" + words[1]
	case strings.HasPrefix(words[0], "```"):
		r.endLog()
	case r.readCommands(line, words):
		r.endLog()
	}
}

// continues adds a line to the event above it, if that breaks off before its list of causes.
func (r *reader) continues(line Source) bool {
	if r.table == nil {
		return false
	}
	event := r.table.Objects[len(r.table.Objects)-1]
	if event.Kind != "Event" || !strings.HasSuffix(event.Message, " is invalid:") || line.Line > event.Line+1 {
		return false
	}
	event.Message, event.Text = event.Message+" "+line.Text, event.Text+" "+line.Text
	return true
}

func (r *reader) addRow(o *Object, line Source) {
	if r.table == nil {
		r.table = &Listing{Whole: r.heading != "" && !r.last.filtered}
		r.Listings = append(r.Listings, r.table)
	}
	o.Source = line
	r.place(o)
	r.table.Objects = append(r.table.Objects, o)
	r.counts.Objects++
}

// place gives an object that shows no namespace that of its command. A volume goes with its claim.
func (r *reader) place(o *Object) {
	if namespace, _, bound := strings.Cut(o.About, "/"); bound && o.Kind == "PersistentVolume" {
		o.Namespace = namespace
	}
	o.Namespace = cmp.Or(o.Namespace, r.last.namespace)
}

func (r *reader) endLog() {
	dateLog(r.log, r.trace.end)
	r.Log = append(r.Log, r.log...)
	r.counts.LogLines += len(r.log)
	r.log = nil
}

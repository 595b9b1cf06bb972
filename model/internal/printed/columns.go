package printed

import (
	"regexp"
	"slices"
	"strings"
)

// Cells are told apart by what they may hold, and not by where they are: bug trackers collapse the spaces between them.

// column is what one column of a table may hold.
type column struct {
	pattern string
	// repeat is "" if the cell is always filled, "?" if it may be empty, and "??" if the next cell has first choice.
	repeat string
}

const (
	name      = `[a-z][a-z0-9-]*`
	unitName  = name + `/\d+`
	endpoint  = name + `:[\w.-]+`
	workloads = `active|blocked|error|maintenance|waiting|unknown|terminated|unset|running|allocating|terminating`
	agents    = `allocating|idle|executing|error|failed|lost|rebooting|running|terminated|unknown|waiting|pending`
	address   = `[\w*-]+(?:\.[\w*-]+){2,}|[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.]*|<[\w -]+>`
	port      = `(?:\d[\d,-]*/(?i:tcp|udp|sctp)|icmp)`
)

var (
	word = column{`\S+`, ""}
	rest = column{`.+?`, "??"}
)

// tableKind is one of the tables that `juju status` prints.
type tableKind struct {
	// starts holds how its heading may start, in lower case, and needs how many cells a row has at the least.
	starts  []string
	needs   int
	columns map[string]column
}

var (
	modelTable = &tableKind{[]string{"model controller cloud/region"}, 4, map[string]column{
		"model": word, "controller": word, "cloud/region": rest, "version": {`\d+\.\d+\S*`, ""}, "sla": {`[a-z]+`, "?"},
		"timestamp": {`[\d-]* ?\d\d:\d\d\S*`, "?"}, "notes": rest,
	}}
	appTable = &tableKind{[]string{"app version status", "app status scale"}, 4, map[string]column{
		"app": {name, ""}, "version": {`\S+(?: \S+){0,4}?`, "??"}, "status": {workloads, ""}, "scale": {`\d+(?:/\d+)?`, ""},
		"charm": word, "store": {`[a-z]+`, ""}, "channel": {`\S*[^\s\d]\S*`, "?"}, "rev": {`-?\d+`, ""}, "os": {`[a-z]+`, ""},
		"address": {address, "?"}, "exposed": {`yes|no`, ""}, "notes": rest,
	}}
	unitTable = &tableKind{[]string{"unit workload agent"}, 3, map[string]column{
		"unit": {unitName + `\*?`, ""}, "workload": {workloads, ""}, "agent": {agents, ""},
		"machine": {`\d+(?:/[a-z]+/\d+)*`, "?"}, "address": {address, "?"}, "ports": {port + `(?:[ ,]` + port + `)*`, "?"},
	}}
	relationTable = &tableKind{[]string{"provider requirer interface"}, 2, map[string]column{
		"provider": {endpoint, ""}, "requirer": {endpoint, ""}, "interface": word, "type": {`[a-z]+`, ""},
	}}
	storageTable = &tableKind{[]string{"unit id type"}, 3, map[string]column{
		"unit": {unitName, "??"}, "id": {`[\w-]+/\d+`, ""}, "type": {`filesystem|block|unknown`, "?"},
		"pool": {`[a-zA-Z][\w.-]*`, "??"}, "mountpoint": {`/\S*`, "?"}, "size": {`[\d.]+ ?[KMGTPE]?i?B`, "?"},
		"status": {`pending|attaching|attached|detaching|detached|destroying|error|unknown|tombstone`, ""},
	}}
	remoteTable = &tableKind{[]string{"saas status store"}, 4, map[string]column{
		"saas": {name, ""}, "status": {workloads, ""}, "store": word, "url": word,
	}}
	offerTable = &tableKind{[]string{"offer application charm"}, 5, map[string]column{
		"offer": word, "application": {name, ""}, "charm": word, "rev": {`\d+`, ""}, "connected": {`\d+(?:/\d+)?`, ""},
	}}
	machineTable = &tableKind{[]string{"machine state dns", "machine state address"}, 2, map[string]column{
		"machine": {`\d\S*`, ""}, "state": {`[a-z]+`, ""},
	}}
	tableKinds = []*tableKind{modelTable, appTable, unitTable, relationTable, storageTable, remoteTable, offerTable, machineTable}
)

// oneWord gives one name to the headings that have several words, or have changed.
var oneWord = strings.NewReplacer(
	"integration provider", "provider", "relation provider", "provider", "public address", "address",
	"storage unit", "unit", "storage id", "id",
)

// layout reads the rows under one heading.
type layout struct {
	kind    *tableKind
	columns []string
	row     *regexp.Regexp
}

// headingOf returns the kind of table that a line is the heading of, if any, and its columns.
func headingOf(line string) (*tableKind, []string) {
	// A test's log puts its own words before the first line.
	if at := strings.Index(line, "Model  "); at > 0 {
		line = line[at:]
	}
	if line == "" || len(line) > 1000 || line[0] < 'A' || line[0] > 'Z' {
		return nil, nil
	}
	heading := oneWord.Replace(strings.ToLower(strings.Join(strings.Fields(line), " ")))
	for _, kind := range tableKinds {
		if slices.ContainsFunc(kind.starts, func(start string) bool { return strings.HasPrefix(heading, start) }) {
			return kind, kind.known(strings.Fields(heading))
		}
	}
	return nil, nil
}

// known returns a heading's columns up to the first that is unknown or repeated. The others count as the message.
func (k *tableKind) known(words []string) []string {
	for i, heading := range words {
		if _, known := k.columns[heading]; !known || slices.Contains(words[:i], heading) {
			return words[:i]
		}
	}
	return words
}

// newLayout lets a row end after the first few columns, since narrow terminals cut rows short.
func newLayout(kind *tableKind, columns []string, few int) *layout {
	pattern := "^"
	for i, heading := range columns {
		c := kind.columns[heading]
		if heading == "address" && slices.Contains(columns, "exposed") {
			c = column{`\S+`, "??"} // People write all sorts of things over an address.
		}
		cell := `\s+(` + c.pattern + `)`
		if c.repeat == "" && i >= few {
			cell += "|$"
		}
		pattern += "(?:" + cell + ")" + c.repeat
	}
	if !slices.Contains(columns, "notes") {
		pattern += `(?:\s+(.*))?`
	}
	return &layout{kind: kind, columns: columns, row: regexp.MustCompile(pattern + "$")}
}

// cells returns a row by its headings, or nil if the line is no row.
func (l *layout) cells(line string) map[string]string {
	// No cell but the message is long.
	cut := min(len(line), 1000)
	found := l.row.FindStringSubmatch(" " + line[:cut])
	if found == nil {
		return nil
	}
	cells := map[string]string{}
	for i, heading := range l.columns {
		cells[heading] = found[i+1]
	}
	if len(found) > len(l.columns)+1 {
		cells["message"] = found[len(found)-1] + line[cut:]
	}
	return cells
}

// headless returns the layouts of rows that are pasted with no heading. Such a row must reach its Rev.
func headless() []*layout {
	return []*layout{
		newLayout(unitTable, strings.Fields("unit workload agent address ports"), 3),
		newLayout(appTable, strings.Fields("app version status scale charm channel rev address exposed"), 9),
		newLayout(appTable, strings.Fields("app version status scale charm store channel rev os address"), 9),
	}
}

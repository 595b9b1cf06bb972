// Package script is the part of a squall.yaml that stands in for what is around a charm's code: its workloads, the
// web, and the applications that it relates to.
package script

import (
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

// CharmContainer is the name under which the commands of the charm's own container are answered.
const CharmContainer = "charm"

// Text is written as it is, whatever it looks like.
type Text = document.Verbatim

// Script holds the answers. The zero value has none.
type Script struct {
	Workload map[string]Container `yaml:"workload,omitempty"`
	URLs     map[string]Reply     `yaml:"urls,omitempty"`
	// Partners holds, by the charm's endpoint, an application to stand at its other end.
	Partners map[string]Partner `yaml:"partners,omitempty"`
	// RelationData holds, by endpoint, what a charm whose code does not run gives there.
	RelationData map[string]Data `yaml:"relation-data,omitempty"`
	// Options holds the values that a search gives to each option.
	Options map[string][]Text `yaml:"options,omitempty"`
}

// Container is what a container's image holds, and what its programs answer.
type Container struct {
	// Files has a folder's name end in a slash.
	Files map[string]Text `yaml:"files,omitempty"`
	Exec  []Exec          `yaml:"exec,omitempty"`
	HTTP  []Route         `yaml:"http,omitempty"`
}

// LayersFolder is where an image has its Pebble layers.
const LayersFolder = "/var/lib/pebble/default/layers/"

// GivesLayers reports whether it says which layers the image has, if only that it has none.
func (c Container) GivesLayers() bool {
	for name := range c.Files {
		if strings.HasPrefix(name, LayersFolder) {
			return true
		}
	}
	return false
}

// Exec answers the commands that begin with its own.
type Exec struct {
	Command []Text `yaml:"command,flow"`
	Stdout  Text   `yaml:"stdout,omitempty"`
	Stderr  Text   `yaml:"stderr,omitempty"`
	Code    int    `yaml:"code,omitempty"`
}

// Route answers requests to a port. With no path it answers all of them.
type Route struct {
	Port  int    `yaml:"port"`
	Path  string `yaml:"path,omitempty"`
	Reply `yaml:",inline"`
}

// Reply is an HTTP response.
type Reply struct {
	Status int  `yaml:"status"`
	Body   Text `yaml:"body,omitempty"`
}

// Partner is an application that is known only by the relation data that it gives.
type Partner struct {
	Units int `yaml:"units"`
	Data  `yaml:",inline"`
}

// Data is one side's relation data. Each of Secrets becomes a granted secret, whose URI is under its key in App.
type Data struct {
	App     map[string]Text            `yaml:"app-data,omitempty"`
	Unit    map[string]Text            `yaml:"unit-data,omitempty"`
	Secrets map[string]map[string]Text `yaml:"secrets,omitempty"`
}

// Answer returns the longest entry that a command begins with. A program may be named without its folder.
func (c Container) Answer(command []string) (best Exec, found bool) {
	for _, e := range c.Exec {
		if len(e.Command) > len(command) || len(e.Command) <= len(best.Command) {
			continue
		}
		program := string(e.Command[0])
		sameWord := func(a Text, b string) bool { return string(a) == b }
		if (command[0] == program || strings.HasSuffix(command[0], "/"+program)) &&
			slices.EqualFunc(e.Command[1:], command[1:len(e.Command)], sameWord) {
			best, found = e, true
		}
	}
	return best, found
}

// Listens reports whether the container answers on a port.
func (c Container) Listens(port int) bool {
	return slices.ContainsFunc(c.HTTP, func(r Route) bool { return r.Port == port })
}

// Route returns the reply for a path, or else the one for all of its port.
func (c Container) Route(port int, path string) (Reply, bool) {
	for _, wanted := range []string{path, ""} {
		if i := slices.IndexFunc(c.HTTP, func(r Route) bool { return r.Port == port && r.Path == wanted }); i >= 0 {
			return c.HTTP[i].Reply, true
		}
	}
	return Reply{}, false
}

// URL returns the reply for an address. An entry that ends in * stands for all that begin with it.
func (s Script) URL(address string) (best Reply, found bool) {
	bare, _, _ := strings.Cut(address, "?")
	for _, exact := range []string{address, bare, strings.TrimSuffix(bare, "/")} {
		if reply, ok := s.URLs[exact]; ok {
			return reply, true
		}
	}
	longest := -1
	for pattern, reply := range s.URLs {
		if stem, open := strings.CutSuffix(pattern, "*"); open && len(stem) > longest && strings.HasPrefix(address, stem) {
			best, found, longest = reply, true, len(stem)
		}
	}
	return best, found
}

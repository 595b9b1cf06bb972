package charm

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/squall/squall/model/internal/deployment"
	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/sim/document"
)

// IsDeployment reports whether a file is the output of `juju status`, or anything of Terraform's.
// [Library.ParseBundle] reads it, or says what to run instead.
func IsDeployment(name string, data []byte) bool { return deployment.Is(name, data) }

// TerraformFolder returns what to run if a folder holds Terraform source, and otherwise nil.
func TerraformFolder(dir string) error { return deployment.SourceFolder(dir) }

// UseModel names the model to take from a status or a Terraform file that holds several.
func (l *Library) UseModel(name string) { l.model = name }

// line makes the nodes of a bundle that stand for one line of another file.
type line int

func (l line) text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: int(l)}
}

func (l line) collection(kind yaml.Kind, content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: kind, Content: content, Line: int(l)}
}

func (l line) texts(values map[string]string) *yaml.Node {
	n := l.collection(yaml.MappingNode)
	for _, key := range sortedKeys(values) {
		n.Content = append(n.Content, l.text(key), l.text(values[key]))
	}
	return n
}

// asBundle returns the bundle that a deployment amounts to, so that overlays and charms apply to it as to any.
func asBundle(name string, d *deployment.Deployment) *document.File {
	top := line(d.Line)
	applications, relations := top.collection(yaml.MappingNode), top.collection(yaml.SequenceNode)
	for _, app := range d.Applications {
		at, reference := line(app.Line), app.Charm
		if path := Resolve(app.Path, filepath.Dir(name)); app.Path != "" && IsPacked(path) {
			reference = app.Path
		}
		n := at.texts(map[string]string{
			"charm": reference, "channel": app.Channel, "num_units": strconv.Itoa(app.Scale), "constraints": app.Constraints,
			"trust": strconv.FormatBool(app.Trust), "expose": strconv.FormatBool(app.Expose),
		})
		n.Content = append(n.Content, at.text("options"), at.texts(app.Config), at.text("storage"), at.texts(app.Storage))
		applications.Content = append(applications.Content, at.text(app.Name), n)
	}
	for _, r := range d.Relations {
		if at := line(r.Line); !isPeer(r) {
			relations.Content = append(relations.Content, at.collection(yaml.SequenceNode, at.end(r.Ends[0]), at.end(r.Ends[1])))
		}
	}
	return document.Of(name, top.collection(yaml.MappingNode,
		top.text("bundle"), top.text("kubernetes"), top.text("applications"), applications, top.text("relations"), relations))
}

func (l line) end(e printed.End) *yaml.Node {
	return l.text(strings.TrimSuffix(e.Application+":"+e.Endpoint, ":"))
}

func isPeer(r printed.Relation) bool { return r.Ends[0] == r.Ends[1] && r.Ends[0].Endpoint != "" }

// describeApplications adds what the deployment knows and a bundle cannot say.
func (d *draft) describeApplications() {
	for _, app := range d.described.Applications {
		d.applications[app.Name].described = *app
	}
}

func (r *resolver) note(path string, notes []deployment.Note) {
	for _, note := range notes {
		at := document.Of(path, line(note.Line).text("")).Root()
		if note.Ignored {
			r.ignore(note.Text, at)
		} else {
			r.Warnings = append(r.Warnings, at.Place()+": "+note.Text)
		}
	}
}

// assume returns a charm for an application whose own is not at hand.
func (r *resolver) assume(l *Library, name string, entry *draftApplication) (*Charm, error) {
	described := entry.described
	c := assumedSidecar(name, sortedKeys(entry.storage))
	if len(entry.storage) == 0 && (described.AllStorage || described.Stateless) {
		c.Stores, c.Containers["workload"] = map[string]Store{}, Container{Resource: c.Containers["workload"].Resource}
		c.Assumed = []string{"not at hand: a sidecar charm with no storage"}
	}
	r.assumed[c] = true
	if described.Podspec == "" {
		return c, l.advice.advise(c, false, true)
	}

	c.Sidecar, c.Containers, c.Workload = false, map[string]Container{}, Stateful
	if described.Stateless || (len(c.Stores) == 0 && !described.Stateful) {
		c.Workload = Stateless
	}
	c.Assumed = []string{"not at hand: a " + string(c.Workload) + " podspec charm"}
	r.Warnings = append(r.Warnings, fmt.Sprintf("%s: no charm at hand for %s: assumed a %s podspec charm, since %s",
		entry.at.Place(), described.Name, c.Workload, described.Podspec))
	if err := l.advice.advise(c, false, true); err != nil {
		return nil, err
	}
	return c, l.advice.setTemplate(c, entry.at.FileName(), c.assumedPodspec())
}

// maskSensitive puts a stand-in for a value that Terraform marks as sensitive, wherever the value's use allows one.
func (r *resolver) maskSensitive(l *Library, c *Charm, name string, value document.Node) {
	option := c.Options[name]
	_, mistyped := option.check(value.Text())
	switch {
	case mistyped != nil:
		option = Option{}
	case !option.isText() || option.use == podspec.Read:
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"%s: the sensitive option %s is not masked: no stand-in can take the place of a number, a switch or a name",
			value.Place(), name))
		return
	}
	option.use = option.use.And(podspec.Confidential)
	value.Rewrite(func(text string) string { return option.maskBy(l.advice.secrets, name, text) })
}

// socket is an endpoint of a charm, which all its applications share.
type socket struct {
	charm *Charm
	name  string
}

// declareEndpoints gives charms the endpoints that a deployment's relations name, so that each keeps its name.
// A role and an interface spread along the relations, first from the endpoints that are known.
func (r *resolver) declareEndpoints(relations []printed.Relation) {
	var sockets []socket
	joined, shown := map[socket][]socket{}, map[socket]Endpoint{}
	for _, relation := range relations {
		a, b := r.socket(relation.Ends[0]), r.socket(relation.Ends[1])
		switch {
		case a.charm == nil || b.charm == nil:
		case isPeer(relation):
			r.declare(a, Endpoint{Role: Peers, Interface: cmp.Or(relation.Interface, a.name)})
		default:
			sockets, joined[a], joined[b] = append(sockets, a, b), append(joined[a], b), append(joined[b], a)
			shown[a] = Endpoint{Role: Requires, Interface: cmp.Or(relation.Interface, a.name)}
			if relation.Directed {
				shown[a] = Endpoint{Role: Provides, Interface: shown[a].Interface}
			}
		}
	}
	spread := func(queue ...socket) {
		for ; len(queue) > 0; queue = queue[1:] {
			from := queue[0].charm.Endpoints[queue[0].name]
			for _, next := range joined[queue[0]] {
				if from.Role != Peers && r.declare(next, from.counterpart()) {
					queue = append(queue, next)
				}
			}
			delete(joined, queue[0])
		}
	}
	for _, s := range sockets {
		if _, declared := s.charm.Endpoints[s.name]; declared {
			spread(s)
		}
	}
	for _, s := range sockets {
		if wanted, leads := shown[s]; leads && r.declare(s, wanted) {
			spread(s)
		}
	}
}

func (r *resolver) socket(end printed.End) socket {
	if app := r.byName[end.Application]; app != nil && end.Endpoint != "" {
		return socket{app.Charm, end.Endpoint}
	}
	return socket{}
}

// declare reports whether the charm lacked the endpoint.
func (r *resolver) declare(s socket, wanted Endpoint) bool {
	_, declared := s.charm.Endpoints[s.name]
	if !declared {
		r.addEndpoint(s.charm, s.name, wanted)
	}
	return !declared
}

package diagnose

import (
	"cmp"
	"strings"

	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/model/internal/printed"
)

// model is all that was seen of one Juju model, or of a namespace that no status speaks for.
type model struct {
	name, namespace string
	// status is the newest, or nil.
	status *seen.Status
	input  *seen.Input
	// applications are in the order in which they were met. Workloads that are not Juju's count too.
	applications []*application
	byName       map[string]*application
	// objects holds the newest sight of each object, by its ID, and earlier the first.
	objects, earlier map[string]*seen.Object
	sighted          []*seen.Object
	// listed holds the last whole listing of each kind.
	listed map[string]*seen.Object
	// log holds the lines that are about no application.
	log []*seen.LogLine
	// upgraded, provisionerCrash and optionRefused are the last lines of it that say so, or nil.
	upgraded, provisionerCrash, optionRefused *seen.LogLine
	// volumes holds the volumes by their claims' names, and dyingStorage what status shows dying while attached.
	volumes      map[string]*seen.Object
	dyingStorage map[string]printed.Storage
	notes        []string
}

// models sorts the input by model.
type models struct {
	input       *seen.Input
	all         []*model
	byName      map[string]*model
	ofApp       map[string]*model
	lastPrinted *model
}

func modelsOf(in *seen.Input) []*model {
	ms := &models{input: in, byName: map[string]*model{}, ofApp: map[string]*model{}}
	for _, s := range in.Statuses {
		ms.addStatus(s)
	}
	for _, m := range ms.all {
		for _, shown := range m.status.Applications {
			m.application(shown.Name).shown, ms.ofApp[shown.Name] = shown, m
		}
	}
	for _, listing := range in.Listings {
		ms.addListing(listing)
	}
	for _, m := range ms.all {
		m.attribute()
		for _, a := range m.applications {
			ms.ofApp[a.name] = cmp.Or(ms.ofApp[a.name], m)
		}
	}
	for i := range in.Log {
		line := &in.Log[i]
		m := cmp.Or(ms.ofApp[line.Application], ms.likeliest())
		if line.Application == "" {
			m.addLine(line)
		} else {
			a := m.application(line.Application)
			a.log = append(a.log, line)
		}
	}
	return ms.all
}

func (m *model) addLine(l *seen.LogLine) {
	m.log = append(m.log, l)
	if l.Worker == "caas-unit-provisioner" && l.Crash != "" {
		m.provisionerCrash = l
	}
	if l.IsError() && unknownOption.MatchString(l.Message) {
		m.optionRefused = l
	}
	if strings.Contains(l.Message, "completed") && upgradeDone.MatchString(l.Message) {
		m.upgraded = l
	}
}

func (ms *models) named(name string) *model {
	m := ms.byName[name]
	if m == nil {
		m = &model{
			name: name, input: ms.input, byName: map[string]*application{},
			objects: map[string]*seen.Object{}, earlier: map[string]*seen.Object{}, listed: map[string]*seen.Object{},
		}
		ms.byName[name], ms.all = m, append(ms.all, m)
	}
	return m
}

// addStatus takes a status with no head for a later one of the model before it.
func (ms *models) addStatus(s *seen.Status) {
	m := ms.lastPrinted
	switch name := s.Model.Name; {
	case m != nil && m.name == "" && name != "":
		delete(ms.byName, "")
		m.name, ms.byName[name] = name, m
	case m == nil || name != "":
		m = ms.named(name)
	}
	// What Juju printed says more than a trace does.
	if m.status == nil || !s.Rebuilt {
		m.status = s
	}
	ms.lastPrinted = m
}

// likeliest is the model of what does not name one.
func (ms *models) likeliest() *model {
	if len(ms.all) == 0 {
		return ms.named("")
	}
	return cmp.Or(ms.lastPrinted, ms.all[0])
}

func (ms *models) of(o *seen.Object) *model {
	controller := ms.byName["controller"]
	switch nameless := ms.byName[""]; {
	case o.Namespace == "":
		return cmp.Or(ms.ofApp[stem(o)], ms.likeliest())
	case ms.byName[o.Namespace] != nil:
		return ms.byName[o.Namespace]
	case controller != nil && strings.HasPrefix(o.Namespace, "controller-"):
		return controller
	case nameless != nil && (nameless.namespace == o.Namespace || (nameless.namespace == "" && nameless.byName[stem(o)] != nil)):
		return nameless
	}
	return ms.named(o.Namespace)
}

// allKinds are those of `kubectl get all`, in which a kind with no objects leaves no trace.
var allKinds = []string{"Pod", "Service", "StatefulSet", "Deployment"}

func (ms *models) addListing(listing *seen.Listing) {
	kinds := map[string]bool{}
	for _, o := range listing.Objects {
		kinds[o.Kind] = true
	}
	isAll := (kinds["Deployment"] && kinds["Service"] && kinds["Pod"]) || (kinds["Namespace"] && kinds["Node"])
	first := listing.Objects[0]
	for _, o := range listing.Objects {
		m := ms.of(o)
		m.namespace = cmp.Or(m.namespace, o.Namespace)
		m.sight(o)
		if listing.Whole {
			m.listed[o.Kind] = first
		}
		if listing.Whole && isAll {
			for _, kind := range allKinds {
				m.listed[kind] = first
			}
		}
	}
}

func (m *model) sight(o *seen.Object) {
	m.sighted = append(m.sighted, o)
	known := m.objects[o.ID()]
	if known == nil {
		m.earlier[o.ID()] = o
	}
	// Files are taken to be of one moment, and the parts of one file to follow each other.
	if known == nil || known.IsRow || !o.IsRow || known.File == o.File {
		m.objects[o.ID()] = o
	}
}

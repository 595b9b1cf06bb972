package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/diagnose/internal/seen"
)

// attribute gives each object that still stands to its application.
func (m *model) attribute() {
	var events []*seen.Object
	for _, o := range m.sighted {
		listing := m.listed[o.Kind]
		if o.Kind == "PersistentVolumeClaim" && m.earlier[o.ID()] == o && m.ownerOf(o) != "" {
			a := m.application(m.ownerOf(o))
			a.firstClaims = append(a.firstClaims, o)
		}
		switch {
		case o.Kind == "Event":
			events = append(events, o)
		case m.objects[o.ID()] != o:
		case listing != nil && listing.File == o.File && listing.Line > o.Line && o.IsRow:
			delete(m.objects, o.ID())
		case m.ownerOf(o) != "":
			m.application(m.ownerOf(o)).add(o)
		}
	}
	for _, event := range events {
		kind, name, _ := strings.Cut(event.About, "/")
		about := cmp.Or(m.objects[event.About], &seen.Object{Kind: kindNames[kind], Name: name})
		if owner := m.ownerOf(about); owner != "" && event.Type == "Warning" {
			a := m.application(owner)
			a.events = append(a.events, event)
		}
	}
}

var kindNames = map[string]string{
	"pod": "Pod", "statefulset": "StatefulSet", "replicaset": "ReplicaSet", "persistentvolumeclaim": "PersistentVolumeClaim",
}

func (m *model) application(name string) *application {
	a := m.byName[name]
	if a == nil {
		a = &application{model: m, name: name}
		m.byName[name], m.applications = a, append(m.applications, a)
	}
	return a
}

// ownerOf goes by an object's labels, or else by its name.
func (m *model) ownerOf(o *seen.Object) string {
	if name := labelled(o); name != "" {
		return name
	}
	name := stem(o)
	for _, suffix := range []string{"-operator", "-endpoints", "-lb"} {
		base, cut := strings.CutSuffix(name, suffix)
		if cut && !m.shows(name) && (m.shows(base) || m.objects["service/"+base] != nil) {
			return base
		}
	}
	return name
}

func (m *model) shows(application string) bool {
	return m.byName[application] != nil && m.byName[application].shown != nil
}

// labelled returns the application that Juju has marked an object with, or "". Up to 2.8 the labels were others.
func labelled(o *seen.Object) string {
	name := cmp.Or(o.Labels["juju-app"], o.Labels["juju-operator"])
	if o.Labels["operator.juju.is/target"] == "application" {
		name = o.Labels["operator.juju.is/name"]
	}
	if o.Labels["app.kubernetes.io/managed-by"] == "juju" || o.Annotations["model.juju.is/id"] != "" {
		name = cmp.Or(name, o.Labels["app.kubernetes.io/name"])
	}
	return name
}

var podName = regexp.MustCompile(`^(.+?)(?:-\d+|(?:-[bcdfghj-np-tv-z2-9]{6,10})?-[bcdfghj-np-tv-z2-9]{5})$`)

// stem returns the workload that an object's name is made from, or "" for a kind that says nothing of one.
func stem(o *seen.Object) string {
	switch o.Kind {
	case "Pod":
		if m := podName.FindStringSubmatch(o.Name); m != nil {
			return m[1]
		}
	case "PersistentVolumeClaim":
		return seen.ClaimOwner(o.Name)
	case "ReplicaSet":
		return o.Name[:max(0, strings.LastIndex(o.Name, "-"))]
	default:
		if !slices.Contains([]string{"StatefulSet", "Deployment", "DaemonSet", "Service"}, o.Kind) {
			return ""
		}
	}
	return o.Name
}

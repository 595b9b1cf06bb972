package door

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

// catalogue is what is served at one moment. It is never changed.
type catalogue struct{ resources []resource }

// resource is a kind in one version.
type resource struct {
	kind                   *kind.Kind
	version                schema.GroupVersion
	singular               string
	shortNames, categories []string
	subresources           []string
}

var builtIn = sync.OnceValue(func() (resources []resource) {
	for _, k := range kind.All() {
		r := resource{kind: k, version: k.GroupVersion(), singular: k.String(), shortNames: k.ShortNames}
		if kind.Template(k.New()) != nil || k == kind.Pod || k == kind.Service || k == kind.Job {
			r.categories = []string{"all"}
		}
		_, hasStatus := reflect.TypeOf(k.New()).Elem().FieldByName("Status")
		r.offer("status", hasStatus && k.Kind != "CSINode") // Its status is newer than the release that is simulated.
		r.offer("scale", kind.Replicas(k.New()) != nil)
		r.offer("binding", k == kind.Pod)
		r.offer("eviction", k == kind.Pod)
		r.offer("finalize", k == kind.Namespace)
		resources = append(resources, r)
	}
	return slices.Clip(append(resources, resource{kind: kind.Event, version: newEvents, singular: kind.Event.String(), shortNames: kind.Event.ShortNames}))
})

func (r *resource) offer(subresource string, offered bool) {
	if offered {
		r.subresources = append(r.subresources, subresource)
	}
}

func newCatalogue(objects *sim.Cache) *catalogue {
	c := &catalogue{resources: builtIn()}
	for _, d := range sim.Only[*apiextensionsv1.CustomResourceDefinition](objects.List(kind.Definition)) {
		for _, v := range d.Spec.Versions {
			names := d.Spec.Names
			r := resource{
				kind: kind.Defined(d), version: schema.GroupVersion{Group: d.Spec.Group, Version: v.Name},
				singular: names.Singular, shortNames: names.ShortNames, categories: names.Categories,
			}
			r.offer("status", v.Subresources != nil && v.Subresources.Status != nil)
			if r.offer("scale", v.Subresources != nil && v.Subresources.Scale != nil); v.Served {
				c.resources = append(c.resources, r)
			}
		}
	}
	return c
}

// target is what a URL names.
type target struct {
	resource
	namespace, name, subresource string
}

// cutVersion splits a path into the version that it is under, and the rest.
func cutVersion(path string) (version schema.GroupVersion, rest []string, ok bool) {
	switch parts := strings.Split(strings.Trim(path, "/"), "/"); {
	case parts[0] == "api" && len(parts) >= 2:
		return schema.GroupVersion{Version: parts[1]}, parts[2:], true
	case parts[0] == "apis" && len(parts) >= 3:
		return schema.GroupVersion{Group: parts[1], Version: parts[2]}, parts[3:], true
	}
	return version, nil, false
}

func (c *catalogue) route(path string) (t target, err error) {
	version, parts, _ := cutVersion(path)
	if len(parts) > 2 && parts[0] == kind.Namespace.Resource && (version.Group != "" || (parts[2] != "status" && parts[2] != "finalize")) {
		t.namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "", "", "")
	t.name, t.subresource = parts[1], parts[2]
	i := slices.IndexFunc(c.resources, func(r resource) bool { return r.kind.Resource == parts[0] && r.version == version })
	switch {
	case i < 0 && (scheme.Scheme.IsVersionRegistered(version) || strings.HasPrefix(path, "/openapi/")):
		return t, sim.NotImplemented(path)
	case i < 0 || parts[3] != "" || (t.namespace != "" && !c.resources[i].kind.Namespaced):
		return t, crd.NotServed()
	}
	t.resource = c.resources[i]
	return t, nil
}

// bodyOf returns the kind of object that is sent to the target, and an empty one.
func (t target) bodyOf() (schema.GroupVersionKind, kind.Object) {
	name := t.version.WithKind(t.kind.Kind)
	switch {
	case t.subresource == "scale":
		name = schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
	case t.subresource == "eviction":
		name = schema.GroupVersionKind{Group: "policy", Version: "v1", Kind: "Eviction"}
	case t.subresource == "binding":
		name = schema.GroupVersionKind{Version: "v1", Kind: "Binding"}
	case t.version != newEvents:
		return name, t.kind.New()
	}
	empty, _ := scheme.Scheme.New(name) // client-go knows all four.
	return name, empty.(kind.Object)
}

func (r resource) describe() []metav1.APIResource {
	list := []metav1.APIResource{{
		Name: r.kind.Resource, SingularName: r.singular, Namespaced: r.kind.Namespaced, Kind: r.kind.Kind, ShortNames: r.shortNames, Categories: r.categories,
		Verbs: []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"},
	}}
	if r.kind == kind.Namespace {
		list[0].Verbs = slices.DeleteFunc(list[0].Verbs, func(verb string) bool { return verb == "deletecollection" })
	}
	for _, subresource := range r.subresources {
		name, _ := target{resource: r, subresource: subresource}.bodyOf()
		sub := metav1.APIResource{Name: r.kind.Resource + "/" + subresource, Namespaced: r.kind.Namespaced, Kind: name.Kind, Verbs: []string{"get", "patch", "update"}}
		if name.GroupVersion() != r.version {
			sub.Group, sub.Version = name.Group, name.Version
		}
		switch subresource {
		case "binding", "eviction":
			sub.Verbs = []string{"create"}
		case "finalize":
			sub.Verbs = []string{"update"}
		}
		list = append(list, sub)
	}
	return list
}

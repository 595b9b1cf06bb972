// Package manifest reads and writes files of Kubernetes objects.
package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// Is reports whether a file's first document is a Kubernetes object.
func Is(f *document.File) bool {
	return len(f.Documents) > 0 && f.Documents[0].Has("apiVersion") && f.Documents[0].Has("kind")
}

// Content is what a manifest holds.
type Content struct {
	// Objects are as they would be sent to a server, with stand-ins for the data of Secrets.
	Objects []kind.Object
	// Lines holds where each object starts.
	Lines map[kind.Object]int
	// Custom holds the custom kinds that were known, and those that the file defines.
	Custom kind.Set
	// Warnings name each object that is left out because its kind is not simulated.
	Warnings []string
}

// Read returns a file's objects. A custom resource is read if its kind is among those given, or defined earlier in the file.
func Read(f *document.File, custom ...*kind.Kind) (Content, error) {
	c := Content{Lines: map[kind.Object]int{}, Custom: slices.Clip(custom)}
	var read func(n document.Node)
	read = func(n document.Node) {
		version, name := n.Get("apiVersion").Required(), n.Get("kind").Required()
		k := cmp.Or(c.Custom.ForGroupKind(schema.FromAPIVersionAndKind(version, name).GroupKind()), kind.Named(name))
		switch {
		case version == "" || name == "":
		case strings.HasSuffix(name, "List") && n.Has("items"):
			for _, item := range n.Get("items").Items() {
				read(item)
			}
		case k != nil && k.Kind != name && k.GroupVersion().String() == version:
			n.Get("kind").Errorf("unknown kind %q; did you mean %q?", name, k.Kind)
		case k == nil || (!k.IsCustom() && k.GroupVersion().String() != version):
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s of %s is not simulated, and is left out", n.Place(), name, version))
		default:
			n.Get("metadata").Get("name").Required()
			o := k.New()
			n.Decode(o)
			o = Redacted(withoutServerFields(o))
			c.Objects, c.Lines[o] = append(c.Objects, o), n.Line()
			if definition, ok := o.(*apiextensionsv1.CustomResourceDefinition); ok {
				c.Custom = append(c.Custom, kind.Defined(definition))
			}
		}
	}
	for _, root := range f.Documents {
		read(root)
	}
	if len(f.Documents) == 0 {
		f.Root().Errorf("the file holds no objects")
	}
	return c, f.Err()
}

// withoutServerFields lets the output of kubectl get be applied to another cluster.
func withoutServerFields(o kind.Object) kind.Object {
	o.SetUID("")
	o.SetResourceVersion("")
	o.SetGeneration(0)
	o.SetCreationTimestamp(metav1.Time{})
	o.SetManagedFields(nil)
	delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation) // It repeats a Secret's data.
	return o
}

// Redacted returns a copy of an object that may be shown: with its kind, and stand-ins for a Secret's data.
func Redacted(o kind.Object) kind.Object {
	o = kind.Typed(o)
	secret, ok := o.(*corev1.Secret)
	if !ok {
		return o
	}
	data := map[string][]byte{}
	for key, value := range secret.Data {
		data[key] = []byte(document.StandIn(string(value)))
	}
	for key, value := range secret.StringData {
		data[key] = []byte(document.StandIn(value))
	}
	secret.Data, secret.StringData = data, nil
	return secret
}

// Marshal returns a file that [Read] reads as these objects.
func Marshal(objects []kind.Object) []byte {
	var out []byte
	for _, o := range objects {
		data, _ := yaml.Marshal(Redacted(o)) // API objects always encode.
		out = append(append(out, "---\n"...), data...)
	}
	if len(objects) == 0 {
		return []byte("apiVersion: v1\nkind: List\nitems: []\n")
	}
	return out
}

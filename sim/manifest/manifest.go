// Package manifest reads and writes files of Kubernetes objects.
package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/secret"
)

// Is reports whether a file's first document is a Kubernetes object.
func Is(f *document.File) bool {
	return len(f.Documents) > 0 && f.Documents[0].Has("apiVersion") && f.Documents[0].Has("kind")
}

// Content is what a manifest holds.
type Content struct {
	// Objects are as they would be sent to a server, with stand-ins for their secrets.
	Objects []kind.Object
	// Lines holds where each object starts, and Files the name of its file.
	Lines map[kind.Object]int
	Files map[kind.Object]string
	// Custom holds the custom kinds that were known, and those that the file defines.
	Custom kind.Set
	// Warnings name each object that is left out because its kind is not simulated.
	Warnings []string
	// Unmasked holds a warning for each value that looks like a secret, and that no stand-in could replace.
	Unmasked []string

	// masked holds the form in which an object is saved, if that is another.
	masked map[kind.Object]kind.Object
}

// Place returns where an object starts, as FILE:LINE.
func (c Content) Place(o kind.Object) string { return fmt.Sprintf("%s:%d", c.Files[o], c.Lines[o]) }

// Read returns a file's objects. A custom resource is read if its kind is among those given, or defined earlier in the file.
func Read(f *document.File, custom ...*kind.Kind) (Content, error) {
	return new(Masker).Read(f, custom...)
}

// Read is [Read] for one of several files.
func (m *Masker) Read(f *document.File, custom ...*kind.Kind) (Content, error) {
	c := Content{Lines: map[kind.Object]int{}, Files: map[kind.Object]string{}, Custom: slices.Clip(custom)}
	for _, root := range f.Documents {
		c.read(root, root.Get("apiVersion").Required(), root.Get("kind").Required())
	}
	c.releaseClaims()
	m.maskContent(&c)
	if len(f.Documents) == 0 {
		f.Root().Errorf("the file holds no objects")
	}
	return c, f.Err()
}

func (c *Content) read(n document.Node, version, name string) {
	k := cmp.Or(c.Custom.ForGroupKind(schema.FromAPIVersionAndKind(version, name).GroupKind()), kind.Named(name))
	switch itemKind, isList := strings.CutSuffix(name, "List"); {
	case version == "" || name == "":
	case isList && n.Has("items"):
		for _, item := range n.Get("items").Items() {
			// The items of a typed list, such as a PodList, need not repeat their kind.
			if itemKind != "" && !item.Has("kind") {
				c.read(item, version, itemKind)
			} else {
				c.read(item, item.Get("apiVersion").Required(), item.Get("kind").Required())
			}
		}
	case k != nil && k.Kind != name && k.GroupVersion().String() == version:
		n.Get("kind").Errorf("unknown kind %q; did you mean %q?", name, k.Kind)
	case k == nil || (!k.IsCustom() && k.GroupVersion().String() != version):
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s of %s is not simulated, and is left out", n.Place(), name, version))
	default:
		n.Get("metadata").Get("name").Required()
		o := k.New()
		n.Decode(o)
		o.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(version, name))
		if parent := metav1.GetControllerOfNoCopy(o); parent != nil && wasExported(o) {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s/%s is left out: it is for its %s to make", n.Place(), k, o.GetName(), parent.Kind))
			return
		}
		o = asStored(asDeclared(o))
		c.Objects, c.Lines[o], c.Files[o] = append(c.Objects, o), n.Line(), n.FileName()
		if definition, ok := o.(*apiextensionsv1.CustomResourceDefinition); ok {
			c.Custom = append(c.Custom, kind.Defined(definition))
		}
	}
}

// asStored returns a copy of an object with its kind, and with a Secret's data in one place.
func asStored(o kind.Object) kind.Object {
	o = kind.Typed(o)
	s, ok := o.(*corev1.Secret)
	if !ok {
		return o
	}
	data := map[string][]byte{}
	maps.Copy(data, s.Data)
	for key, value := range s.StringData {
		data[key] = []byte(value)
	}
	s.Data, s.StringData = data, nil
	if s.Annotations[corev1.LastAppliedConfigAnnotation] != "" {
		s.Annotations = maps.Clone(s.Annotations)
		delete(s.Annotations, corev1.LastAppliedConfigAnnotation) // It repeats the data.
	}
	return s
}

// Redacted returns a copy of an object that may be shown: with its kind, and stand-ins for its secrets.
func Redacted(o kind.Object) kind.Object { return RedactedBy(nil, o) }

// RedactedBy is [Redacted] with the stand-ins of a masker, which may know more secrets than the object shows.
func RedactedBy(secrets *secret.Masker, o kind.Object) kind.Object {
	o = asStored(o)
	return rewritten(o, treeOf(o), secrets.Mask)
}

// Marshal returns a file that [Read] reads as these objects.
func Marshal(objects []kind.Object) []byte {
	var out []byte
	for _, o := range objects {
		// What Read has left in any other kind must stay, or the file would not do the same.
		if o = asStored(o); kind.Of(o) == kind.Secret {
			o = Redacted(o)
		}
		data, _ := yaml.Marshal(o) // API objects always encode.
		out = append(append(out, "---\n"...), data...)
	}
	if len(objects) == 0 {
		return []byte("apiVersion: v1\nkind: List\nitems: []\n")
	}
	return out
}

// Saved returns the file under which the objects are saved. It holds stand-ins even if they do not.
func (c Content) Saved() []byte {
	objects := slices.Clone(c.Objects)
	for i, o := range objects {
		objects[i] = cmp.Or(c.masked[o], o)
	}
	return Marshal(objects)
}

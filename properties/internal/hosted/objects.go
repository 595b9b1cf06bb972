package hosted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// sample is one of the user's objects, in its namespace.
type sample struct {
	key     sim.Key
	version schema.GroupVersionKind
	object  client.Object
	// written is set for one that comes from a file, and editable for one that ChangesFromCRD changes.
	written *unstructured.Unstructured
	*editable
	// needs holds the indexes of the other samples that it names.
	needs []int
}

func (s sample) fresh() client.Object { return s.object.DeepCopyObject().(client.Object) }

// created returns what a creation sends. A file's object goes as it is written, since a Go type may add zero values
// that the CRD would have defaulted.
func (s sample) created() client.Object {
	if s.written == nil {
		return s.fresh()
	}
	o := s.written.DeepCopy()
	o.SetNamespace(s.key.Namespace)
	return o
}

// decoded returns the object as maps and lists.
func (s sample) decoded() (content map[string]any) {
	data, _ := json.Marshal(s.created()) // What does not encode cannot be created, and the search says so.
	_ = kjson.Unmarshal(data, &content)
	return content
}

func (s *Subject) place(field string, objects []client.Object) (placed []sample, err error) {
	for i, o := range objects {
		name, err := apiutil.GVKForObject(o, s.Scheme)
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: is its type in the Subject's Scheme? %w", field, i, err)
		}
		k := append(kind.All(), s.installed.Custom...).ForGroupKind(name.GroupKind())
		if k == nil {
			return nil, fmt.Errorf("%s[%d]: nothing in the Subject's CRDs defines %s", field, i, name.GroupKind())
		}
		next := sample{key: sim.Key{Kind: k, Name: o.GetName()}, object: o.DeepCopyObject().(client.Object)}
		next.version, next.written = name, s.written[o].Unstructured
		if k.Namespaced {
			next.key.Namespace = cmp.Or(o.GetNamespace(), s.Namespace)
		}
		// Steps name an object by its kind and its name alone.
		taken := slices.ContainsFunc(placed, func(other sample) bool { return other.key.String() == next.key.String() })
		if o.GetName() == "" || (field == "Objects" && taken) {
			return nil, fmt.Errorf("%s: it needs a name of its own", cmp.Or(s.written[o].Place, fmt.Sprintf("%s[%d]", field, i)))
		}
		next.object.SetNamespace(next.key.Namespace)
		placed = append(placed, next)
	}
	return placed, nil
}

// empty returns a new object of the Go type that the user's scheme has for a stored one.
func (s *Subject) empty(stored kind.Object) client.Object {
	o, _ := s.Scheme.New(kind.Typed(stored).GetObjectKind().GroupVersionKind())
	if known, ok := o.(client.Object); ok {
		return known
	}
	return &unstructured.Unstructured{}
}

// typed returns the user's own copy of a stored object.
func (s *Subject) typed(stored kind.Object) client.Object {
	o := s.empty(stored)
	data, _ := json.Marshal(kind.Typed(stored))
	_ = json.Unmarshal(data, o) // What does not fit the type is left out, and the controller itself will complain of it.
	return o
}

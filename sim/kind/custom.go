package kind

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// customKinds gives equal definitions one pointer, so that a step that was read once holds in every world.
var customKinds sync.Map

// Defined returns the kind that a CustomResourceDefinition defines.
func Defined(d *apiextensionsv1.CustomResourceDefinition) *Kind {
	k := Kind{
		GroupVersionKind: schema.GroupVersionKind{Group: d.Spec.Group, Kind: d.Spec.Names.Kind},
		Resource:         d.Spec.Names.Plural,
		Namespaced:       d.Spec.Scope == apiextensionsv1.NamespaceScoped,
	}
	shared, _ := customKinds.LoadOrStore(fmt.Sprint(k.GroupVersionKind, k.Resource, k.Namespaced), &k)
	return shared.(*Kind)
}

// Custom is a custom resource. Make one with [Kind.New].
type Custom struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	// Content holds every other top-level field, such as spec and status. A server stores each with its keys sorted.
	Content map[string]json.RawMessage

	kind *Kind
}

// DeepCopyObject implements runtime.Object.
func (c *Custom) DeepCopyObject() runtime.Object {
	return &Custom{TypeMeta: c.TypeMeta, ObjectMeta: *c.DeepCopy(), Content: maps.Clone(c.Content), kind: c.kind}
}

// SetField sets a top-level field, or removes it if value is nil. Shallow copies are left as they were.
func (c *Custom) SetField(name string, value json.RawMessage) {
	content := make(map[string]json.RawMessage, len(c.Content)+1)
	maps.Copy(content, c.Content)
	if content[name] = value; value == nil {
		delete(content, name)
	}
	c.Content = content
}

// MarshalJSON implements json.Marshaler.
func (c *Custom) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(metav1.PartialObjectMetadata{TypeMeta: c.TypeMeta, ObjectMeta: c.ObjectMeta})
	if err != nil {
		return nil, err
	}
	data = data[:len(data)-1]
	for _, name := range slices.Sorted(maps.Keys(c.Content)) {
		quoted, _ := json.Marshal(name) // Text always encodes.
		data = append(append(append(append(data, ','), quoted...), ':'), c.Content[name]...)
	}
	return append(data, '}'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Custom) UnmarshalJSON(data []byte) error {
	*c = Custom{kind: c.kind}
	if err := json.Unmarshal(data, &c.Content); err != nil {
		return err
	}
	for _, err := range []error{take(c, "apiVersion", &c.APIVersion), take(c, "kind", &c.Kind), take(c, "metadata", &c.ObjectMeta)} {
		if err != nil {
			return err
		}
	}
	return nil
}

func take[T any](c *Custom, name string, into *T) error {
	value, found := c.Content[name]
	if delete(c.Content, name); !found {
		return nil
	}
	if err := kjson.Unmarshal(value, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Size implements [Message].
func (c *Custom) Size() int {
	size := len(c.APIVersion) + c.ObjectMeta.Size()
	for name, value := range c.Content {
		size += len(name) + 4 + len(value)
	}
	return size
}

// MarshalToSizedBuffer implements [Message].
func (c *Custom) MarshalToSizedBuffer(buffer []byte) (int, error) {
	data := Encode(append(buffer[:0], c.APIVersion...), &c.ObjectMeta)
	for _, name := range slices.Sorted(maps.Keys(c.Content)) {
		data = binary.BigEndian.AppendUint32(append(data, name...), uint32(len(c.Content[name])))
		data = append(data, c.Content[name]...)
	}
	return len(data), nil
}

// Unmarshal hides that of the metadata. Custom resources are never sent as protobuf.
func (*Custom) Unmarshal([]byte) error { return errors.ErrUnsupported }

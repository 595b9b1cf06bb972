package ownership

import (
	"encoding/json"
	"errors"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	definitiontypes "k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

var (
	builtInTypes    = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })
	definitionTypes = sync.OnceValue(func() managedfields.TypeConverter {
		s := runtime.NewScheme()
		s.AddKnownTypes(apiextensionsv1.SchemeGroupVersion, &apiextensionsv1.CustomResourceDefinition{})
		return definitiontypes.NewTypeConverter(s)
	})
)

// Shape is a kind in one version. Its exported methods are what apimachinery's field manager wants of a scheme.
type Shape struct {
	Kind      *kind.Kind
	HasStatus bool
	// Definition and Custom are nil for a built-in kind.
	Definition *crd.Definition
	Custom     *crd.Version
}

func (s Shape) name() schema.GroupVersionKind {
	if s.Custom != nil {
		return s.Custom.GroupVersionKind
	}
	return s.Kind.GroupVersionKind
}

func (s Shape) types() (managedfields.TypeConverter, error) {
	switch {
	case s.Custom != nil:
		return s.Custom.Types()
	case s.Kind == kind.Definition:
		return definitionTypes(), nil
	}
	return builtInTypes(), nil
}

// given returns an object, or an empty one for nil, in a form that the field manager can read and change.
func (s Shape) given(o kind.Object, entries Entries) runtime.Object {
	if o == nil {
		empty, _ := s.New(s.name())
		return empty
	}
	o = kind.Typed(o)
	if o.SetManagedFields(entries); s.Custom == nil {
		return o
	}
	decoded := &unstructured.Unstructured{}
	_ = recode(o, decoded) // It has been coerced.
	return decoded
}

func recode(from, to runtime.Object) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

// New implements runtime.ObjectCreater.
func (s Shape) New(name schema.GroupVersionKind) (runtime.Object, error) {
	var o runtime.Object = &unstructured.Unstructured{}
	if s.Custom == nil {
		o = s.Kind.New()
	}
	o.GetObjectKind().SetGroupVersionKind(name)
	return o, nil
}

// Default implements runtime.ObjectDefaulter. The server fills in defaults afterwards.
func (Shape) Default(runtime.Object) {}

// ConvertToVersion implements runtime.ObjectConvertor.
func (s Shape) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	own := in.GetObjectKind().GroupVersionKind()
	wanted, _ := target.KindForGroupVersionKinds([]schema.GroupVersionKind{own})
	switch {
	case wanted == own:
		return in, nil
	case s.Custom == nil:
		return nil, runtime.NewNotRegisteredErrForKind("built-in", wanted)
	}
	o, out := s.Kind.New(), &unstructured.Unstructured{}
	if err := recode(in, o); err != nil {
		return nil, err
	}
	o, err := s.Definition.Translate(o, wanted.GroupVersion().String())
	if err != nil {
		return nil, err
	}
	return out, recode(o, out)
}

// Convert implements runtime.ObjectConvertor. The field manager never calls it.
func (Shape) Convert(_, _, _ any) error { return errors.ErrUnsupported }

// ConvertFieldLabel implements runtime.ObjectConvertor. The field manager never calls it.
func (Shape) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}

package memory

import (
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/squall/squall/sim/internal/ownership"
	"github.com/squall/squall/sim/kind"
)

func (s *Server) writer(r *request) ownership.Writer {
	return ownership.Writer{
		Shape:   ownership.Shape{Kind: r.Kind, HasStatus: r.rules.hasStatus, Definition: r.definition, Custom: r.version},
		Manager: r.Manager, Subresource: r.Subresource, At: s.world.Time(),
	}
}

// managedFields returns those of the object that a request names.
func (s *Server) managedFields(r *request) ownership.Entries {
	if r.old == nil {
		return nil
	}
	if shown := r.old.GetManagedFields(); shown != nil {
		return shown
	}
	return s.writers[r.Key()].Entries()
}

// apply gives the request the merged object as its body, and returns the view through which that is written.
func (s *Server) apply(r *request, v view) (view, error) {
	configuration := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(r.Patch, &configuration.Object); err != nil {
		return v, apierrors.NewBadRequest(fmt.Sprintf("error decoding YAML: %v", err))
	}
	if hasNewerFields(r.Kind, r.Patch) {
		return v, unexplained(errNewerField.Error())
	}
	if r.Subresource == "scale" {
		if err := r.widenScale(configuration, s.writer(r).ReplicasFields()); err != nil {
			return v, err
		}
		v.write = func(_ *Server, _ *request, merged kind.Object) (kind.Object, error) { return merged, nil }
	}
	merged, err := s.writer(r).Apply(r.old, s.managedFields(r), configuration, r.Force)
	if err != nil {
		return v, err
	}
	return v, r.decode(merged, r.Kind.New())
}

func hasNewerFields(k *kind.Kind, configuration []byte) bool {
	if k.IsCustom() {
		return false
	}
	o := k.New()
	return yaml.Unmarshal(configuration, o) == nil && dropNewerFields(o)
}

// widenScale turns the configuration of a Scale into one of the object that it is the scale of.
func (r *request) widenScale(configuration *unstructured.Unstructured, path []string) error {
	if configuration.GroupVersionKind() != autoscalingv1.SchemeGroupVersion.WithKind("Scale") {
		return apierrors.NewBadRequest("invalid object type: " + configuration.GroupVersionKind().String())
	}
	replicas, given, err := unstructured.NestedFieldNoCopy(configuration.Object, "spec", "replicas")
	version := configuration.GetResourceVersion()
	clear(configuration.Object)
	configuration.SetGroupVersionKind(kind.Typed(r.old).GetObjectKind().GroupVersionKind())
	if configuration.SetResourceVersion(version); given {
		err = unstructured.SetNestedField(configuration.Object, replicas, path...)
	}
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}

// asSent keeps what the client made of an object from what the server will add. It needs no copy if that is only
// metadata that nobody can own, such as the UID.
func (r *request) asSent(o kind.Object) kind.Object {
	admitted := r.rules.admits
	if r.Subresource == "status" {
		admitted = r.rules.admitsStatus && !podStatusIsComplete(o, r.old)
	}
	if admitted || r.version != nil {
		return kind.ShallowCopy(o)
	}
	return o
}

// attribute records who owns what in o, which the server made of what the client sent.
func (s *Server) attribute(r *request, sent, o kind.Object) {
	var shown ownership.Entries
	if r.old != nil {
		shown, r.writers = r.old.GetManagedFields(), s.writers[r.Key()]
	}
	write := ownership.Write{Writer: s.writer(r), Before: r.old, Sent: sent}
	switch {
	case r.applies():
		r.writers = ownership.Show(o, r.Object.GetManagedFields())
	case r.Subresource == "binding":
	case shown == nil && sent.GetManagedFields() == nil:
		r.writers = r.writers.Note(write)
		o.SetManagedFields(nil)
	default:
		r.writers = ownership.Show(o, write.Track(s.managedFields(r)))
	}
}

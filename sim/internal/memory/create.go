package memory

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/store"
	"github.com/squall/squall/sim/kind"
)

// dryRunUID keeps a dry run from using up a seeded UID.
const dryRunUID = "00000000-0000-4000-8000-000000000000"

var metadataPath = field.NewPath("metadata")

func (s *Server) create(r sim.Request) (kind.Object, error) {
	o, rules := r.Object, rulesOf(r.Kind)
	if kind.Of(o) != r.Kind {
		return nil, wrongBody(r)
	}
	if o.GetResourceVersion() != "" && r.Verb == sim.VerbCreate {
		return nil, apierrors.NewInternalError(fmt.Errorf("resourceVersion should not be set on objects to be created"))
	}
	if o.GetName() == "" && o.GetGenerateName() != "" {
		o.SetName(s.GenerateName(s.world, r))
	}
	if err := s.checkNamespaceOpen(r); err != nil {
		return nil, err
	}
	o.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	o.SetCreationTimestamp(metav1.NewTime(s.world.Time()))
	o.SetDeletionTimestamp(nil)
	o.SetDeletionGracePeriodSeconds(nil)
	if rules.generations {
		o.SetGeneration(1)
	}
	if r.Kind != kind.Node { // A kubelet registers its node with a status.
		clearPart(o, statusPart)
	}
	rules.defaults(o)
	if err := rules.admit(s, o, nil); err != nil {
		return nil, err
	}
	errs := validation.ValidateObjectMetaAccessor(o, r.Kind.Namespaced, rules.name, metadataPath)
	if errs = append(errs, rules.validate(o, nil)...); len(errs) > 0 {
		return nil, invalid(r.Kind, o.GetName(), errs)
	}
	if s.Get(sim.KeyOf(o)) != nil {
		return nil, apierrors.NewAlreadyExists(r.Kind.GroupResource(), o.GetName())
	}
	if o.SetUID(dryRunUID); !r.DryRun {
		o.SetUID(store.NewUID(s.world, o))
		s.commit(sim.Change{Op: sim.Added, Kind: r.Kind, New: o})
	}
	return o, nil
}

func (s *Server) checkNamespaceOpen(r sim.Request) error {
	if !r.Kind.Namespaced {
		return nil
	}
	namespace := s.Get(sim.Key{Kind: kind.Namespace, Name: r.Namespace})
	if namespace == nil {
		return apierrors.NewNotFound(kind.Namespace.GroupResource(), r.Namespace)
	}
	if namespace.GetDeletionTimestamp() == nil {
		return nil
	}
	err := apierrors.NewForbidden(r.Kind.GroupResource(), r.Name,
		fmt.Errorf("unable to create new content in namespace %s because it is being terminated", r.Namespace))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type:    corev1.NamespaceTerminatingCause,
		Message: fmt.Sprintf("namespace %s is being terminated", r.Namespace),
		Field:   "metadata.namespace",
	}}
	return err
}

func invalid(k *kind.Kind, name string, errs field.ErrorList) error {
	// Checks that walk maps report in Go's random order, and the message may reach the trace.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return apierrors.NewInvalid(k.GroupKind(), name, errs)
}

func wrongBody(r sim.Request) error {
	return apierrors.NewBadRequest(fmt.Sprintf("a %T cannot be sent to %s", r.Object, r))
}

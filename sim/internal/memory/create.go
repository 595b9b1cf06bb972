package memory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/store"
	"github.com/squall/squall/sim/kind"
)

// dryRunUID keeps a dry run from using up a seeded UID.
const dryRunUID = "00000000-0000-4000-8000-000000000000"

func (s *Server) create(r *request) (kind.Object, error) {
	if kind.Of(r.Object) != r.Kind {
		return nil, wrongBody(r)
	}
	if r.Object.GetResourceVersion() != "" && r.Verb == sim.VerbCreate {
		return nil, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
	}
	// It is drawn even for a request that is then refused, as the backend on a real server must.
	generated := ""
	if r.Object.GetName() == "" && r.Object.GetGenerateName() != "" {
		generated = s.GenerateName(s.world, r.Request)
	}
	if err := s.checkOpen(r); err != nil {
		return nil, err
	}
	o, rules := r.asNew(r.Object), r.rules
	sent := r.asSent(o)
	s.applyLimitDefaults(r, o)
	if mutated, err := s.mutate(r, o, nil); err != nil {
		return nil, err
	} else if mutated != nil {
		o = r.asNew(mutated)
		s.applyLimitDefaults(r, o)
	}
	if o.GetName() == "" && o.GetGenerateName() != r.Object.GetGenerateName() {
		generated = s.GenerateName(s.world, sim.Write(sim.VerbCreate, o))
	}
	r.Name = cmp.Or(o.GetName(), generated)
	o.SetName(r.Name)
	s.attribute(r, sent, o)
	if o.SetCreationTimestamp(metav1.NewTime(s.world.Time())); rules.generations {
		o.SetGeneration(1)
	}
	// A Job's labels hold its UID, so it is needed from here on.
	if o.SetUID(dryRunUID); !r.DryRun && s.Get(r.Key()) == nil {
		o.SetUID(store.NextUID(s.world, o))
	}
	if err := rules.admit(s, o, nil); err != nil {
		return nil, err
	}
	errs := r.validateNewMetadata(o)
	if errs = append(errs, rules.validate(o, nil)...); len(errs) > 0 {
		return nil, invalid(r.Kind, o.GetName(), errs)
	}
	if err := rules.vet(s, o, nil); err != nil {
		return nil, err
	}
	charged, err := s.review(r, o, nil)
	if err != nil {
		return nil, err
	}
	if s.Get(r.Key()) != nil {
		return nil, apierrors.NewAlreadyExists(r.Kind.GroupResource(), o.GetName())
	}
	stored, err := r.toStorage(o)
	if err != nil {
		return nil, err
	}
	if !r.DryRun {
		s.storeUsage(charged)
		store.NewUID(s.world, o)
		s.writers[r.Key()] = r.writers
		s.commit(sim.Change{Op: sim.Added, Kind: r.Kind, New: stored})
	}
	return r.fromStorage(stored)
}

// asNew takes from a body what only the server may set, and fills in its defaults.
func (r *request) asNew(o kind.Object) kind.Object {
	kind.Untype(o)
	o.SetUID("")
	o.SetDeletionTimestamp(nil)
	o.SetDeletionGracePeriodSeconds(nil)
	if r.rules.hasStatus && r.Kind != kind.Node { // A kubelet registers its node with a status.
		clearStatus(o)
	}
	r.rules.defaults(o)
	return o
}

// checkOpen refuses a new object whose definition or namespace is missing or being deleted.
func (s *Server) checkOpen(r *request) error {
	if r.definition != nil && r.definition.DeletionTimestamp != nil {
		return apierrors.NewForbidden(r.Kind.GroupResource(), r.Name, errors.New("create not allowed while custom resource definition is terminating"))
	}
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
	// The library is newer than the release that the server acts as, which counts a label's length in characters.
	for _, err := range errs {
		if err.Type == field.ErrorTypeInvalid {
			err.Detail = strings.Replace(err.Detail, "no more than 63 bytes", "no more than 63 characters", 1)
		}
	}
	return apierrors.NewInvalid(k.GroupKind(), name, errs)
}

func wrongBody(r *request) error {
	return apierrors.NewBadRequest(fmt.Sprintf("a %T cannot be sent to %s", r.Object, r.Request))
}

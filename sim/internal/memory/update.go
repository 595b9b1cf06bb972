package memory

import (
	"errors"
	"fmt"
	"maps"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

func (s *Server) update(r *request, view view) (kind.Object, error) {
	if err := checkIdentity(r); err != nil {
		return nil, err
	}
	o, err := s.nextState(r, view, r.Object)
	if err != nil {
		return nil, err
	}
	sent, old, rules := r.asSent(o), r.old, r.rules
	if r.version != nil && r.Subresource == "status" {
		sent = r.Object // Its writer comes to own the metadata that it sent, though that is dropped.
	}
	if mutated, err := s.mutate(r, view.read(o), view.read(old)); err != nil {
		return nil, err
	} else if mutated != nil {
		if o, err = s.nextState(r, view, mutated); err != nil {
			return nil, err
		}
	}
	s.attribute(r, sent, o)
	var errs field.ErrorList
	if r.Subresource == "status" {
		errs = rules.admitStatus(s, o, old)
	}
	if view.writesSpec {
		if err := rules.admit(s, o, old); err != nil {
			return nil, err
		}
		errs = rules.validate(o, old)
	}
	if errs = append(errs, validateMetadataUpdate(o, old)...); len(errs) > 0 {
		return nil, invalid(r.Kind, r.Name, errs)
	}
	if view.writesSpec && rules.generations && rules.outdates(o, old) {
		o.SetGeneration(old.GetGeneration() + 1)
	}
	if err := rules.vet(s, o, old); err != nil {
		return nil, err
	}
	charged, err := s.review(r, view.read(o), view.read(old))
	if err != nil {
		return nil, err
	}
	if !r.DryRun {
		s.storeUsage(charged)
	}
	if o, err = s.replace(r, o); err != nil {
		return nil, err
	}
	// A write that changed nothing makes nobody the owner of anything, unless it was an apply, or what it
	// did change was dropped.
	now := s.Get(r.Key())
	if !r.DryRun && now != nil && (now != r.stored || r.applies() || (view.writesSpec && r.version == nil && contentChanged(sent, now))) {
		s.writers[r.Key()] = r.writers
	}
	return view.read(o), nil
}

// nextState returns the object that a body makes of the old one, with its defaults.
func (s *Server) nextState(r *request, view view, body kind.Object) (kind.Object, error) {
	// These have defaults in their status, and a Service's go by the spec that was sent with it.
	if k := kind.Of(body); r.Subresource == "status" && k == r.Kind && (k == kind.Service || k == kind.Node || k == kind.Claim || k == kind.Volume) {
		r.rules.defaults(body)
	}
	o, err := view.write(s, r, body)
	if err != nil {
		return nil, err
	}
	if keepServerFields(o, r.old); view.writesSpec || r.version != nil {
		r.rules.defaults(o)
	}
	return o, nil
}

// replace stores an object's next state, unless that is no change or leaves nothing to hold it back from deletion.
func (s *Server) replace(r *request, o kind.Object) (kind.Object, error) {
	next, err := r.toStorage(o)
	switch {
	case err != nil:
		return nil, err
	case s.Get(r.Key()) != r.stored: // A webhook has written it meanwhile.
		return nil, apierrors.NewConflict(r.Kind.GroupResource(), r.Name, errModified)
	case r.DryRun:
	case readyToGo(o):
		// As in Kubernetes, watchers see the last stored state go, not the write that released it.
		s.commit(sim.Change{Op: sim.Deleted, Kind: r.Kind, Old: kind.ShallowCopy(r.stored)})
		return o, nil
	case r.changesNothing(next):
		return r.old, nil
	default:
		s.commit(sim.Change{Op: sim.Modified, Kind: r.Kind, Old: r.stored, New: next})
	}
	return r.fromStorage(next)
}

func (r *request) changesNothing(next kind.Object) bool {
	if r.Subresource == "status" && r.version == nil && !kind.Same(part(next, statusPart), part(r.stored, statusPart)) {
		return false // The commonest write needs no look at the spec.
	}
	return next.GetGeneration() == r.stored.GetGeneration() && kind.Same(next.(kind.Message), r.stored.(kind.Message))
}

// checkBody makes the checks that come before the stored object is looked at.
func checkBody(r *request) error {
	if r.Object != nil && r.Object.GetName() != r.Name {
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", r.Object.GetName(), r.Name))
	}
	return nil
}

func checkIdentity(r *request) error {
	if err := checkBody(r); err != nil {
		return err
	}
	body, old := r.Object, r.old
	if scale, ok := body.(*autoscalingv1.Scale); ok && scale.Spec.Replicas < 0 && r.version == nil {
		return apierrors.NewInvalid(autoscalingv1.SchemeGroupVersion.WithKind("Scale").GroupKind(), r.Name,
			validation.ValidateNonnegativeField(int64(scale.Spec.Replicas), specPath.Child("replicas")))
	}
	// A patch that names another UID is not a failed precondition: it tries to change the field.
	if uid := body.GetUID(); uid != "" && uid != old.GetUID() && r.Verb != sim.VerbPatch {
		return uidConflict(r, uid, old)
	}
	if version := body.GetResourceVersion(); version != "" && version != old.GetResourceVersion() {
		return apierrors.NewConflict(r.Kind.GroupResource(), r.Name, errModified)
	}
	if body.GetResourceVersion() == "" && r.rules.needsVersion && r.Subresource != "scale" {
		return invalid(r.Kind, r.Name, field.ErrorList{field.Invalid(metadataPath.Child("resourceVersion"), 0, "must be specified for an update")})
	}
	return nil
}

func uidConflict(r *request, wanted types.UID, old kind.Object) error {
	return apierrors.NewConflict(r.Kind.GroupResource(), r.Name,
		fmt.Errorf("Precondition failed: UID in precondition: %s, UID in object meta: %s", wanted, old.GetUID())) //nolint:staticcheck // Kubernetes' wording.
}

func keepServerFields(o, old kind.Object) {
	kind.Untype(o)
	o.SetResourceVersion(old.GetResourceVersion())
	o.SetGeneration(old.GetGeneration())
	o.SetCreationTimestamp(old.GetCreationTimestamp())
	if o.GetUID() == "" {
		o.SetUID(old.GetUID())
	}
	if old.GetDeletionTimestamp() != nil {
		o.SetDeletionTimestamp(old.GetDeletionTimestamp())
	}
	if o.GetDeletionGracePeriodSeconds() == nil {
		o.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	}
}

func specChanged(o, old kind.Object) bool {
	if replicas := kind.Replicas(o); replicas != nil && !ptr.Equal(*replicas, *kind.Replicas(old)) {
		return true // Scaling is common, and needs no encoding to tell.
	}
	return !shared.Equivalent(part(o, specPart), part(old, specPart))
}

func specOrAnnotationsChanged(o, old kind.Object) bool {
	return specChanged(o, old) || !maps.Equal(o.GetAnnotations(), old.GetAnnotations())
}

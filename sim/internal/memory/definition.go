package memory

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

type definition = apiextensionsv1.CustomResourceDefinition

var definitionRules = typedRules[*definition]{
	outdates:     specChanged,
	defaults:     apiextensionsv1.SetObjectDefaults_CustomResourceDefinition,
	admit:        establish,
	validate:     crd.Check,
	needsVersion: true,
}

// establish does at once what the real server's own controllers do a moment after the write.
func establish(s *Server, d, old *definition) error {
	for _, other := range sim.Only[*definition](s.Matching(sim.Request{Kind: kind.Definition})) {
		if other.Name != d.Name && other.Spec.Group == d.Spec.Group && other.Spec.Names.Kind == d.Spec.Names.Kind {
			return sim.NotImplemented("two definitions of the kind " + d.Spec.Names.Kind)
		}
	}
	d.Status.AcceptedNames = d.Spec.Names
	for _, v := range d.Spec.Versions {
		if v.Storage && !slices.Contains(d.Status.StoredVersions, v.Name) {
			d.Status.StoredVersions = append(slices.Clip(d.Status.StoredVersions), v.Name)
		}
	}
	if old == nil {
		s.addCondition(d, apiextensionsv1.NamesAccepted, "NoConflicts", "no conflicts found")
		s.addCondition(d, apiextensionsv1.Established, "InitialNamesAccepted", "the initial names have been accepted")
	}
	return nil
}

func (s *Server) addCondition(d *definition, which apiextensionsv1.CustomResourceDefinitionConditionType, reason, message string) {
	d.Status.Conditions = append(slices.Clip(d.Status.Conditions), apiextensionsv1.CustomResourceDefinitionCondition{
		Type: which, Status: apiextensionsv1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(s.world.Time()),
	})
}

// terminateDefinition deletes every object of the kind. The definition stays until the last has gone.
func (s *Server) terminateDefinition(r *request, old *definition) kind.Object {
	d := kind.ShallowCopy(old)
	d.DeletionTimestamp = new(metav1.NewTime(s.world.Time()))
	protect(d, apiextensionsv1.CustomResourceCleanupFinalizer)
	if s.addCondition(d, apiextensionsv1.Terminating, "InstanceDeletionInProgress", "CustomResource deletion is in progress"); r.DryRun {
		return d
	}
	s.commit(sim.Change{Op: sim.Modified, Kind: r.Kind, Old: old, New: d})
	for _, o := range s.Matching(sim.Request{Kind: kind.Defined(d)}) {
		deletion := sim.Deletion(o)
		deletion.SkipWebhooks = true
		_, _ = s.Do(deletion) // One that cannot be deleted keeps the definition there, which shows.
	}
	s.releaseDefinition(kind.Defined(d))
	return d
}

func (s *Server) releaseDefinition(k *kind.Kind) {
	old, _ := s.Get(sim.Key{Kind: kind.Definition, Name: k.GroupResource().String()}).(*definition)
	if old == nil || old.DeletionTimestamp == nil || len(s.Matching(sim.Request{Kind: k})) > 0 {
		return
	}
	d := kind.ShallowCopy(old)
	d.Finalizers = slices.DeleteFunc(slices.Clone(d.Finalizers), func(f string) bool { return f == apiextensionsv1.CustomResourceCleanupFinalizer })
	if readyToGo(d) {
		s.commit(sim.Change{Op: sim.Deleted, Kind: kind.Definition, Old: kind.ShallowCopy(old)})
	} else if len(d.Finalizers) < len(old.Finalizers) {
		s.commit(sim.Change{Op: sim.Modified, Kind: kind.Definition, Old: old, New: d})
	}
}

package scheduling

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Binding is a claim that waited for its pod's node.
type Binding struct {
	Claim *corev1.PersistentVolumeClaim
	// Volume is the one to bind it to. Nil means that one is to be provisioned for the node.
	Volume *corev1.PersistentVolume
}

// storage is what a pod's claims ask of its node.
type storage struct {
	objects *sim.Cache
	// bound holds the volumes of the bound claims, and nil for one that is gone.
	bound []*corev1.PersistentVolume
	// delayed holds the claims that wait for the pod's node, smallest first, and offered the volumes to choose from.
	delayed []*corev1.PersistentVolumeClaim
	offered []*corev1.PersistentVolume
	// exclusive names the claims that only one pod may use.
	exclusive []string
	beingMade bool
}

// ClassOf returns a claim's storage class, or nil.
func ClassOf(objects *sim.Cache, claim *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	return sim.Lookup[*storagev1.StorageClass](objects, "", volumehelpers.GetPersistentVolumeClaimClass(claim))
}

// Provisions reports whether a class, which may be nil, makes volumes.
func Provisions(class *storagev1.StorageClass) bool {
	return class != nil && class.Provisioner != volumehelpers.NotSupportedProvisioner
}

// WaitsForConsumer reports whether a class, which may be nil, binds a claim only once its pod has a node.
func WaitsForConsumer(class *storagev1.StorageClass) bool {
	return class != nil && class.VolumeBindingMode != nil &&
		*class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// AllowedTerm returns the first of a class's allowed topologies that a node is in, or nil.
func AllowedTerm(class *storagev1.StorageClass, node *corev1.Node) *corev1.TopologySelectorTerm {
	outside := func(e corev1.TopologySelectorLabelRequirement) bool {
		value, has := node.Labels[e.Key]
		return !has || !slices.Contains(e.Values, value)
	}
	for i, term := range class.AllowedTopologies {
		if len(term.MatchLabelExpressions) > 0 && !slices.ContainsFunc(term.MatchLabelExpressions, outside) {
			return &class.AllowedTopologies[i]
		}
	}
	return nil
}

// read returns what is wrong with a pod's claims, if anything is.
func (s *storage) read(objects *sim.Cache, pod *corev1.Pod) (problem string) {
	s.objects = objects
	claims, problem := claimsOf(objects, pod)
	if problem != "" {
		return problem
	}
	s.beingMade = true
	for _, claim := range claims {
		if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
			s.exclusive = append(s.exclusive, claim.Name)
		}
		if claim.Status.Phase == corev1.ClaimBound {
			s.bound = append(s.bound, sim.Lookup[*corev1.PersistentVolume](objects, "", claim.Spec.VolumeName))
			continue
		}
		class := ClassOf(objects, claim)
		_, isComplete := claim.Annotations[volumehelpers.AnnBindCompleted]
		if WaitsForConsumer(class) && (claim.Spec.VolumeName == "" || isComplete) {
			s.delayed = append(s.delayed, claim)
			continue
		}
		problem = "pod has unbound immediate PersistentVolumeClaims"
		s.beingMade = s.beingMade && (isComplete || (Provisions(class) && claim.Spec.VolumeName == "" && claim.Spec.Selector == nil))
	}
	if len(s.delayed) > 0 {
		s.offered = sim.Only[*corev1.PersistentVolume](objects.List(kind.Volume))
		slices.SortStableFunc(s.delayed, func(a, b *corev1.PersistentVolumeClaim) int {
			return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
		})
	}
	return problem
}

func claimsOf(objects *sim.Cache, pod *corev1.Pod) (claims []*corev1.PersistentVolumeClaim, problem string) {
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		var name string
		switch {
		case volume.PersistentVolumeClaim != nil:
			name = volume.PersistentVolumeClaim.ClaimName
		case volume.Ephemeral != nil:
			name = ephemeral.VolumeClaimName(pod, volume)
		default:
			continue
		}
		claim := sim.Lookup[*corev1.PersistentVolumeClaim](objects, pod.Namespace, name)
		switch {
		case claim == nil && volume.Ephemeral != nil:
			return nil, fmt.Sprintf("waiting for ephemeral volume controller to create the persistentvolumeclaim %q", name)
		case claim == nil:
			return nil, fmt.Sprintf("persistentvolumeclaim %q not found", name)
		case claim.Status.Phase == corev1.ClaimLost:
			return nil, fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", name, claim.Spec.VolumeName)
		case kind.Terminating(claim):
			return nil, fmt.Sprintf("persistentvolumeclaim %q is being deleted", name)
		case volume.Ephemeral != nil:
			if err := ephemeral.VolumeIsForPod(pod, claim); err != nil {
				return nil, err.Error()
			}
		}
		if !slices.Contains(claims, claim) {
			claims = append(claims, claim)
		}
	}
	return claims, ""
}

func (a *attempt) isClaimTaken() bool {
	if len(a.storage.exclusive) == 0 {
		return false
	}
	isExclusive := func(name string) bool { return slices.Contains(a.storage.exclusive, name) }
	for _, other := range a.tenants {
		if other.host.node == nil || other.pod.Namespace != a.pod.Namespace {
			continue
		}
		if slices.ContainsFunc(kind.PodClaims(other.pod), isExclusive) {
			return true
		}
	}
	return false
}

func (a *attempt) filterVolumes(h *host) *refusal {
	if a.claimTaken {
		return crowded("node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode " +
			"already in-use by another pod")
	}
	var reasons []string
	for _, volume := range a.storage.bound {
		if volume == nil {
			reasons = append(reasons, "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)")
			break
		}
		if volumehelpers.CheckNodeAffinity(volume, h.node.Labels) != nil {
			reasons = append(reasons, "node(s) didn't match PersistentVolume's node affinity")
			break
		}
	}
	if _, possible := a.storage.bindingsOn(h.node); !possible {
		reasons = append(reasons, "node(s) didn't find available persistent volumes to bind")
	}
	inOtherZone := func(volume *corev1.PersistentVolume) bool { return !inLabelledZone(volume, h.node) }
	if reasons == nil && slices.ContainsFunc(a.storage.bound, inOtherZone) {
		reasons = append(reasons, "node(s) had no available volume zone")
	}
	if reasons == nil {
		return nil
	}
	return &refusal{reasons: reasons, awaits: storageChanges}
}

// zoneLabels pairs each label that can give a volume's place with the label of a node that it is compared with.
var zoneLabels = [...][2]string{
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
}

func inLabelledZone(volume *corev1.PersistentVolume, node *corev1.Node) bool {
	for _, pair := range zoneLabels {
		places := volume.Labels[pair[0]]
		if places == "" {
			continue
		}
		if place, has := node.Labels[pair[1]]; has && !slices.Contains(strings.Split(places, "__"), place) {
			return false
		}
	}
	return true
}

// bindingsOn finds a volume, or a class that makes one, for each delayed claim if the pod goes to this node.
func (s *storage) bindingsOn(node *corev1.Node) (bindings []Binding, possible bool) {
	if len(s.delayed) == 0 {
		return nil, true
	}
	taken := map[string]*corev1.PersistentVolume{}
	for _, claim := range s.delayed {
		selected, isSelected := claim.Annotations[volumehelpers.AnnSelectedNode]
		if isSelected && selected != node.Name {
			return nil, false
		}
		var volume *corev1.PersistentVolume
		if !isSelected {
			volume = matchVolume(claim, s.offered, node, taken)
		}
		class := ClassOf(s.objects, claim)
		switch {
		case volume != nil:
			taken[volume.Name] = volume
		case !Provisions(class), len(class.AllowedTopologies) > 0 && AllowedTerm(class, node) == nil:
			return nil, false
		}
		bindings = append(bindings, Binding{Claim: claim, Volume: volume})
	}
	return bindings, true
}

// matchVolume returns the volume that is reserved for a claim, else the smallest available one that suits it, else nil.
func matchVolume(
	claim *corev1.PersistentVolumeClaim, volumes []*corev1.PersistentVolume,
	node *corev1.Node, taken map[string]*corev1.PersistentVolume,
) *corev1.PersistentVolume {
	if len(volumes) == 0 {
		return nil
	}
	volumes = slices.DeleteFunc(slices.Clone(volumes), func(volume *corev1.PersistentVolume) bool {
		return !volumehelpers.CheckAccessModes(claim, volume)
	})
	// A selector that cannot be parsed matches no volume.
	volume, _ := volumehelpers.FindMatchingVolume(claim, volumes, node, taken, false, true)
	return volume
}

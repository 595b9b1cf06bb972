package controllers

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/internal/scheduling"
	"github.com/squall/squall/sim/kind"
)

const provisioningFailed = "ProvisioningFailed"

var provisioner = controller{
	name:     "volume-provisioner",
	kind:     kind.Claim,
	concerns: func(o kind.Object) bool { return o.(*corev1.PersistentVolumeClaim).Spec.VolumeName == "" },
	sync:     func(s session, o kind.Object) error { return provision(s, o.(*corev1.PersistentVolumeClaim)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.StorageClass, func(sim.Change) { q.addAll() })
		v.Subscribe(kind.Volume, func(c sim.Change) {
			// Another claim may have taken the free volume that one was left to.
			if old, _ := c.Old.(*corev1.PersistentVolume); old != nil && old.Spec.ClaimRef == nil {
				q.addAll()
			}
		})
		v.Subscribe(kind.Node, func(c sim.Change) {
			if c.New == nil {
				q.addAll()
			}
		})
	},
}

func provision(s session, claim *corev1.PersistentVolumeClaim) error {
	if kind.Terminating(claim) || claim.Spec.VolumeName != "" || s.volumeFor(claim) != nil {
		return nil
	}
	class := scheduling.ClassOf(s.Cache, claim)
	selected := claim.Annotations[volumehelpers.AnnSelectedNode]
	if !scheduling.Provisions(class) || (scheduling.WaitsForConsumer(class) && selected == "") {
		return nil
	}
	node := sim.Lookup[*corev1.Node](s.Cache, "", selected)
	if selected != "" && node == nil {
		// This has the scheduler choose again.
		claim = kind.ShallowCopy(claim)
		claim.Annotations = maps.Clone(claim.Annotations)
		delete(claim.Annotations, volumehelpers.AnnSelectedNode)
		return s.update(claim)
	}
	if claim.Spec.Selector != nil {
		event.Warn(s.Actor, claim, provisioningFailed,
			fmt.Sprintf("failed to provision volume with StorageClass %q: claim Selector is not supported", class.Name))
		return nil
	}
	// Volumes are made side by side, so the time that each takes is counted from its claim's creation.
	luck := sim.DeriveSeed(0, string(claim.UID))
	if !s.reached(claim.CreationTimestamp.Add(time.Duration(luck%4)*time.Second), claim) {
		return nil
	}
	if node == nil && len(class.AllowedTopologies) > 0 {
		node = s.nodeAllowedBy(class, luck/4)
	}
	name := "pvc-" + string(claim.UID)
	return s.create(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Annotations: map[string]string{volumehelpers.AnnDynamicallyProvisioned: class.Provisioner},
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			ClaimRef:                      referenceTo(claim),
			NodeAffinity:                  reach(claim, class, node),
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: driverOf(class.Provisioner), VolumeHandle: name},
			},
		},
	})
}

// nodeAllowedBy returns one of the nodes in a class's allowed topologies, or nil.
func (v *view) nodeAllowedBy(class *storagev1.StorageClass, luck uint64) *corev1.Node {
	nodes := slices.DeleteFunc(sim.Only[*corev1.Node](v.List(kind.Node)), func(node *corev1.Node) bool {
		return scheduling.AllowedTerm(class, node) == nil
	})
	if len(nodes) == 0 {
		return nil
	}
	return nodes[luck%uint64(len(nodes))]
}

// reach returns the nodes that can mount a volume that is made near a node, which may be nil. A disk is tied to the
// node's zone. A volume for many nodes is a network file system, which only allowedTopologies limits.
func reach(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, near *corev1.Node) *corev1.VolumeNodeAffinity {
	var terms []corev1.NodeSelectorTerm
	modes := claim.Spec.AccessModes
	if near != nil && !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany) {
		terms = placeOf(near, scheduling.AllowedTerm(class, near))
	} else {
		for _, allowed := range class.AllowedTopologies {
			var term corev1.NodeSelectorTerm
			for _, e := range allowed.MatchLabelExpressions {
				term.MatchExpressions = append(term.MatchExpressions, labelIn(e.Key, e.Values...))
			}
			terms = append(terms, term)
		}
	}
	if len(terms) == 0 {
		return nil
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}

// placeOf selects the nodes that share a node's zone, and its labels of an allowed topology, which may be nil.
func placeOf(node *corev1.Node, allowed *corev1.TopologySelectorTerm) []corev1.NodeSelectorTerm {
	keys := []string{corev1.LabelTopologyZone}
	if allowed != nil {
		for _, e := range allowed.MatchLabelExpressions {
			keys = append(keys, e.Key)
		}
	}
	slices.Sort(keys)
	var term corev1.NodeSelectorTerm
	for _, key := range slices.Compact(keys) {
		if value, has := node.Labels[key]; has {
			term.MatchExpressions = append(term.MatchExpressions, labelIn(key, value))
		}
	}
	if term.MatchExpressions == nil {
		return nil
	}
	return []corev1.NodeSelectorTerm{term}
}

func labelIn(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// reclaimer deletes a released volume, if its policy says so.
var reclaimer = controller{
	name:     "volume-reclaimer",
	kind:     kind.Volume,
	concerns: reclaimable,
	sync: func(s session, volume kind.Object) error {
		if !reclaimable(volume) {
			return nil
		}
		return s.delete(volume)
	},
}

func reclaimable(o kind.Object) bool {
	volume := o.(*corev1.PersistentVolume)
	return volume.Status.Phase == corev1.VolumeReleased && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && !kind.Terminating(volume)
}

// driverOf makes a valid name for a CSI driver out of a provisioner's, which may be like rancher.io/local-path.
func driverOf(provisioner string) string {
	name := strings.ReplaceAll(strings.ReplaceAll(provisioner, "/", "."), "_", "-")
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength)], ".-")
}

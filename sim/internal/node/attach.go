package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// forcedDetachAfter is how long the attach-detach controller waits for an unhealthy node to unmount a volume.
const forcedDetachAfter = 6 * time.Minute

// attachments says which node has each volume that only one can have. It stands for the attach-detach controller
// and the storage behind it, and makes no API calls.
type attachments struct {
	world    *sim.World
	byVolume map[types.UID]*attachment
	byPod    map[types.UID][]*attachment
	// heartbeats says which kubelets are down, and so cannot unmount.
	heartbeats *Heartbeats
	// waiting holds the workers that want a volume which another node has.
	waiting waiters
}

type attachment struct {
	volume types.UID
	node   string
	// pods are those that use it and have not ended. unusedSince is when the last one did.
	pods        []*corev1.Pod
	unusedSince time.Duration
}

func newAttachments(w *sim.World, heartbeats *Heartbeats) *attachments {
	all := &attachments{
		world: w, byVolume: map[types.UID]*attachment{}, byPod: map[types.UID][]*attachment{},
		heartbeats: heartbeats, waiting: waiters{},
	}
	w.Objects().Subscribe(kind.Pod, func(c sim.Change) {
		if c.New == nil || kind.PodFinished(c.New.(*corev1.Pod)) {
			all.release(c.Object().GetUID())
		}
	})
	w.Objects().Subscribe(kind.Node, func(sim.Change) { all.waiting.wake() })
	return all
}

// attach gives a volume to a pod's node. If another node has it, attach returns that attachment instead.
func (all *attachments) attach(pod *corev1.Pod, volume *corev1.PersistentVolume) (obstacle *attachment) {
	held := all.byVolume[volume.UID]
	if held != nil && held.node != pod.Spec.NodeName {
		if all.forcedAt(held) > all.world.Now() {
			return held
		}
		held = nil
	}
	if held == nil {
		held = &attachment{volume: volume.UID, node: pod.Spec.NodeName}
		all.byVolume[volume.UID] = held
	}
	if !slices.Contains(all.byPod[pod.UID], held) {
		held.pods = append(held.pods, pod)
		all.byPod[pod.UID] = append(all.byPod[pod.UID], held)
	}
	return nil
}

// forcedAt returns when a volume is taken from a node that has not unmounted it. A deleted Node counts as unhealthy.
func (all *attachments) forcedAt(held *attachment) time.Duration {
	node := sim.Lookup[*corev1.Node](all.world.Objects(), "", held.node)
	switch {
	case len(held.pods) > 0:
		return never
	case node != nil && HasTaint(node, corev1.TaintNodeOutOfService):
		return held.unusedSince
	case node != nil && Readiness(node) == corev1.ConditionTrue:
		return never
	}
	return held.unusedSince + forcedDetachAfter
}

func (all *attachments) release(pod types.UID) {
	used := all.byPod[pod]
	if used == nil {
		return
	}
	delete(all.byPod, pod)
	for _, held := range used {
		held.pods = slices.DeleteFunc(held.pods, func(other *corev1.Pod) bool { return other.UID == pod })
		held.unusedSince = all.world.Now()
		if _, down := all.heartbeats.SilentSince(held.node); len(held.pods) == 0 && !down {
			delete(all.byVolume, held.volume)
		}
	}
	all.waiting.wake()
}

// kubeletUp unmounts what the node's pods gave up while it was down.
func (all *attachments) kubeletUp(node string) {
	maps.DeleteFunc(all.byVolume, func(_ types.UID, held *attachment) bool {
		return held.node == node && len(held.pods) == 0
	})
	all.waiting.wake()
}

// multiAttachError names only pods of one namespace, since a volume serves one claim.
func (held *attachment) multiAttachError(volume string) string {
	why := "Volume is already exclusively attached to one node and can't be attached to another"
	if len(held.pods) > 0 {
		names := make([]string, len(held.pods))
		for i, pod := range held.pods {
			names[i] = pod.Name
		}
		why = "Volume is already used by pod(s) " + strings.Join(names, ", ")
	}
	return fmt.Sprintf("Multi-Attach error for volume %q %s", volume, why)
}

// isExclusive reports whether a volume has to be attached, and to one node at a time.
func isExclusive(objects *sim.Cache, volume *corev1.PersistentVolume) bool {
	spec := &volume.Spec
	if slices.Contains(spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(spec.AccessModes, corev1.ReadOnlyMany) {
		return false
	}
	if spec.CSI == nil {
		return spec.AWSElasticBlockStore != nil || spec.GCEPersistentDisk != nil || spec.AzureDisk != nil ||
			spec.Cinder != nil || spec.VsphereVolume != nil || spec.ISCSI != nil || spec.FC != nil
	}
	// No CSI driver has a slash in its name. A provisioner such as rancher.io/local-path makes folders, not disks.
	domain, _, hasSlash := strings.Cut(volume.Annotations["pv.kubernetes.io/provisioned-by"], "/")
	if hasSlash && domain != "kubernetes.io" {
		return false
	}
	driver := sim.Lookup[*storagev1.CSIDriver](objects, "", spec.CSI.Driver)
	return driver == nil || driver.Spec.AttachRequired == nil || *driver.Spec.AttachRequired
}

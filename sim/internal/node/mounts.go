package node

import (
	"errors"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
)

const (
	// baseMounts stands for the entries that propagation does not touch.
	baseMounts = 40
	// mountMax is the kernel's fs.mount-max.
	mountMax = 100_000
	// sharedBind is what a shared recursive bind puts under its host path.
	sharedBind = 2
)

var errMountTableFull = errors.New("failed to mount: no space left on device")

// mountTable counts a node's mounts. Only a reboot empties it.
type mountTable struct {
	entries int
	// under holds the entries beneath each host path that a container has shared.
	under map[string]int
}

func newMountTable() *mountTable { return &mountTable{entries: baseMounts, under: map[string]int{}} }

// mount adds what starting a container leaves on the host. A mount made inside a Bidirectional one is
// propagated to every peer that the host has there, and nothing takes it away: each start doubles them.
func (t *mountTable) mount(pod *corev1.Pod, c *corev1.Container) error {
	for _, shared := range c.VolumeMounts {
		source := hostPathOf(pod, shared)
		if source == "" || shared.MountPropagation == nil || *shared.MountPropagation != corev1.MountPropagationBidirectional {
			continue
		}
		t.grow(source, sharedBind-t.under[source])
		inside := strings.TrimSuffix(path.Clean(shared.MountPath), "/") + "/"
		for _, nested := range c.VolumeMounts {
			if at := path.Clean(nested.MountPath); hostPathOf(pod, nested) != "" && at != inside && strings.HasPrefix(at, inside) {
				t.grow(source, t.under[source])
			}
		}
	}
	if t.entries >= mountMax {
		return errMountTableFull
	}
	return nil
}

func (t *mountTable) grow(source string, by int) {
	by = min(max(by, 0), mountMax-t.entries)
	t.under[source] += by
	t.entries += by
}

func hostPathOf(pod *corev1.Pod, m corev1.VolumeMount) string {
	if i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name && v.HostPath != nil }); i >= 0 {
		return path.Clean(pod.Spec.Volumes[i].HostPath.Path)
	}
	return ""
}

// mountFor publishes the table's size whenever a start changes it.
func (n *Node) mountFor(a *sim.Actor, pod *corev1.Pod, c *corev1.Container, restart bool) error {
	before := n.mounts.entries
	err := n.mounts.mount(pod, c)
	if n.mounts.entries != before {
		a.Publish(sim.Mounts{Node: n.name, Entries: n.mounts.entries, Pod: pod.Name, Container: c.Name, Restart: restart})
	}
	return err
}

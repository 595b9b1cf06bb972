package host

import (
	"path"
	"reflect"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
)

// storage holds a stand-in's values, each under a path and its type.
type storage struct{ values sync.Map }

type place struct {
	path string
	of   reflect.Type
}

func valueIn[T any](s *storage, path string) *T {
	value, _ := s.values.LoadOrStore(place{path, reflect.TypeFor[T]()}, new(T))
	return value.(*T)
}

// InMemory returns the container's value of a type. It is zero at each start of the container.
func InMemory[T any](c *Container) *T { return valueIn[T](&c.memory, "") }

// OnDisk returns the value of a type at a path in the container. It is zero at first, and lasts as long as a file
// there would: with a claim's volume, with the node for a hostPath, with the pod for any other volume, and
// else with the container.
func OnDisk[T any](c *Container, at string) *T {
	at = path.Join("/", at)
	within := mount{storage: &c.memory}
	for _, m := range c.mounts {
		if strings.HasPrefix(at+"/", m.path+"/") && len(m.path) > len(within.path) {
			within = m
		}
	}
	return valueIn[T](within.storage, path.Join("/", within.subPath, strings.TrimPrefix(at, within.path)))
}

type mount struct {
	path, subPath string
	storage       *storage
}

func (n *Pods) mountsOf(pod *corev1.Pod, spec *corev1.Container) (mounts []mount) {
	for _, m := range spec.VolumeMounts {
		name, folder := n.diskOf(pod, m.Name)
		if n.disks[name] == nil {
			n.disks[name] = &storage{}
		}
		mounts = append(mounts, mount{path.Join("/", m.MountPath), path.Join(folder, m.SubPath), n.disks[name]})
	}
	return mounts
}

// diskOf names what holds a volume's data, and the folder there.
func (n *Pods) diskOf(pod *corev1.Pod, volume string) (name, folder string) {
	objects := n.host.world.Objects()
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.Name != volume:
		case v.HostPath != nil:
			return "node/" + pod.Spec.NodeName, v.HostPath.Path
		case v.PersistentVolumeClaim != nil:
			claim := sim.Lookup[*corev1.PersistentVolumeClaim](objects, pod.Namespace, v.PersistentVolumeClaim.ClaimName)
			if claim != nil {
				return "volume/" + claim.Spec.VolumeName, ""
			}
		}
	}
	return "pod/" + string(pod.UID) + "/" + volume, ""
}

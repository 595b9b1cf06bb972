// Package charmpod is the inside of a sidecar unit's pod: its files, its workloads' Pebbles, and the container in which
// a charm's own code runs. It decides what each kind of restart keeps.
package charmpod

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/kind"
)

// SharedVolume is the emptyDir in which Juju keeps its own programs and the charm.
const SharedVolume = "charm-data"

// Site holds the pods and the volumes of one world.
type Site struct {
	cluster *cluster.Cluster
	world   *sim.World
	st      *state.State
	// untrusted is what an application may do with no trust.
	untrusted []rbacv1.PolicyRule
	pods      map[types.UID]*Pod
	// volumes holds what is on each claim, by its UID.
	volumes map[types.UID]*files.Node
	// written holds the files that a charm has ever had in each of its containers.
	written map[placedFile]bool
}

type placedFile struct {
	app             *state.Application
	container, path string
}

// NewSite returns one with no pods.
func NewSite(c *cluster.Cluster, st *state.State, untrusted []rbacv1.PolicyRule) *Site {
	s := &Site{
		cluster: c, world: c.World(), st: st, untrusted: untrusted, pods: map[types.UID]*Pod{},
		volumes: map[types.UID]*files.Node{}, written: map[placedFile]bool{},
	}
	s.world.Objects().Subscribe(kind.Pod, func(c sim.Change) {
		if c.Op == sim.Deleted {
			delete(s.pods, c.Old.GetUID())
		}
	})
	return s
}

// Pod is what lasts as long as a pod's object does, through any restart of its containers or its node.
type Pod struct {
	// Charm is the application's at the time when the pod first ran.
	Charm     *charm.Charm
	Workloads []*Workload

	site   *Site
	object *corev1.Pod
	app    *state.Application
	// unit is the one whose charm folder the pod holds. folder has what its hooks have written there.
	unit    *state.Unit
	folder  *files.Node
	scratch map[string]*files.Node
	// running is the latest life of the charm's container, if its code runs.
	running *Container
	changed state.Signal
}

// Pod returns nil for a pod that is no application's.
func (s *Site) Pod(object *corev1.Pod) *Pod {
	app := broker.OwnerIn(s.st, object)
	if app == nil || s.pods[object.UID] != nil {
		return s.pods[object.UID]
	}
	p := &Pod{Charm: app.Charm, site: s, object: object, app: app}
	for _, name := range slices.Sorted(maps.Keys(p.Charm.Containers)) {
		p.Workloads = append(p.Workloads, &Workload{Name: name, pod: p})
	}
	s.pods[object.UID] = p
	return p
}

// ContainerName returns what Kubernetes calls a container that a charm declares.
func ContainerName(declared string) string { return strings.ReplaceAll(declared, "_", "-") }

// Workload returns nil unless the charm has a container of this name, as it or Kubernetes spells that.
func (p *Pod) Workload(name string) *Workload {
	for _, w := range p.Workloads {
		if ContainerName(w.Name) == ContainerName(name) {
			return w
		}
	}
	return nil
}

// Attend has an agent woken by its workloads, and told of SIGTERM, until it calls leave.
func (p *Pod) Attend(a *sim.Actor, onTerm func()) (leave func()) {
	p.changed.Watch(a)
	p.site.cluster.TrapTerm(a, onTerm)
	return func() {
		if a.Alive() {
			p.site.cluster.TrapTerm(a, nil)
		}
	}
}

// Holds reports whether the pod has a unit's charm folder.
func (p *Pod) Holds(u *state.Unit) bool { return p.unit == u }

// Deploy gives the pod a unit's charm folder, with nothing written to it.
func (p *Pod) Deploy(u *state.Unit) { p.unit, p.folder = u, nil }

// newRoot returns the files with which a container starts: what its image holds, and its volumes.
func (p *Pod) newRoot(container string) *files.Node {
	root := files.NewFolder()
	for _, folder := range []string{"/etc", "/tmp", "/var/lib", "/usr/local/share/ca-certificates"} {
		root.Put(folder, files.NewFolder())
	}
	p.putScripted(root, container, "/")
	// An outer mount must be in place before one inside it.
	mounts := slices.SortedFunc(slices.Values(p.mounts(container)), func(a, b corev1.VolumeMount) int { return len(a.MountPath) - len(b.MountPath) })
	for _, mount := range mounts {
		root.Put(mount.MountPath, p.volume(mount.Name))
	}
	return root
}

// putScripted puts into a folder what the container's script has below the path at which the folder is seen.
func (p *Pod) putScripted(folder *files.Node, container, seenAt string) {
	scripted := p.script(container).Files
	for _, whole := range slices.Sorted(maps.Keys(scripted)) {
		name, below := strings.CutPrefix(whole, strings.TrimSuffix(seenAt, "/")+"/")
		switch {
		case !below || name == "":
		case !strings.HasSuffix(name, "/"):
			folder.Put("/"+name, files.NewFile([]byte(scripted[whole])))
		case folder.Get("/"+name) == nil:
			folder.Put("/"+name, files.NewFolder())
		}
	}
}

func (p *Pod) mounts(container string) (mounts []corev1.VolumeMount) {
	for _, c := range p.object.Spec.Containers {
		if c.Name == ContainerName(container) {
			mounts = slices.DeleteFunc(slices.Clone(c.VolumeMounts), func(m corev1.VolumeMount) bool { return m.Name == SharedVolume })
		}
	}
	return mounts
}

// claimOf returns nil for a volume that is not a claim.
func (p *Pod) claimOf(volume string) *corev1.PersistentVolumeClaim {
	for _, v := range p.object.Spec.Volumes {
		if v.Name == volume && v.PersistentVolumeClaim != nil {
			return sim.Lookup[*corev1.PersistentVolumeClaim](p.site.world.Objects(), p.object.Namespace, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return nil
}

func (p *Pod) volume(name string) *files.Node {
	if claim := p.claimOf(name); claim != nil {
		return volumeIn(p, p.site.volumes, claim.UID, name)
	}
	if p.scratch == nil {
		p.scratch = map[string]*files.Node{}
	}
	return volumeIn(p, p.scratch, name, name)
}

func volumeIn[K comparable](p *Pod, volumes map[K]*files.Node, key K, name string) *files.Node {
	if volumes[key] == nil {
		volumes[key] = p.newVolume(name)
	}
	return volumes[key]
}

// newVolume takes the scripted files that its mounts would hide.
func (p *Pod) newVolume(name string) *files.Node {
	volume := files.NewVolume()
	for _, container := range slices.Sorted(maps.Keys(p.Charm.Script().Workload)) {
		for _, mount := range p.mounts(container) {
			if mount.Name == name {
				p.putScripted(volume, container, mount.MountPath)
			}
		}
	}
	return volume
}

func (p *Pod) script(container string) script.Container { return p.Charm.Script().Workload[container] }

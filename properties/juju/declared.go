package juju

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/kind"
)

// declared is what a charm and its settings ask of the cluster. It leaves open all that is Juju's to choose, such
// as the names of volumes.
type declared struct {
	// workload has the fields that are asked for, and no containers.
	workload   kind.Object
	containers []declaredContainer
	// objects are asked for by name.
	objects  []kind.Object
	accounts []declaredAccount
	// service is nil if the application is to have none.
	service *corev1.Service
}

type declaredContainer struct {
	corev1.Container
	init, needsLogin bool
	mounts           []declaredMount
}

// declaredMount has one of a source, files or a size.
type declaredMount struct {
	path     string
	readOnly bool
	source   corev1.VolumeSource
	files    map[string]string
	sizeMiB  int64
}

// declaredAccount has no name if it is that of the application's pods.
type declaredAccount struct {
	name               string
	automount          *bool
	inModel, inCluster []rbacv1.PolicyRule
}

var everything = []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}

// declared must not be asked of an application that has a lasting cause.
func (l *ledger) declared(app *application) *declared {
	switch {
	case app.declaredNow != nil && !app.isDaemon(): // A daemon's scale changes with no command.
	case app.charm.Sidecar:
		app.declaredNow = app.declaredBySidecar()
		app.declareConstraints(app.declaredNow.containers[1:])
	default:
		app.declaredNow = app.declaredByPodspec(l.wantedUnits(app))
		app.declareConstraints(app.declaredNow.containers)
	}
	return app.declaredNow
}

// declareConstraints makes them the limits of the workload's containers.
func (app *application) declareConstraints(containers []declaredContainer) {
	limits := corev1.ResourceList{}
	if mib := app.constraints.MemoryMiB; mib > 0 {
		limits[corev1.ResourceMemory] = *resource.NewQuantity(mib<<20, resource.BinarySI)
	}
	if milli := app.constraints.MilliCPU; milli > 0 {
		limits[corev1.ResourceCPU] = *resource.NewMilliQuantity(milli, resource.DecimalSI)
	}
	for i := range containers {
		if !containers[i].init && len(limits) > 0 {
			containers[i].Resources.Limits = limits
		}
	}
}

func (app *application) declaredBySidecar() *declared {
	stores := app.stores()
	agent := declaredContainer{Container: corev1.Container{Name: agentContainer, SecurityContext: declaredUser(app.charm)}}
	for _, name := range slices.Sorted(maps.Keys(stores)) {
		agent.mounts = append(agent.mounts, stores[name])
	}
	d := &declared{workload: &appsv1.StatefulSet{}, service: &corev1.Service{}, containers: []declaredContainer{agent}}
	if arch := app.constraints.NodeArch(); arch != "" {
		kind.Template(d.workload).Spec.NodeSelector = map[string]string{corev1.LabelArchStable: arch}
	}
	for _, name := range slices.Sorted(maps.Keys(app.charm.Containers)) {
		c := app.charm.Containers[name]
		container := declaredContainer{Container: corev1.Container{Name: strings.ReplaceAll(name, "_", "-"), Image: app.charm.ImagePath(c.Resource)}}
		container.SecurityContext, container.needsLogin = &corev1.SecurityContext{RunAsUser: c.UID, RunAsGroup: c.GID}, true
		for _, mount := range c.Mounts {
			if store, has := stores[mount.Storage]; has {
				store.path = cmp.Or(mount.Location, store.path)
				container.mounts = append(container.mounts, store)
			}
		}
		d.containers = append(d.containers, container)
	}
	// Charms count on this much without trust.
	own := []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods", "services"}, Verbs: []string{"get", "list", "patch"}}}
	d.accounts = []declaredAccount{{inModel: own}}
	if app.trust {
		d.accounts = []declaredAccount{{inModel: everything, inCluster: everything}}
	}
	return d
}

// stores returns those that the deployment has, by name.
func (app *application) stores() map[string]declaredMount {
	stores := map[string]declaredMount{}
	for name, store := range app.charm.Stores {
		directive, given := app.deploy.Storage[name]
		mount := declaredMount{path: cmp.Or(store.Location, "/var/lib/juju/storage/"+name+"/0"), readOnly: store.ReadOnly}
		switch {
		case (store.Optional && !given) || (directive.Count != nil && *directive.Count == 0):
			continue
		case directive.Pool == "tmpfs":
			mount.source.EmptyDir = &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}
		case directive.Pool == "rootfs":
			mount.source.EmptyDir = &corev1.EmptyDirVolumeSource{}
		default:
			mount.sizeMiB = cmp.Or(directive.SizeMiB, store.SizeMiB, charm.DefaultSizeMiB)
		}
		stores[name] = mount
	}
	return stores
}

func inModel(name string, labels, annotations map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: status.ModelName, Name: name, Labels: labels, Annotations: annotations}
}

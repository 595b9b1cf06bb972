package manifests

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// assumer works out what a manifest uses and does not declare.
type assumer struct {
	manifest  *play.Manifest
	namespace string
	// known holds the manifest's objects, and what every cluster has as nil.
	known map[sim.Key]kind.Object
	// user is the object whose needs are being met.
	user kind.Object
	// objects is the new content of the manifest, and assumed the part of it that was added.
	objects, assumed []kind.Object
}

// Assume adds to the manifest what it uses, does not declare, and cannot count on. Each addition stands before
// its first user, so that it is applied and saved with the manifest. It returns a warning for each kind.
func (s Subject) Assume(file string) (warnings []string) {
	a := &assumer{manifest: s.Manifest, namespace: s.Namespace, known: map[sim.Key]kind.Object{}}
	a.known[sim.Key{Kind: kind.StorageClass, Name: play.ClusterClass}] = nil
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, s.Namespace} {
		a.known[sim.Key{Kind: kind.Namespace, Name: name}] = nil
	}
	for _, o := range s.Manifest.Objects {
		a.known[play.KeyIn(s.Namespace, o)] = o
	}
	for _, a.user = range s.Manifest.Objects {
		a.meetNeeds()
		a.objects = append(a.objects, a.user)
	}
	s.Manifest.Objects = a.objects
	return a.warnings(file)
}

func (a *assumer) meetNeeds() {
	if name := a.user.GetNamespace(); name != "" && kind.Of(a.user).Namespaced {
		a.need(kind.Namespace, name)
	}
	switch o := a.user.(type) {
	case *corev1.PersistentVolumeClaim:
		a.needClass(o)
	case *appsv1.StatefulSet:
		for i := range o.Spec.VolumeClaimTemplates {
			a.needClass(&o.Spec.VolumeClaimTemplates[i])
		}
	}
	a.needNodeOfStorage()
	a.needWebhooks()
	spec := workload.PodSpec(a.user)
	if spec == nil {
		return
	}
	for _, reference := range slices.Concat(workload.ToAdmit(spec), workload.ToStart(a.user)) {
		if reference.Kind != kind.Claim || !a.isMadeByStatefulSet(reference.Name) {
			fill(a.need(reference.Kind, reference.Name), reference.Key, spec)
		}
	}
	a.needNode(spec)
}

// needWebhooks assumes that a webhook is up if its Service is kept elsewhere.
func (a *assumer) needWebhooks() {
	for _, hook := range workload.FailClosed(a.user) {
		if _, declared := a.known[hook.Service]; declared {
			continue
		}
		a.need(kind.Namespace, hook.Service.Namespace)
		if service, ok := a.needIn(hook.Service.Namespace, kind.Service, hook.Service.Name).(*corev1.Service); ok {
			service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "assumed.squall.example"}
		}
	}
}

// need returns the assumed object of a name, or nil if there is a real one. The server refuses an empty name.
func (a *assumer) need(k *kind.Kind, name string) kind.Object {
	return a.needIn(a.user.GetNamespace(), k, name)
}

func (a *assumer) needIn(namespace string, k *kind.Kind, name string) kind.Object {
	o := k.New()
	o.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	o.SetName(name)
	if k.Namespaced {
		o.SetNamespace(namespace)
	}
	key := play.KeyIn(a.namespace, o)
	switch existing, known := a.known[key]; {
	case name == "" || (known && (existing == nil || !play.IsAssumed(existing))):
		return nil
	case known:
		return existing
	}
	play.MarkAssumed(o)
	a.known[key], a.manifest.Lines[o], a.manifest.Files[o] = o, a.manifest.Lines[a.user], a.manifest.Files[a.user]
	a.objects, a.assumed = append(a.objects, o), append(a.assumed, o)
	return o
}

// fill gives an assumed object what a pod needs of it. Values are empty, since no container reads them.
func fill(o kind.Object, key string, spec *corev1.PodSpec) {
	switch o := o.(type) {
	case *corev1.ConfigMap:
		o.Data = withKey(o.Data, key, "")
	case *corev1.Secret:
		o.Data = withKey(o.Data, key, []byte{})
	case *corev1.PersistentVolumeClaim:
		o.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
		o.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	case *schedulingv1.PriorityClass:
		// A real server refuses a pod whose own values differ from its class's.
		o.Value, o.PreemptionPolicy = cmp.Or(o.Value, *cmp.Or(spec.Priority, new(int32))), cmp.Or(o.PreemptionPolicy, spec.PreemptionPolicy)
	case *nodev1.RuntimeClass:
		o.Handler = "assumed"
	}
}

func withKey[V any](data map[string]V, key string, value V) map[string]V {
	if key == "" {
		return data
	}
	if data == nil {
		data = map[string]V{}
	}
	data[key] = value
	return data
}

// needClass assumes none where the manifest has volumes of that class: then the name only pairs them with claims.
func (a *assumer) needClass(claim *corev1.PersistentVolumeClaim) {
	name := workload.ClassOf(claim)
	ofClass := func(volume *corev1.PersistentVolume) bool { return volume.Spec.StorageClassName == name }
	if slices.ContainsFunc(sim.Only[*corev1.PersistentVolume](a.manifest.Objects), ofClass) {
		return
	}
	if class, ok := a.need(kind.StorageClass, name).(*storagev1.StorageClass); ok {
		class.Provisioner, class.AllowVolumeExpansion = "assumed.squall.example", new(true)
	}
}

func (a *assumer) isMadeByStatefulSet(claim string) bool {
	stem, _, numbered := kind.CutOrdinal(claim)
	return numbered && slices.ContainsFunc(sim.Only[*appsv1.StatefulSet](a.manifest.Objects), func(set *appsv1.StatefulSet) bool {
		return cmp.Or(set.Namespace, a.namespace) == cmp.Or(a.user.GetNamespace(), a.namespace) &&
			slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
				return stem == template.Name+"-"+set.Name
			})
	})
}

func (a *assumer) warnings(file string) (warnings []string) {
	names := map[*kind.Kind][]string{}
	for _, o := range a.assumed {
		names[kind.Of(o)] = append(names[kind.Of(o)], describe(o))
	}
	for _, of := range []struct {
		kind   *kind.Kind
		plural string
	}{
		{kind.Namespace, "namespaces"}, {kind.ServiceAccount, "service accounts"}, {kind.Secret, "Secrets"},
		{kind.ConfigMap, "ConfigMaps"}, {kind.Claim, "claims"}, {kind.StorageClass, "storage classes"},
		{workload.PriorityClass, "priority classes"}, {workload.RuntimeClass, "runtime classes"}, {kind.Node, "nodes"},
		{kind.Service, "webhook Services"},
	} {
		if len(names[of.kind]) > 0 {
			warnings = append(warnings,
				fmt.Sprintf("%s: assumed that the %s it uses exist: %s", file, of.plural, strings.Join(names[of.kind], ", ")))
		}
	}
	return warnings
}

func describe(o kind.Object) string {
	var keys []string
	switch o := o.(type) {
	case *corev1.ConfigMap:
		keys = slices.Sorted(maps.Keys(o.Data))
	case *corev1.Secret:
		keys = slices.Sorted(maps.Keys(o.Data))
	case *corev1.Node:
		for _, key := range slices.Sorted(maps.Keys(o.Labels)) {
			keys = append(keys, key+"="+o.Labels[key])
		}
		for _, name := range slices.Sorted(maps.Keys(o.Status.Allocatable)) {
			keys = append(keys, fmt.Sprintf("%s of %s", new(o.Status.Allocatable[name]), name))
		}
	}
	if len(keys) == 0 {
		return o.GetName()
	}
	return o.GetName() + " (with " + strings.Join(keys, ", ") + ")"
}

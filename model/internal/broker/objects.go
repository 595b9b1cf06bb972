package broker

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// AgentImage is the image of Juju's own containers.
const AgentImage = "registry.example/jujud-operator:1"

// HeadlessService returns the Service that gives a StatefulSet's pods their names.
func (m Maker) HeadlessService() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: m.Meta(m.App.Name + "-endpoints"),
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: m.Selector(), PublishNotReadyAddresses: true},
	}
}

// StatefulSet returns a StatefulSet with parallel pod management and no replica count.
func (m Maker) StatefulSet(name, service string, template corev1.PodTemplateSpec, claims []corev1.PersistentVolumeClaim) *appsv1.StatefulSet {
	for i := range claims {
		claims[i].Namespace = ""
	}
	return &appsv1.StatefulSet{
		ObjectMeta: m.WorkloadMeta(name),
		Spec: appsv1.StatefulSetSpec{
			Selector:             &metav1.LabelSelector{MatchLabels: m.Selector()},
			ServiceName:          service,
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			RevisionHistoryLimit: new(int32),
			Template:             template,
			VolumeClaimTemplates: claims,
		},
	}
}

// Grant returns a role and its binding to a service account. A global one gets the model's name as a prefix.
func (m Maker) Grant(account, role, binding string, global bool, rules []rbacv1.PolicyRule) []kind.Object {
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: Namespace}}
	if !global {
		return []kind.Object{
			&rbacv1.Role{ObjectMeta: m.Meta(role), Rules: rules},
			&rbacv1.RoleBinding{ObjectMeta: m.Meta(binding), Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: kind.Role.Kind, Name: role}},
		}
	}
	roleMeta, bindingMeta := m.Meta(Namespace+"-"+role), m.Meta(Namespace+"-"+binding)
	roleMeta.Namespace, bindingMeta.Namespace = "", ""
	return []kind.Object{
		&rbacv1.ClusterRole{ObjectMeta: roleMeta, Rules: rules},
		&rbacv1.ClusterRoleBinding{ObjectMeta: bindingMeta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: kind.ClusterRole.Kind, Name: roleMeta.Name}},
	}
}

// PullSecret returns the credentials for a container's image.
func (m Maker) PullSecret(container, image, username, password string) *corev1.Secret {
	registry, _, _ := strings.Cut(image, "/")
	config, _ := json.Marshal(map[string]map[string]map[string]string{ // Maps of strings always encode.
		"auths": {registry: {"username": username, "password": password}},
	})
	return &corev1.Secret{
		ObjectMeta: m.Meta(m.App.Name + "-" + container + "-secret"),
		Type:       corev1.SecretTypeDockerConfigJson,
		Data:       map[string][]byte{corev1.DockerConfigJsonKey: config},
	}
}

// Claim returns a claim, or a template for one.
func (m Maker) Claim(name string, sizeMiB int64) corev1.PersistentVolumeClaim {
	return corev1.PersistentVolumeClaim{
		ObjectMeta: m.Meta(name),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceStorage: *apiresource.NewQuantity(sizeMiB<<20, apiresource.BinarySI),
			}},
		},
	}
}

// Store is one of an application's stores, as it was deployed.
type Store struct {
	Name, Location string
	// Slug is the name as Kubernetes accepts it.
	Slug     string
	SizeMiB  int64
	ReadOnly bool
	// Scratch is set for the pools that give an emptyDir and no claim.
	Scratch *corev1.EmptyDirVolumeSource
}

// Stores returns the stores that the application has, by name.
func (m Maker) Stores(a *sim.Actor) []Store {
	var stores []Store
	for _, name := range sim.MapOrder(a, m.App.Charm.Stores) {
		declared := m.App.Charm.Stores[name]
		directive, asked := m.App.Directives[name]
		if (declared.Optional && !asked) || (directive.Count != nil && *directive.Count == 0) {
			continue
		}
		store := Store{
			Name: name, Slug: strings.ReplaceAll(name, "_", "-"),
			Location: Location(m.App.Charm, name),
			ReadOnly: declared.ReadOnly,
			SizeMiB:  cmp.Or(directive.SizeMiB, declared.SizeMiB, charm.DefaultSizeMiB),
		}
		switch directive.Pool {
		case "rootfs":
			store.Scratch = &corev1.EmptyDirVolumeSource{}
		case "tmpfs":
			store.Scratch = &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}
		}
		stores = append(stores, store)
	}
	slices.SortFunc(stores, func(a, b Store) int { return cmp.Compare(a.Name, b.Name) })
	return stores
}

// Location returns where one of a charm's stores is mounted.
func Location(c *charm.Charm, store string) string {
	return cmp.Or(c.Stores[store].Location, "/var/lib/juju/storage/"+store+"/0")
}

// StoreClaim returns the claim, or the template, for a store.
func (m Maker) StoreClaim(name string, store Store) corev1.PersistentVolumeClaim {
	claim := m.Claim(name, store.SizeMiB)
	claim.Labels[StorageLabel] = store.Name
	return claim
}

// Scratch returns an emptyDir volume.
func Scratch(name string, source *corev1.EmptyDirVolumeSource) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: source}}
}

package broker

import (
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/kind"
)

// AgentImage returns the image of Juju's own containers.
func (m Maker) AgentImage() string { return "registry.example/jujud-operator:" + m.st.Versions.Model }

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
	set := &appsv1.StatefulSet{
		ObjectMeta: m.WorkloadMeta(name),
		Spec: appsv1.StatefulSetSpec{
			Selector:             &metav1.LabelSelector{MatchLabels: m.Selector()},
			ServiceName:          service,
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			Template:             template,
			VolumeClaimTemplates: claims,
		},
	}
	if !m.App.Charm.Sidecar {
		set.Spec.RevisionHistoryLimit = new(int32)
	}
	return set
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

// Mebibytes returns a quantity of memory or storage.
func Mebibytes(n int64) apiresource.Quantity {
	return *apiresource.NewQuantity(n<<20, apiresource.BinarySI)
}

// Limits returns what constraints allow a workload's container, or nil.
func Limits(c charm.Constraints) corev1.ResourceList {
	if c.MemoryMiB == 0 && c.MilliCPU == 0 {
		return nil
	}
	limits := corev1.ResourceList{}
	if c.MemoryMiB > 0 {
		limits[corev1.ResourceMemory] = Mebibytes(c.MemoryMiB)
	}
	if c.MilliCPU > 0 {
		limits[corev1.ResourceCPU] = *apiresource.NewMilliQuantity(c.MilliCPU, apiresource.DecimalSI)
	}
	return limits
}

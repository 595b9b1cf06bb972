// Package podspec reads the specs that podspec charms set, in all three formats.
package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// Spec is a podspec of any format.
type Spec struct {
	Containers  []Container
	OmitService bool
	Service     ServiceSettings
	ConfigMaps  map[string]map[string]string
	Secrets     []Secret
	Services    []Service
	// Accounts holds the main service account, if there is one, under an empty name.
	Accounts []Account
	Pod      PodSettings
	// Objects holds the definitions, custom resources, webhook configurations and ingresses, in that order.
	Objects []kind.Object
	// Ignored says what the spec declares that the model does not make.
	Ignored []string
}

// HasPorts reports whether any container listens on a port.
func (s *Spec) HasPorts() bool {
	return slices.ContainsFunc(s.Containers, func(c Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.ContainerPort != 0 })
	})
}

// Container is one of the pod's containers.
type Container struct {
	Base
	Kubernetes
	Init     bool
	Env      map[string]corev1.EnvVar
	EnvFrom  map[string]corev1.EnvFromSource
	FileSets []FileSet
}

// Base is what every format says of a container in the same way.
type Base struct {
	document.Node
	Name            string                 `json:"name"`
	Image           string                 `json:"image"`
	ImageDetails    ImageDetails           `json:"imageDetails"`
	ImagePullPolicy corev1.PullPolicy      `json:"imagePullPolicy"`
	Command         []string               `json:"command"`
	Args            []string               `json:"args"`
	WorkingDir      string                 `json:"workingDir"`
	Ports           []corev1.ContainerPort `json:"ports"`
}

// ImageDetails locate an image in a registry.
type ImageDetails struct {
	ImagePath string `json:"imagePath"`
	Username  string `json:"username"`
	Password  string `json:"password"`
}

// Kubernetes holds a container's settings that are passed on as they are.
type Kubernetes struct {
	LivenessProbe   *corev1.Probe           `json:"livenessProbe"`
	ReadinessProbe  *corev1.Probe           `json:"readinessProbe"`
	StartupProbe    *corev1.Probe           `json:"startupProbe"`
	SecurityContext *corev1.SecurityContext `json:"securityContext"`
}

// FileSet is a volume and where a container mounts it. It has exactly one source.
type FileSet struct {
	document.Node
	Name      string `json:"name"`
	MountPath string `json:"mountPath"`
	// FileMap is how formats 1 and 2 give files: by name, in no order.
	FileMap   map[string]string
	Files     []File                       `json:"files"`
	HostPath  *corev1.HostPathVolumeSource `json:"hostPath"`
	EmptyDir  *EmptyDir                    `json:"emptyDir"`
	ConfigMap *Projection                  `json:"configMap"`
	Secret    *Projection                  `json:"secret"`
}

// File is one file of a file set.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Mode    *int32 `json:"mode"`
}

// EmptyDir is scratch space.
type EmptyDir struct {
	Medium    corev1.StorageMedium `json:"medium"`
	SizeLimit *resource.Quantity   `json:"sizeLimit"`
}

// Projection mounts a ConfigMap or a Secret that the spec declares.
type Projection struct {
	Name        string             `json:"name"`
	DefaultMode *int32             `json:"defaultMode"`
	Files       []corev1.KeyToPath `json:"files"`
}

// ServiceSettings shape the application's Service and workload.
type ServiceSettings struct {
	document.Node
	Annotations    map[string]string `json:"annotations"`
	ScalePolicy    string            `json:"scalePolicy"`
	UpdateStrategy *UpdateStrategy   `json:"updateStrategy"`
}

// UpdateStrategy says how the workload replaces its pods.
type UpdateStrategy struct {
	document.Node
	Type          string `json:"type"`
	RollingUpdate *struct {
		MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
		MaxSurge       *intstr.IntOrString `json:"maxSurge"`
		Partition      *int32              `json:"partition"`
	} `json:"rollingUpdate"`
}

// Secret is a declared Secret.
type Secret struct {
	document.Node
	Name        string            `json:"name"`
	Type        corev1.SecretType `json:"type"`
	Annotations map[string]string `json:"annotations"`
	Data        map[string][]byte `json:"data"`
	StringData  map[string]string `json:"stringData"`
}

// Service is a declared Service, beside the application's own.
type Service struct {
	document.Node
	Name        string             `json:"name"`
	Labels      map[string]string  `json:"labels"`
	Annotations map[string]string  `json:"annotations"`
	Spec        corev1.ServiceSpec `json:"spec"`
}

// Account is a service account with its roles.
type Account struct {
	document.Node
	Name           string `json:"name"`
	AutomountToken *bool  `json:"automountServiceAccountToken"`
	Roles          []Role `json:"roles"`
}

// Role is a set of rights, in the model's namespace or in the whole cluster.
type Role struct {
	Name   string              `json:"name"`
	Global bool                `json:"global"`
	Rules  []rbacv1.PolicyRule `json:"rules"`
}

// PodSettings apply to the pod as a whole.
type PodSettings struct {
	Labels                        map[string]string          `json:"labels"`
	Annotations                   map[string]string          `json:"annotations"`
	RestartPolicy                 corev1.RestartPolicy       `json:"restartPolicy"`
	ActiveDeadlineSeconds         *int64                     `json:"activeDeadlineSeconds"`
	TerminationGracePeriodSeconds *int64                     `json:"terminationGracePeriodSeconds"`
	SecurityContext               *corev1.PodSecurityContext `json:"securityContext"`
	ReadinessGates                []corev1.PodReadinessGate  `json:"readinessGates"`
	DNSPolicy                     corev1.DNSPolicy           `json:"dnsPolicy"`
	HostNetwork                   bool                       `json:"hostNetwork"`
	HostPID                       bool                       `json:"hostPID"`
	Priority                      *int32                     `json:"priority"`
	PriorityClassName             string                     `json:"priorityClassName"`
}

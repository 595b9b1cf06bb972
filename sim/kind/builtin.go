package kind

import (
	"reflect"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	namespaced    = true
	clusterScoped = false
)

var (
	core       = corev1.SchemeGroupVersion
	apps       = appsv1.SchemeGroupVersion
	rbac       = rbacv1.SchemeGroupVersion
	storage    = storagev1.SchemeGroupVersion
	admission  = admissionv1.SchemeGroupVersion
	networking = networkingv1.SchemeGroupVersion
	devices    = resourcev1.SchemeGroupVersion

	builtIn Set
	byType  = map[reflect.Type]*Kind{}
)

// The kinds that have rules or controllers of their own.
var (
	Namespace          = define(core, &corev1.Namespace{}, "namespaces", "ns", clusterScoped)
	Node               = define(core, &corev1.Node{}, "nodes", "no", clusterScoped)
	StorageClass       = define(storage, &storagev1.StorageClass{}, "storageclasses", "sc", clusterScoped)
	Volume             = define(core, &corev1.PersistentVolume{}, "persistentvolumes", "pv", clusterScoped)
	Claim              = define(core, &corev1.PersistentVolumeClaim{}, "persistentvolumeclaims", "pvc", namespaced)
	ConfigMap          = define(core, &corev1.ConfigMap{}, "configmaps", "cm", namespaced)
	Secret             = define(core, &corev1.Secret{}, "secrets", "", namespaced)
	ServiceAccount     = define(core, &corev1.ServiceAccount{}, "serviceaccounts", "sa", namespaced)
	Role               = define(rbac, &rbacv1.Role{}, "roles", "", namespaced)
	RoleBinding        = define(rbac, &rbacv1.RoleBinding{}, "rolebindings", "", namespaced)
	ClusterRole        = define(rbac, &rbacv1.ClusterRole{}, "clusterroles", "", clusterScoped)
	ClusterRoleBinding = define(rbac, &rbacv1.ClusterRoleBinding{}, "clusterrolebindings", "", clusterScoped)
	Service            = define(core, &corev1.Service{}, "services", "svc", namespaced)
	StatefulSet        = define(apps, &appsv1.StatefulSet{}, "statefulsets", "sts", namespaced)
	Deployment         = define(apps, &appsv1.Deployment{}, "deployments", "deploy", namespaced)
	DaemonSet          = define(apps, &appsv1.DaemonSet{}, "daemonsets", "ds", namespaced)
	ReplicaSet         = define(apps, &appsv1.ReplicaSet{}, "replicasets", "rs", namespaced)
	ControllerRevision = define(apps, &appsv1.ControllerRevision{}, "controllerrevisions", "", namespaced)
	Pod                = define(core, &corev1.Pod{}, "pods", "po", namespaced)
	Job                = define(batchv1.SchemeGroupVersion, &batchv1.Job{}, "jobs", "", namespaced)
	CronJob            = define(batchv1.SchemeGroupVersion, &batchv1.CronJob{}, "cronjobs", "cj", namespaced)
	EndpointSlice      = define(discoveryv1.SchemeGroupVersion, &discoveryv1.EndpointSlice{}, "endpointslices", "", namespaced)
	DisruptionBudget   = define(policyv1.SchemeGroupVersion, &policyv1.PodDisruptionBudget{}, "poddisruptionbudgets", "pdb", namespaced)
	Event              = define(core, &corev1.Event{}, "events", "ev", namespaced)
	Lease              = define(coordinationv1.SchemeGroupVersion, &coordinationv1.Lease{}, "leases", "", namespaced)
	Definition         = define(apiextensionsv1.SchemeGroupVersion, &apiextensionsv1.CustomResourceDefinition{}, "customresourcedefinitions", "crd crds", clusterScoped)
	MutatingWebhooks   = define(admission, &admissionv1.MutatingWebhookConfiguration{}, "mutatingwebhookconfigurations", "", clusterScoped)
	ValidatingWebhooks = define(admission, &admissionv1.ValidatingWebhookConfiguration{}, "validatingwebhookconfigurations", "", clusterScoped)
)

// These are stored under the rules that all kinds share, and nothing acts on them.
var _ = Set{
	define(core, &corev1.Endpoints{}, "endpoints", "ep", namespaced), //nolint:staticcheck // Deprecated, and still served.
	define(core, &corev1.LimitRange{}, "limitranges", "limits", namespaced),
	define(core, &corev1.PodTemplate{}, "podtemplates", "", namespaced),
	define(core, &corev1.ReplicationController{}, "replicationcontrollers", "rc", namespaced),
	define(core, &corev1.ResourceQuota{}, "resourcequotas", "quota", namespaced),
	define(autoscalingv2.SchemeGroupVersion, &autoscalingv2.HorizontalPodAutoscaler{}, "horizontalpodautoscalers", "hpa", namespaced),
	define(networking, &networkingv1.Ingress{}, "ingresses", "ing", namespaced),
	define(networking, &networkingv1.IngressClass{}, "ingressclasses", "", clusterScoped),
	define(networking, &networkingv1.NetworkPolicy{}, "networkpolicies", "netpol", namespaced),
	define(networking, &networkingv1.IPAddress{}, "ipaddresses", "ip", clusterScoped),
	define(networking, &networkingv1.ServiceCIDR{}, "servicecidrs", "", clusterScoped),
	define(schedulingv1.SchemeGroupVersion, &schedulingv1.PriorityClass{}, "priorityclasses", "pc", clusterScoped),
	define(nodev1.SchemeGroupVersion, &nodev1.RuntimeClass{}, "runtimeclasses", "", clusterScoped),
	define(storage, &storagev1.CSIDriver{}, "csidrivers", "", clusterScoped),
	define(storage, &storagev1.CSINode{}, "csinodes", "", clusterScoped),
	define(storage, &storagev1.CSIStorageCapacity{}, "csistoragecapacities", "", namespaced),
	define(storage, &storagev1.VolumeAttachment{}, "volumeattachments", "", clusterScoped),
	define(storage, &storagev1.VolumeAttributesClass{}, "volumeattributesclasses", "vac", clusterScoped),
	define(certificatesv1.SchemeGroupVersion, &certificatesv1.CertificateSigningRequest{}, "certificatesigningrequests", "csr", clusterScoped),
	define(admission, &admissionv1.ValidatingAdmissionPolicy{}, "validatingadmissionpolicies", "", clusterScoped),
	define(admission, &admissionv1.ValidatingAdmissionPolicyBinding{}, "validatingadmissionpolicybindings", "", clusterScoped),
	define(flowcontrolv1.SchemeGroupVersion, &flowcontrolv1.FlowSchema{}, "flowschemas", "", clusterScoped),
	define(flowcontrolv1.SchemeGroupVersion, &flowcontrolv1.PriorityLevelConfiguration{}, "prioritylevelconfigurations", "", clusterScoped),
	define(devices, &resourcev1.DeviceClass{}, "deviceclasses", "", clusterScoped),
	define(devices, &resourcev1.ResourceClaim{}, "resourceclaims", "", namespaced),
	define(devices, &resourcev1.ResourceClaimTemplate{}, "resourceclaimtemplates", "", namespaced),
	define(devices, &resourcev1.ResourceSlice{}, "resourceslices", "", clusterScoped),
}

func define(gv schema.GroupVersion, sample Object, resource, short string, inNamespace bool) *Kind {
	goType := reflect.TypeOf(sample)
	k := &Kind{GroupVersionKind: gv.WithKind(goType.Elem().Name()), Resource: resource, Namespaced: inNamespace, ShortNames: strings.Fields(short), goType: goType}
	builtIn = append(builtIn, k)
	byType[goType] = k
	return k
}

package ignored

import (
	"regexp"
	"slices"

	"github.com/squall/squall/sim/kind"
)

// Part is a part of an object that has fields.
type Part string

// The parts that several kinds have. Any other part is a kind's name, and stands for the whole object.
const (
	Pod       Part = "Pod spec"
	Container Part = "Container"
	Claim     Part = "Claim spec"
)

// Field is a field that the cluster stores and ignores, and that a real one acts on.
type Field struct {
	Of Part
	// Path is dotted, and passes through lists. A key that has dots of its own is in brackets.
	Path string
	// Instead says what happens.
	Instead string
	// Harmless holds the values that ask for just that. Empty values always do.
	Harmless []string
	// HarmlessCommand matches the commands that do, with spaces between their words.
	HarmlessCommand *regexp.Regexp
}

const (
	onlySleeps   = "only a hook's sleeping takes time, and no hook fails"
	alwaysMounts = "the volume always mounts"
	noTraffic    = "no traffic flows, and EndpointSlices have no hints"
)

var sleep = regexp.MustCompile(`^(\S*sh -c )?(\S*/)?sleep [\d.]+[smhd]?$`)

// Fields is the one list of them. It feeds the warnings and docs/manifests.md, and a test plays each: whoever
// implements a field has to remove its row.
var Fields = []Field{
	{Of: Pod, Path: "runtimeClassName", Instead: "every node has every handler"},
	{Of: Pod, Path: "os.name", Instead: "every node runs every pod in the same way", Harmless: []string{"linux"}},
	{Of: Pod, Path: "serviceAccountName", Instead: "a pod starts whether or not its account exists", Harmless: []string{"default"}},
	{Of: Pod, Path: "serviceAccount", Instead: "a pod starts whether or not its account exists", Harmless: []string{"default"}},
	{Of: Pod, Path: "imagePullSecrets", Instead: "no registry asks for a password"},
	{Of: Pod, Path: "securityContext.sysctls", Instead: "no kubelet refuses them"},
	{Of: Pod, Path: "resourceClaims", Instead: "the pod starts without its devices"},
	{Of: Pod, Path: "volumes.csi", Instead: alwaysMounts},
	{Of: Pod, Path: "volumes.nfs", Instead: alwaysMounts},
	{Of: Pod, Path: "volumes.iscsi", Instead: alwaysMounts},
	{Of: Pod, Path: "volumes.image", Instead: alwaysMounts},
	{Of: Pod, Path: "volumes.hostPath.type", Instead: alwaysMounts, Harmless: []string{"DirectoryOrCreate", "FileOrCreate"}},
	{Of: Pod, Path: "volumes.emptyDir.sizeLimit", Instead: "no pod is evicted for its use of disk"},

	{Of: Container, Path: "lifecycle.postStart.exec.command", Instead: onlySleeps, HarmlessCommand: sleep},
	{Of: Container, Path: "lifecycle.postStart.httpGet", Instead: onlySleeps},
	{Of: Container, Path: "lifecycle.preStop.exec.command", Instead: onlySleeps, HarmlessCommand: sleep},
	{Of: Container, Path: "lifecycle.preStop.httpGet", Instead: onlySleeps},
	{Of: Container, Path: "imagePullPolicy", Instead: "every node has the image, unless its registry is under .invalid", Harmless: []string{"Always", "IfNotPresent"}},
	{Of: Container, Path: "restartPolicyRules", Instead: "exit codes do not decide on restarts"},

	{Of: "StatefulSet", Path: "spec.updateStrategy.rollingUpdate.maxUnavailable", Instead: "one pod is replaced at a time", Harmless: []string{"1"}},

	{Of: Claim, Path: "dataSource", Instead: "the volume is made at once, with no source"},
	{Of: Claim, Path: "dataSourceRef", Instead: "the volume is made at once, with no source"},
	{Of: Claim, Path: "volumeAttributesClassName", Instead: "the class need not exist"},
	{Of: "PersistentVolume", Path: "spec.persistentVolumeReclaimPolicy", Instead: "Recycle acts as Retain", Harmless: []string{"Retain", "Delete"}},

	{Of: "Service", Path: "spec.trafficDistribution", Instead: noTraffic},
	{Of: "Service", Path: "spec.loadBalancerIP", Instead: "the address is made up"},
	{Of: "Service", Path: "spec.loadBalancerClass", Instead: "every LoadBalancer Service gets an address"},
	{Of: "ClusterRole", Path: "aggregationRule", Instead: "its rules are not filled in"},
}

// actedOn holds the kinds that a controller, a kubelet or the API server acts on, and those that a real cluster
// only stores as well.
var actedOn = kind.Set{
	kind.Namespace, kind.Node, kind.StorageClass, kind.Volume, kind.Claim, kind.ConfigMap, kind.Secret, kind.ServiceAccount,
	kind.Service, kind.StatefulSet, kind.Deployment, kind.DaemonSet, kind.ReplicaSet, kind.ControllerRevision, kind.Pod,
	kind.Job, kind.CronJob, kind.EndpointSlice, kind.DisruptionBudget, kind.Event, kind.Lease, kind.Definition, kind.MutatingWebhooks,
	kind.ValidatingWebhooks, kind.Named("podtemplate"), kind.Named("csidriver"),
	kind.Named("resourcequota"), kind.Named("limitrange"), kind.Named("priorityclass"), kind.Named("runtimeclass"),
}

// rights holds the kinds that share one note, since they seldom come alone.
var rights = kind.Set{kind.Role, kind.RoleBinding, kind.ClusterRole, kind.ClusterRoleBinding}

// OnlyStored returns the built-in kinds that nothing acts on here, though something does in a real cluster.
func OnlyStored() kind.Set {
	return slices.DeleteFunc(kind.All(), func(k *kind.Kind) bool { return slices.Contains(actedOn, k) })
}

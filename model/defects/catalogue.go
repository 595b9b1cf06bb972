package defects

// The defects.
const (
	UnsortedFiles            Name = "unsorted-files"
	RBACRecreate             Name = "rbac-recreate"
	StatelessPodReport       Name = "stateless-pod-report"
	PVCLookupIgnoresID       Name = "pvc-lookup-ignores-id"
	StorageWorkerOutlivesApp Name = "storage-worker-outlives-app"
	AttachmentNotFound       Name = "attachment-not-found"
	UnitCounterSurvives      Name = "unit-counter-survives"
	ForceCleanupByName       Name = "force-cleanup-by-name"
	SilentResourceError      Name = "silent-resource-error"
	StaleInstallingMessage   Name = "stale-installing-message"
	ServiceReset             Name = "service-reset"
	OrphanStatefulSet        Name = "orphan-statefulset"
	EarlyScaleLost           Name = "early-scale-lost"
	DetachDeletesClaim       Name = "detach-deletes-claim"
	NestedMounts             Name = "nested-mounts"
	RefreshKeepsContainers   Name = "refresh-keeps-containers"
	ConstraintsDropped       Name = "constraints-dropped"
	UpgradeNeedsStatefulSet  Name = "upgrade-needs-statefulset"
	UpgradeRerenders         Name = "upgrade-rerenders"
	PodsOutliveRemoval       Name = "pods-outlive-removal"
	EarlyRemovalHangs        Name = "early-removal-hangs"
	StatefulSetNotRecreated  Name = "statefulset-not-recreated"
)

// What is known of each defect's releases is in [history].
var catalogue = withHistory([]Defect{
	{
		Name:      UnsortedFiles,
		Mechanism: "The file map of a v1 or v2 podspec becomes ConfigMap volume items in map order",
		Needs:     "a v1 or v2 podspec with a set of several files",
		Report:    "LP 1895598",
	},
	{
		Name:      RBACRecreate,
		Mechanism: "Each ensure deletes the RoleBinding, polls 10 times, and creates it again",
		Needs:     "a podspec with a service account that is applied a second time",
		Report:    "LP 1895598",
	},
	{
		Name:      StatelessPodReport,
		Mechanism: "StatefulSet pods are reported without the stateful flag",
		Needs:     "a stateful podspec application whose pod is replaced",
		Report:    "LP 1871388",
		Inferred:  true,
	},
	{
		Name:      PVCLookupIgnoresID,
		Mechanism: "A sidecar application looks up claims without its storage id",
		Needs:     "a sidecar application deployed where an earlier one of its name left claims",
		Report:    "LP 1946382",
	},
	{
		Name:      StorageWorkerOutlivesApp,
		Mechanism: "The storage worker waits for an event that never comes",
		Needs:     "the removal of an application with storage",
		Report:    "LP 1946382",
	},
	{
		Name:      AttachmentNotFound,
		Mechanism: "An attachment that went from dying to removed is taken for an error",
		Needs:     "the removal of a unit that has storage attached",
		Report:    "LP 1946382",

		SymptomOnly: true,
	},
	{
		Name:      UnitCounterSurvives,
		Mechanism: "Sidecar unit numbers go on after removal, while ordinals start at 0",
		Needs:     "a sidecar application deployed under a name that had units before",
		Report:    "LP 1946382, juju/juju#21455",
	},
	{
		Name:      ForceCleanupByName,
		Mechanism: "--force queues clean-ups for a minute later, keyed by unit name",
		Needs:     "a forced removal",
		Report:    "LP 1946382",
	},
	{
		Name:      SilentResourceError,
		Mechanism: "A failed image lookup ends the worker and sets no status",
		Needs:     "a sidecar charm with missing-resources in its squall.yaml",
		Report:    "LP 1946382, juju/juju#22552",
	},
	{
		Name:      StaleInstallingMessage,
		Mechanism: "A waiting message that the charm set is shown as \"installing agent\"",
		Needs:     "a charm with followers-wait in its squall.yaml, at a scale above 1",
		Report:    "LP 1946382",
		Inferred:  true,

		SymptomOnly: true,
	},
	{
		Name:      ServiceReset,
		Mechanism: "Each worker start patches the Service with type ClusterIP and the placeholder port",
		Needs:     "a restart of a sidecar application's worker",
		Report:    "LP 2011814",
	},
	{
		Name:      OrphanStatefulSet,
		Mechanism: "A redeploy updates the StatefulSet that a forced removal left, whose claim templates cannot change",
		Needs:     "a sidecar application deployed again straight after a forced removal",
		Report:    "juju/juju#21722",
	},
	{
		Name:      EarlyScaleLost,
		Mechanism: "A scale change that arrives before provisioning ends is not retried",
		Needs:     "a change of scale straight after a sidecar application is deployed",
		Report:    "juju/juju#21735",
	},
	{
		Name:      DetachDeletesClaim,
		Mechanism: "Detaching storage deletes the claim",
		Needs:     "the removal of a unit that has storage attached",
		Report:    "juju/juju#23335",
	},
	{
		Name:      RefreshKeepsContainers,
		Mechanism: "A new pod template is merged into the old one by container name, so no container is ever dropped",
		Needs:     "a refresh of a sidecar application to a charm that lacks one of its containers",
		Report:    "juju/juju#22433",
	},
	{
		Name:      ConstraintsDropped,
		Mechanism: "An application's constraints are stored, but not handed to the provisioner",
		Needs:     "a sidecar application with constraints",
		Report:    "juju/juju#22650",
	},
	{
		Name:      UpgradeNeedsStatefulSet,
		Mechanism: "An upgrade step reads each application's StatefulSet, and is retried for ever if one is missing",
		Needs:     "an upgrade of the controller while a sidecar application has no StatefulSet",
		Report:    "juju/juju#21684",
	},
	{
		Name:      UpgradeRerenders,
		Mechanism: "The pod template is rendered for the controller's version, and not for the model's",
		Needs:     "an upgrade of the controller while a sidecar application is deployed",
		Report:    "LP 1997253",
	},
	{
		Name:      PodsOutliveRemoval,
		Mechanism: "A forced removal drops the application's record, and nothing deletes its objects after that",
		Needs:     "a removal of a sidecar application with --force",
		Report:    "juju/juju#21843",
	},
	{
		Name:      EarlyRemovalHangs,
		Mechanism: "A dying unit waits for its agent to tear it down, though no pod will ever start one",
		Needs:     "the removal of a sidecar application straight after it is deployed",
		Report:    "juju/juju#22599",
		Inferred:  true,
	},
	{
		Name:      StatefulSetNotRecreated,
		Mechanism: "Objects are applied only at a worker's start or on new settings, so a deleted StatefulSet stays deleted",
		Needs:     "the deletion of a sidecar application's StatefulSet",
		Report:    "juju/juju#21684",
	},
	{
		Name:      NestedMounts,
		Mechanism: "The bundled CSI node plugin mounts a host path inside a Bidirectional mount",
		Needs:     "kubectl apply -f builtin:csi-node",
		Report:    "Cinder CSI report, kubernetes/cloud-provider-openstack#772",
		Inferred:  true,
	},
})

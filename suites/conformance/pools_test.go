package conformance

import (
	"cmp"
	"reflect"
	"strings"
)

var unions = map[string]string{
	"VolumeSource": "*", "PersistentVolumeSource": "*", "VolumeProjection": "*", "ProbeHandler": "*", "LifecycleHandler": "*",
	"EnvVarSource": "*", "FlockerVolumeSource": "*",
	"EnvVar":                "Value ValueFrom",
	"EnvFromSource":         "ConfigMapRef SecretRef",
	"DownwardAPIVolumeFile": "FieldRef ResourceFieldRef",
	"PodResourceClaim":      "ResourceClaimName ResourceClaimTemplateName",
	"FCVolumeSource":        "TargetWWNs WWIDs",
	"PodFailurePolicyRule":  "OnExitCodes OnPodConditions",
	"WebhookClientConfig":   "URL Service",
}

// requiredToo are the fields that are required though JSON may leave them out.
var requiredToo = strings.Fields(`Container.Image LocalObjectReference.Name SecretVolumeSource.SecretName ExecAction.Command
	EphemeralVolumeSource.VolumeClaimTemplate PersistentVolumeClaimSpec.AccessModes PersistentVolumeClaimSpec.Resources
	VolumeResourceRequirements.Requests PersistentVolumeClaim.ObjectMeta PersistentVolumeClaim.Spec ResourceFieldSelector.ContainerName
	NodeSelectorRequirement.Values LabelSelectorRequirement.Values PodAffinityTerm.LabelSelector TopologySpreadConstraint.LabelSelector
	Toleration.Key PodDNSConfigOption.Name FCVolumeSource.Lun ScaleIOVolumeSource.VolumeName ScaleIOPersistentVolumeSource.VolumeName
	StorageOSVolumeSource.VolumeName StorageOSPersistentVolumeSource.VolumeName SecretReference.Name SecretReference.Namespace
	ObjectReference.Name ObjectReference.Namespace VolumeNodeAffinity.Required ServicePort.Name SuccessPolicyRule.SucceededCount
	RuleWithOperations.Operations Rule.APIGroups Rule.APIVersions Rule.Resources ValidatingWebhook.SideEffects MutatingWebhook.SideEffects
	PodFailurePolicyOnExitCodesRequirement.Values ScopedResourceSelectorRequirement.Values`)

// pool holds the values of a leaf: those that are valid in most objects, and those that are refused or on the edge.
type pool struct{ good, odd []string }

// poolOf looks a leaf up by its struct and name, then by its type, its name, and its kind.
func poolOf(s step) pool {
	t := inner(s.Type)
	byType, byName := pools[t.Name()], pools["."+s.Name]
	if t.PkgPath() == "" {
		byType = ""
	}
	if t.Kind() != reflect.String {
		byName = pools["."+s.Name+" "+t.Kind().String()]
	}
	text := cmp.Or(pools[s.String()], byType, byName, pools[t.Kind().String()])
	good, odd, _ := strings.Cut(text, " ; ")
	p := pool{strings.Split(good, " | "), strings.Split(cmp.Or(odd, good), " | ")}
	if t.Kind() == reflect.String {
		p.odd = append(p.odd, "No Good!")
	}
	return p
}

const (
	names     = "a | b | c | d | e | f ; a.b | A | a- | a_b | 1a"
	keys      = "app | tier | example.com/key | Key_1 ; a/b/c | /a | -a"
	filePaths = "a | b/c | d.txt | e | . ; /a | ../a | a/../b | ..a | a..b"
	addresses = "192.0.2.1 | 2001:db8::1 | 192.0.2.3 | 192.0.2.4 ; 192.0.2.01 | 127.0.0.1 | 0.0.0.0 | 169.254.0.1 | 192.0.2"
	modes     = "256 | 420 | 511 ; 0 | 512 | 644 | -1"
	ids       = "1000 | 0 | 65534 ; -1 | 2147483648"
	ports     = "80 | 443 | 8080 | 53 | 65535 ; 0 | -1 | 65536 | 80"
	iqns      = "iqn.2001-04.com.example:a | eui.0123456789abcdef ; iqn.a | naa.1 | other"
)

// pools are written "good | good ; odd | odd". A value is JSON, unless its field is a string.
var pools = map[string]string{
	"string": names,
	"uint8":  "97",
	"bool":   "true | true | false",
	"int32":  "1 | 2 | 3 | 5 | 10 ; 0 | -1 | 31 | 101 | 256 | 100001",
	"int64":  "1 | 5 | 30 | 60 ; 0 | -1 | 2147483648",
	"map":    `{"app":"a"} | {"tier":"front"} | {"example.com/key":""} ; {"no good":"a"} | {"a":"no good"} | {"k8s.io/a":"b"} | {"app":"b"}`,

	"Time":        `"2000-01-01T00:00:00Z"`,
	"Quantity":    `"1" | "1Mi" | "1024Ki" ; "1m" | "0" | "-1" | "3" | "0.0001" | "1048576"`,
	"IntOrString": `80 | "http" | 8080 ; 0 | -1 | 65536 | "" | "80" | "a-very-long-port-name" | "a--b" | "HTTP"`,
	"ResourceList": `{"cpu":"1"} | {"cpu":"1000m"} | {"memory":"1Gi"} | {"memory":"1073741824"} | {"cpu":"1","memory":"1024Mi"} | ` +
		`{"ephemeral-storage":"1e3"} | {"cpu":"0.5"} | {"example.com/gpu":"1"} | {"hugepages-2Mi":"4Mi","memory":"1Gi"} ; ` +
		`{"cpu":"0.0001"} | {"cpu":"0"} | {"cpu":"-1"} | {"cpu":"2"} | {"gpu":"1"} | {"storage":"1Gi"} | {"example.com/gpu":"500m"} | ` +
		`{"example.com/gpu":"2"} | {"hugepages-2Mi":"3Mi"} | {"hugepages-1Gi":"1Gi"} | {"hugepages-a":"1"} | {"kubernetes.io/own":"1"} | ` +
		`{"requests.example.com/a":"1"} | {"no good/a":"1"} | {"pods":"1"}`,
	"ObjectMeta": `{"labels":{"tier":"front"}} | {"annotations":{"example.com/Note":"a b"}} | {"labels":{"example.com/key":"a"}} | ` +
		`{"annotations":{"controller.kubernetes.io/pod-deletion-cost":"-5"}} ; {"labels":{"no good":"a"}} | {"labels":{"app":"b"}} | ` +
		`{"annotations":{"no good":"a"}} | {"annotations":{"controller.kubernetes.io/pod-deletion-cost":"+5"}} | ` +
		`{"annotations":{"container.apparmor.security.beta.kubernetes.io/a":"unconfined"}} | ` +
		`{"annotations":{"container.apparmor.security.beta.kubernetes.io/a":"localhost/a"}} | ` +
		`{"annotations":{"container.apparmor.security.beta.kubernetes.io/a":"other"}} | ` +
		`{"annotations":{"container.apparmor.security.beta.kubernetes.io/none":"runtime/default"}} | ` +
		`{"annotations":{"seccomp.security.alpha.kubernetes.io/pod":"docker/default"}} | ` +
		`{"annotations":{"container.seccomp.security.alpha.kubernetes.io/a":"localhost/../a"}} | ` +
		`{"annotations":{"kubernetes.io/config.mirror":"a"}} | {"annotations":{"volume.beta.kubernetes.io/storage-class":"a"}} | ` +
		`{"annotations":{"service.beta.kubernetes.io/load-balancer-source-ranges":"192.0.2.0/24, 198.51.100.0/24"}} | {"generateName":"a"}`,
	"PersistentVolumeClaim.ObjectMeta": `{"name":"x"} | {"name":"y"} | {"name":"a"} ; {"name":"No_Good"} | {"name":"a.b"} | {"labels":{"no good":"a"}}`,

	// Containers.
	".Image": "app:1 | app | app:latest | example.com:5000/app | example.com/a/b:2 | " +
		"app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef ; App | ${IMAGE} |  app:1 | example.com/App:latest",
	"ContainerPort.Name":                      "http | dns | metrics | h2c ; 80 | a-very-long-port-name | a--b",
	"ContainerPort.ContainerPort":             ports,
	"ContainerPort.HostPort":                  ports,
	"GRPCAction.Port":                         ports,
	".HostIP":                                 addresses,
	"Protocol":                                "TCP | UDP | SCTP ; tcp",
	"PullPolicy":                              "Always | IfNotPresent | Never",
	"TerminationMessagePolicy":                "File | FallbackToLogsOnError",
	"ContainerRestartPolicy":                  "Always ; Never | OnFailure",
	"ContainerRestartRuleAction":              "Restart",
	"ContainerRestartRuleOnExitCodesOperator": "In | NotIn",
	"ResourceName":                            "cpu | memory ; storage",
	"ResourceResizeRestartPolicy":             "NotRequired | RestartContainer",
	"EnvVar.Name":                             "A | b.c | 1 x | D ; A=B | é",
	"EnvFromSource.Prefix":                    "A_ | 1 x ; A=",
	"ObjectFieldSelector.APIVersion":          "v1 ; v2",
	"ObjectFieldSelector.FieldPath": "metadata.name | metadata.namespace | metadata.uid | metadata.labels['app'] | " +
		"metadata.annotations['Example.com/A'] ; metadata.labels | metadata.annotations | spec.nodeName | spec.host | status.podIPs | " +
		"status.hostIPs | status.phase | spec.serviceAccountName | metadata.labels['no good'] | metadata.name['a'] | metadata.labels['']",
	"ResourceFieldSelector.Resource": "limits.memory | requests.cpu | requests.ephemeral-storage | limits.hugepages-2Mi ; cpu | limits.gpu",
	"ConfigMapKeySelector.Key":       "a | A.b_c ; a/b | .. | ..a",
	"SecretKeySelector.Key":          "a | A.b_c ; a/b | .",
	"VolumeMount.Name":               "a | a | b ; c | d",
	"VolumeDevice.Name":              "b ; a | c",
	".MountPath":                     "/a | /b | /c | d | /e ; /a | /dev/a | /a/../b",
	".DevicePath":                    "/dev/a | /dev/b ; /a | /a/../b",
	".SubPath":                       filePaths,
	".SubPathExpr":                   filePaths,
	"MountPropagationMode":           "None | HostToContainer ; Bidirectional",
	"RecursiveReadOnlyMode":          "Disabled | IfPossible | Enabled",
	"Probe.SuccessThreshold":         "1 ; 0 | 2 | -1",
	"URIScheme":                      "HTTP | HTTPS ; http",
	"HTTPHeader.Name":                "Accept | X-Own ; a_b",
	"HTTPProtocol":                   "HTTP1 | HTTP2",
	"GRPCProbeMode":                  "Plaintext | TLS",
	"Signal":                         "SIGTERM | SIGUSR1",

	// Security.
	".RunAsUser int64": ids, ".RunAsGroup int64": ids, ".FSGroup int64": ids, ".SupplementalGroups int64": ids,
	"Capability":               "NET_ADMIN | ALL | CAP_SYS_ADMIN",
	"ProcMountType":            "Default ; Unmasked",
	"SeccompProfileType":       "RuntimeDefault | Unconfined | Localhost",
	"AppArmorProfileType":      "RuntimeDefault | Unconfined | Localhost",
	".LocalhostProfile":        "a | b/c ; /a | ../a |  a",
	".RunAsUserName":           `user | DOMAIN\user | example.com\user ; a\b\c | a@b | ... | DOMAIN\`,
	"Sysctl.Name":              "net.core.somaxconn | kernel.shmmax | kernel/sem | vm.a ; a..b | A",
	"PodFSGroupChangePolicy":   "Always | OnRootMismatch",
	"SupplementalGroupsPolicy": "Merge | Strict",
	"PodSELinuxChangePolicy":   "Recursive ; MountOption",
	"OSName":                   "linux | linux | windows",

	// The rest of a pod.
	"RestartPolicy":                 "Always | Never | OnFailure",
	"DNSPolicy":                     "ClusterFirst | Default | ClusterFirstWithHostNet | None",
	".Nameservers":                  addresses,
	"HostAlias.IP":                  addresses,
	".Searches":                     "a.example | b.example. | _c.example | . ; a..b | A",
	"PodConditionType":              "example.com/gate | DisruptionTarget",
	"PreemptionPolicy":              "PreemptLowerPriority | Never",
	"PodSpec.Priority":              "0 | 7 ; 1",
	"PodSpec.PriorityClassName":     "a | system-node-critical ; none",
	"PodSpec.RuntimeClassName":      "a | b ; none",
	"PodSpec.Overhead":              `{"cpu":"1"} ; {"cpu":"-1"} | {"gpu":"1"} | {"memory":"1Gi"}`,
	"PodSchedulingGate.Name":        keys,
	"Toleration.Key":                "app | example.com/key | node.kubernetes.io/not-ready ; a/b/c",
	"TolerationOperator":            "Equal | Exists ; Lt",
	"TaintEffect":                   "NoSchedule | PreferNoSchedule | NoExecute | NoExecute",
	"NodeSelectorRequirement.Key":   "metadata.name | metadata.name | app ; a/b/c",
	"NodeSelectorOperator":          "In | In | NotIn | Gt ; Exists | DoesNotExist | Lt",
	"LabelSelectorRequirement.Key":  keys,
	"LabelSelectorOperator":         "In | NotIn ; Exists | DoesNotExist | Gt",
	".TopologyKey":                  keys,
	".MatchLabelKeys":               keys,
	".MismatchLabelKeys":            "tier | app | other ; a/b/c",
	"UnsatisfiableConstraintAction": "DoNotSchedule | ScheduleAnyway",
	"NodeInclusionPolicy":           "Honor | Ignore",
	"ServiceAccountTokenProjection.ExpirationSeconds": "600 | 7200 ; 0 | 599 | 4294967297",

	// Volumes and claims.
	".Mode int32": modes, ".DefaultMode int32": modes,
	".Path":                               filePaths,
	".Directory":                          filePaths,
	"HostPathVolumeSource.Path":           "/a | / | a ; /a/../b",
	"LocalVolumeSource.Path":              "/a | a ; /a/../b",
	"NFSVolumeSource.Path":                "/a ; a",
	"HostPathType":                        "Directory | FileOrCreate | Socket | DirectoryOrCreate | File | CharDevice | BlockDevice",
	"StorageMedium":                       "Memory | HugePages",
	".Driver":                             "disk.example.com | Disk.Example.com ; a/b | " + strings.Repeat("a", 64),
	".IQN":                                iqns,
	".InitiatorName":                      iqns,
	".TargetPortal":                       "192.0.2.1:3260 ; " + strings.Repeat("a", 64),
	".Registry":                           "a:1 | a:1,b:2 ; a | a:1,b",
	".Tenant":                             "a ; " + strings.Repeat("a", 65),
	".DatasetName":                        "a ; a/b",
	".DataDiskURI":                        "https://example.com/a ; /subscriptions/a",
	"AzureDataDiskCachingMode":            "None | ReadOnly | ReadWrite",
	"AzureDataDiskKind":                   "Shared | Dedicated | Managed",
	"UID":                                 "u",
	"PersistentVolumeAccessMode":          "ReadWriteOnce | ReadOnlyMany | ReadWriteMany ; ReadWriteOncePod",
	"PersistentVolumeMode":                "Filesystem | Block",
	"PersistentVolumeReclaimPolicy":       "Retain | Delete | Recycle",
	"VolumeResourceRequirements.Requests": sizes,
	"PersistentVolumeSpec.Capacity":       sizes,
	".Kind":                               "PersistentVolumeClaim | PersistentVolumeClaim | VolumeSnapshot ; Other",
	".APIGroup":                           "snapshot.storage.k8s.io | example.com ; A",

	// Workloads.
	"RollingUpdateDeployment.MaxUnavailable": portions, "RollingUpdateDeployment.MaxSurge": portions,
	"RollingUpdateDaemonSet.MaxUnavailable": portions, "RollingUpdateDaemonSet.MaxSurge": portions,
	"RollingUpdateStatefulSetStrategy.MaxUnavailable": portions,
	"DeploymentStrategyType":                          "RollingUpdate | Recreate",
	"DaemonSetUpdateStrategyType":                     "RollingUpdate | OnDelete",
	"StatefulSetUpdateStrategyType":                   "RollingUpdate | OnDelete",
	"PodManagementPolicyType":                         "OrderedReady | Parallel",
	"PersistentVolumeClaimRetentionPolicyType":        "Retain | Delete",
	"CompletionMode":                                  "Indexed | Indexed | NonIndexed",
	"PodReplacementPolicy":                            "Failed | TerminatingOrFailed",
	"PodFailurePolicyAction":                          "FailJob | Ignore | Count | FailIndex",
	"PodFailurePolicyOnExitCodesOperator":             "In | NotIn",
	"ConditionStatus":                                 "True | False | Unknown",
	".SucceededIndexes":                               "0 | 0-2 | 0,2-3 ; 2,1 | 1-1 | 99 | 0-1-2 | 0,",
	".ManagedBy":                                      "example.com/queue ; queue | example.com/" + strings.Repeat("a", 60),
	".Schedule":                                       "0 * * * * | @daily | */5 1-3 * JAN mon | @every 1h ; * * * * | 60 * * * * | TZ=UTC 0 0 * * * | TZ=",
	".TimeZone":                                       "UTC | Europe/Paris ; Local | Mars/Base | europe/paris | ../UTC",
	"ConcurrencyPolicy":                               "Allow | Forbid | Replace",

	// Services.
	"ServiceType":                   "ClusterIP | NodePort | LoadBalancer | LoadBalancer | ExternalName",
	"ServicePort.Port":              ports,
	"ServicePort.NodePort":          "30001 | 30002 | 30003 ; 80 | -1 | 32768",
	".HealthCheckNodePort int32":    "30004 | 30005 ; 80 | 30001",
	".AppProtocol":                  keys,
	".LoadBalancerClass":            keys,
	".ClusterIP":                    clusterIPs,
	".ClusterIPs":                   clusterIPs,
	".ExternalIPs":                  addresses,
	".LoadBalancerSourceRanges":     "192.0.2.0/24 |  198.51.100.0/24 | 2001:db8::/32 ; 192.0.2.1 | 192.0.2.1/24",
	".ExternalName":                 "a.example | b.example. ; . | A",
	".TrafficDistribution":          "PreferClose | PreferSameZone | PreferSameNode",
	"ClientIPConfig.TimeoutSeconds": "60 | 86400 ; 0 | 86401",
	"ServiceAffinity":               "ClientIP | None",
	"ServiceExternalTrafficPolicy":  "Local | Local | Cluster",
	"ServiceInternalTrafficPolicy":  "Local | Cluster",
	"IPFamily":                      "IPv4 | IPv4 | IPv6",
	"IPFamilyPolicy":                "SingleStack | PreferDualStack | RequireDualStack",

	// Nodes, quotas, priorities and webhooks.
	"Taint.Key": keys,
	".PodCIDR":  cidrs,
	".PodCIDRs": cidrs,
	"LimitType": "Container | Container | Pod | PersistentVolumeClaim | example.com/own ; Own",
	"ResourceQuotaSpec.Hard": `{"pods":"5"} | {"pods":"5"} | {"requests.cpu":"1"} | {"count/jobs.batch":"1"} | {"requests.storage":"1Gi"} ; ` +
		`{"pods":"0.5"} | {"cpu":"-1"} | {"gpu":"1"} | {"storage":"1"} | {"limits.memory":"0.0001"} | {"requests.hugepages-2Mi":"2Mi"} | ` +
		`{"requests.example.com/gpu":"0.5"} | {"count/pods":"0.5"} | {"services":"1"} | {"ephemeral-storage":"1"}`,
	"ResourceQuotaScope": "Terminating | NotTerminating | BestEffort | NotBestEffort | PriorityClass | PriorityClass | " +
		"CrossNamespacePodAffinity | VolumeAttributesClass",
	"ScopeSelectorOperator":    "In | NotIn | Exists | DoesNotExist",
	"PriorityClass.Value":      "1 | -5 | 1000000000 ; 1000000001",
	"ValidatingWebhook.Name":   webhookNames,
	"MutatingWebhook.Name":     webhookNames,
	"ServiceReference.Path":    "/ | /a | /a/b.c/ ; a | /a//b | /A | /a_b",
	"ServiceReference.Port":    ports,
	".URL":                     "https://a.invalid/a ; http://a.invalid | https://u@a.invalid | https://a.invalid?q | https:///a",
	"OperationType":            "CREATE | UPDATE | DELETE | CONNECT ; *",
	".APIGroups":               "example.com | apps ; *",
	".APIVersions":             "v1 | v2 ; *",
	"Rule.Resources":           "widgets | gadgets/status | things/* | */scale ; * | */* | things/status | widgets/scale",
	"ScopeType":                "* | Cluster | Namespaced",
	"FailurePolicyType":        "Ignore | Fail",
	"MatchPolicyType":          "Exact | Equivalent",
	"SideEffectClass":          "None | NoneOnDryRun ; Some | Unknown",
	"ReinvocationPolicyType":   "Never | IfNeeded",
	".AdmissionReviewVersions": "v1 | v1beta1 | v2 ; 1",
	"MatchCondition.Name":      keys,
	".Expression":              "true | object.metadata.name == 'a' | request.dryRun ; 1 | nothing.a | 'a' ==",
}

const (
	sizes = `{"storage":"1Gi"} | {"storage":"1073741824"} | {"storage":"2Gi"} | {"storage":"1.5G"} ; ` +
		`{"storage":"0"} | {"storage":"-1"} | {"storage":"0.0001"} | {"cpu":"1"}`
	portions     = `1 | "50%" | 0 ; -1 | "0%" | "101%" | "half" | "1" | "-1%" | "+1%"`
	clusterIPs   = "None | 10.152.0.10 | 10.152.0.11 ; 2001:db8::1 | 10.152.0"
	cidrs        = "192.0.2.0/24 | 2001:db8::/64 | 198.51.100.0/24 ; 192.0.2.1"
	webhookNames = "a.example.com | b.example.com | c.example.com ; example.com | A.example.com"
)

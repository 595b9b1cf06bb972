package conformance

import (
	"slices"

	"github.com/squall/squall/sim/kind"
)

// shape is a valid object of a kind, and merge patches that change it, some for the worse.
type shape struct {
	kind    *kind.Kind
	valid   string
	changes []string
	// statuses are patches of the status.
	statuses []string
}

const (
	podSpec     = `{"containers":[{"name":"main","image":"app:1"}]}`
	workload    = `"selector":{"matchLabels":{"app":"a"}},"template":{"metadata":{"labels":{"app":"a"}},"spec":` + podSpec + `}`
	claim       = `{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}`
	jobTemplate = `"template":{"metadata":{"labels":{"app":"a"}},"spec":{"restartPolicy":"Never","containers":[{"name":"main","image":"app:1"}]}}`
	rules       = `{"rules":[{"verbs":["get"],"apiGroups":[""],"resources":["pods"]}]}`
)

var metadataChanges = []string{
	`{}`, `{"metadata":{"labels":{"tier":"front"}}}`, `{"metadata":{"labels":{"tier":null}}}`, `{"metadata":{"labels":{"no good":"x"}}}`,
	`{"metadata":{"annotations":{"example.com/note":"x"}}}`, `{"metadata":{"finalizers":["example.com/hold"]}}`, `{"metadata":{"finalizers":null}}`,
	`{"metadata":{"finalizers":["no good"]}}`, `{"metadata":{"generation":7}}`,
	`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"o","uid":"u"}]}}`,
	`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"o","uid":""}]}}`,
}

var podSpecChanges = []string{
	`{"containers":[{"name":"main","image":"app:2"}]}`, `{"containers":[{"name":"main","image":"app"}]}`,
	`{"containers":[{"name":"main","image":"app:1"},{"name":"second","image":"reg:5000/app@sha256:` + "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef" + `"}]}`,
	`{"containers":null}`, `{"containers":[{"name":"Main","image":"app:1"}]}`, `{"containers":[{"name":"main","image":""}]}`,
	`{"initContainers":[{"name":"init","image":"init:latest"}]}`, `{"initContainers":[{"name":"main","image":"init:1"}]}`,
	`{"containers":[{"name":"main","image":"app:1","ports":[{"containerPort":80,"name":"http"}]}]}`,
	`{"containers":[{"name":"main","image":"app:1","ports":[{"containerPort":70000}]}]}`,
	`{"containers":[{"name":"main","image":"app:1","env":[{"name":"A","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}]}]}`,
	`{"containers":[{"name":"main","image":"app:1","env":[{"name":"A=B"}]}]}`,
	`{"containers":[{"name":"main","image":"app:1","readinessProbe":{"httpGet":{"port":80}}}]}`,
	`{"containers":[{"name":"main","image":"app:1","readinessProbe":{"periodSeconds":3}}]}`,
	`{"containers":[{"name":"main","image":"app:1","resources":{"limits":{"cpu":"1","memory":"1Gi"}}}]}`,
	`{"containers":[{"name":"main","image":"app:1","resources":{"requests":{"cpu":"100m"}}}]}`,
	`{"containers":[{"name":"main","image":"app:1","resources":{"requests":{"cpu":"2"},"limits":{"cpu":"1"}}}]}`,
	`{"containers":[{"name":"main","image":"app:1","volumeMounts":[{"name":"v","mountPath":"/v"}]}],"volumes":[{"name":"v"}]}`,
	`{"containers":[{"name":"main","image":"app:1","volumeMounts":[{"name":"v","mountPath":"/v","mountPropagation":"Bidirectional"}]}],"volumes":[{"name":"v","hostPath":{"path":"/"}}]}`,
	`{"volumes":[{"name":"c","configMap":{"name":"c"}},{"name":"s","secret":{"secretName":"s"}}]}`, `{"volumes":[{"name":"v"},{"name":"v"}]}`,
	`{"restartPolicy":"Never"}`, `{"dnsPolicy":"Odd"}`, `{"serviceAccountName":"sa"}`, `{"terminationGracePeriodSeconds":5}`,
	`{"nodeName":"node-1"}`, `{"nodeSelector":{"disk":"ssd"}}`,
}

func within(prefix, suffix string, patches []string) (wrapped []string) {
	for _, patch := range patches {
		wrapped = append(wrapped, prefix+patch+suffix)
	}
	return wrapped
}

func inSpec(patches ...string) []string { return within(`{"spec":`, `}`, patches) }

func workloadChanges(own ...string) []string {
	return slices.Concat(within(`{"spec":{"template":{"spec":`, `}}}`, podSpecChanges), inSpec(own...), inSpec(own...), inSpec(
		`{"selector":{"matchLabels":{"app":"b"}},"template":{"metadata":{"labels":{"app":"b"}}}}`, `{"template":{"metadata":{"labels":{"app":"b"}}}}`,
		`{"selector":null}`, `{"template":{"metadata":{"annotations":{"a":"b"}}}}`, `{"minReadySeconds":5}`, `{"minReadySeconds":-1}`))
}

var (
	replicaChanges = []string{`{"replicas":3}`, `{"replicas":0}`, `{"replicas":-1}`, `{"replicas":null}`}
	replicaCounts  = []string{`{"replicas":2,"readyReplicas":1}`, `{"observedGeneration":1}`}
	ruleChanges    = []string{`{"rules":[{"verbs":["get"],"nonResourceURLs":["/healthz"],"resources":["pods"]}]}`,
		`{"rules":null}`, `{"rules":[{"verbs":["get"],"nonResourceURLs":["/healthz"]}]}`, `{"rules":[{"apiGroups":[""],"resources":["pods"]}]}`, `{"rules":[{"verbs":["get"]}]}`}
	jobChanges = inSpec(`{"parallelism":2}`, `{"parallelism":-1}`, `{"completions":3}`, `{"completions":null}`, `{"backoffLimit":0}`, `{"backoffLimit":-1}`,
		`{"completionMode":"Indexed"}`, `{"completionMode":"Indexed","completions":2,"parallelism":2}`, `{"completions":4,"parallelism":4}`, `{"completionMode":"Odd"}`,
		`{"suspend":true}`, `{"suspend":true}`, `{"suspend":false}`, `{"activeDeadlineSeconds":60}`, `{"activeDeadlineSeconds":-1}`, `{"ttlSecondsAfterFinished":0}`,
		`{"manualSelector":true}`, `{"manualSelector":false}`, `{"manualSelector":true,"selector":{"matchLabels":{"app":"a"}}}`, `{"selector":{"matchLabels":{"app":"a"}}}`, `{"selector":null}`,
		`{"template":{"metadata":{"labels":null}}}`, `{"template":{"metadata":{"labels":{"job-name":"other"}}}}`, `{"template":{"metadata":{"annotations":{"a":"b"}}}}`,
		`{"template":{"spec":{"restartPolicy":"OnFailure"}}}`, `{"template":{"spec":{"restartPolicy":null}}}`,
		`{"podReplacementPolicy":"Failed"}`, `{"backoffLimitPerIndex":1}`, `{"managedBy":"example.com/queue"}`)
	typedSecrets = within(`{"type":"kubernetes.io/`, `}`, []string{
		`basic-auth"`, `basic-auth","stringData":{"password":""}`, `ssh-auth","stringData":{"ssh-privatekey":"a"}`, `ssh-auth","stringData":{"ssh-privatekey":""}`,
		`dockercfg"`, `dockercfg","stringData":{".dockercfg":"{}"}`, `dockerconfigjson","stringData":{".dockerconfigjson":"[]"}`,
		`dockerconfigjson","stringData":{".dockerconfigjson":"{\"auths\":{}}"}`, `tls","stringData":{"tls.crt":""}`, `tls","stringData":{"tls.crt":"","tls.key":""}`,
		`service-account-token"`, `service-account-token","metadata":{"annotations":{"kubernetes.io/service-account.name":"a"}}`,
	})
	bindingChanges = []string{
		`{"roleRef":{"apiGroup":"rbac"}}`, `{"roleRef":{"name":"a/b"}}`, `{"subjects":[{"kind":"User","name":"u","apiGroup":"v1"}]}`,
		`{"subjects":[{"kind":"ServiceAccount","name":"No_Good","namespace":"a"}]}`,
		`{"subjects":[{"kind":"ServiceAccount","name":"sa","namespace":"a","apiGroup":"rbac.authorization.k8s.io"}]}`,
		`{"roleRef":{"name":"other"}}`, `{"roleRef":{"kind":"Role"}}`, `{"subjects":[{"kind":"User","name":"u"}]}`, `{"subjects":[{"kind":"Thing","name":"u"}]}`,
		`{"subjects":[{"kind":"ServiceAccount","name":"sa","namespace":"default"}]}`, `{"subjects":[{"kind":"ServiceAccount","name":"sa"}]}`,
	}
)

var shapes = append([]shape{
	{kind: kind.Namespace, valid: `{}`},
	{kind: kind.Node, valid: `{}`, changes: inSpec(`{"unschedulable":true}`), statuses: []string{`{"conditions":[{"type":"Ready","status":"True"}]}`, `{"capacity":{"pods":"10"}}`}},
	{kind: kind.ConfigMap, valid: `{"data":{"k":"v"}}`, changes: []string{`{"data":{"k":"w"}}`, `{"data":null}`, `{"data":{"no good":"v"}}`, `{"immutable":true}`, `{"immutable":false}`, `{"binaryData":{"k":"dg=="}}`}},
	{kind: kind.Secret, valid: `{"data":{"k":"dg=="}}`, changes: []string{`{"stringData":{"k":"w"}}`, `{"immutable":true}`, `{"type":"kubernetes.io/dockerconfigjson"}`, `{"type":"example.com/own"}`, `{"type":"kubernetes.io/tls"}`}},
	{kind: kind.Secret, valid: `{}`, changes: typedSecrets},
	{kind: kind.ServiceAccount, valid: `{}`, changes: []string{`{"automountServiceAccountToken":false}`}},
	{kind: kind.Role, valid: rules, changes: ruleChanges},
	{kind: kind.ClusterRole, valid: rules, changes: ruleChanges},
	{kind: kind.RoleBinding, valid: `{"roleRef":{"kind":"ClusterRole","name":"r"}}`, changes: bindingChanges},
	{kind: kind.ClusterRoleBinding, valid: `{"roleRef":{"kind":"ClusterRole","name":"r"}}`, changes: bindingChanges},
	{kind: kind.StorageClass, valid: `{"provisioner":"example.com/disk"}`, changes: []string{`{"provisioner":"example.com/other"}`, `{"provisioner":""}`, `{"reclaimPolicy":"Retain"}`, `{"parameters":{"a":"b"}}`, `{"volumeBindingMode":"Odd"}`, `{"reclaimPolicy":"Recycle"}`, `{"provisioner":"no good"}`,
		`{"allowedTopologies":[{"matchLabelExpressions":[{"key":"zone"}]}]}`, `{"allowVolumeExpansion":true}`}},
	{kind: kind.ControllerRevision, valid: `{"data":{"a":1},"revision":1}`, changes: []string{`{"revision":2}`, `{"revision":-1}`, `{"data":{"a":2}}`}},
	{
		kind: kind.Service, valid: `{"spec":{"ports":[{"name":"http","port":80}]}}`,
		changes: inSpec(`{"type":"LoadBalancer"}`, `{"type":"NodePort"}`, `{"type":"ClusterIP"}`, `{"type":"ExternalName","externalName":"a.example"}`, `{"type":"ExternalName"}`, `{"type":"Odd"}`,
			`{"clusterIP":"None"}`, `{"clusterIP":""}`, `{"ports":null}`, `{"ports":[{"name":"https","port":443,"targetPort":"web"}]}`, `{"ports":[{"port":1},{"port":2}]}`,
			`{"ports":[{"name":"a","port":0}]}`, `{"selector":{"app":"a"}}`, `{"sessionAffinity":"ClientIP"}`, `{"sessionAffinity":"None"}`),
		statuses: []string{`{"loadBalancer":{"ingress":[{"ip":"198.18.0.1"}]}}`},
	},
	{
		kind: kind.Claim, valid: `{"spec":` + claim + `}`,
		changes: inSpec(`{"volumeName":"v"}`, `{"volumeName":"w"}`, `{"storageClassName":"fast"}`, `{"accessModes":null}`, `{"accessModes":["ReadWriteMany"]}`, `{"resources":{"requests":{"storage":"0"}}}`, `{"resources":{"requests":{"storage":"500Mi"}}}`,
			`{"resources":{"requests":{"storage":"2Gi"}}}`),
		statuses: []string{`{"phase":"Bound"}`, `{"phase":"Bound","capacity":{"storage":"1Gi"}}`},
	},
	{
		kind: kind.Volume, valid: `{"spec":{"accessModes":["ReadWriteOnce"],"capacity":{"storage":"1Gi"},"hostPath":{"path":"/v"}}}`,
		changes:  inSpec(`{"claimRef":{"namespace":"default","name":"a"}}`, `{"persistentVolumeReclaimPolicy":"Delete"}`, `{"hostPath":{"path":"/w"}}`, `{"hostPath":null}`, `{"capacity":null}`),
		statuses: []string{`{"phase":"Bound"}`, `{"phase":"Released"}`},
	},
	{
		kind: kind.Pod, valid: `{"spec":` + podSpec + `}`, changes: inSpec(append(podSpecChanges, `{"nodeName":"node-1"}`, `{"nodeName":"node-1"}`)...),
		statuses: []string{`{"phase":"Running"}`, `{"phase":"Succeeded"}`, `{"conditions":[{"type":"Ready","status":"True"}]}`},
	},
	{kind: kind.ReplicaSet, valid: `{"spec":{` + workload + `}}`, changes: workloadChanges(replicaChanges...), statuses: replicaCounts},
	{
		kind: kind.Deployment, valid: `{"spec":{` + workload + `}}`, statuses: replicaCounts,
		changes: workloadChanges(append(replicaChanges, `{"strategy":{"type":"Recreate"}}`, `{"strategy":{"type":"Recreate","rollingUpdate":null}}`,
			`{"strategy":{"rollingUpdate":{"maxSurge":0,"maxUnavailable":0}}}`, `{"strategy":{"rollingUpdate":{"maxUnavailable":"150%"}}}`, `{"paused":true}`, `{"revisionHistoryLimit":-1}`)...),
	},
	{
		kind: kind.StatefulSet, valid: `{"spec":{` + workload + `}}`, statuses: replicaCounts,
		changes: workloadChanges(append(replicaChanges, `{"serviceName":"s"}`, `{"podManagementPolicy":"Parallel"}`, `{"updateStrategy":{"type":"OnDelete"}}`,
			`{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}`, `{"updateStrategy":{"rollingUpdate":{"partition":2}}}`, `{"ordinals":{"start":3}}`,
			`{"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":`+claim+`}]}`, `{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Delete"}}`)...),
	},
	{
		kind: kind.DaemonSet, valid: `{"spec":{` + workload + `}}`, statuses: []string{`{"numberReady":1}`},
		changes: workloadChanges(`{"updateStrategy":{"type":"OnDelete"}}`, `{"updateStrategy":{"rollingUpdate":{"maxSurge":1}}}`, `{"updateStrategy":{"rollingUpdate":{"maxSurge":1,"maxUnavailable":0}}}`),
	},
	{
		kind: kind.Job, valid: `{"spec":{` + jobTemplate + `}}`, statuses: []string{`{"active":2,"ready":1}`, `{"active":-1}`, `{"startTime":"2000-01-01T00:00:00Z"}`},
		changes: slices.Concat(within(`{"spec":{"template":{"spec":`, `}}}`, podSpecChanges), jobChanges, jobChanges),
	},
	{
		kind: kind.DisruptionBudget, valid: `{"spec":{"selector":{"matchLabels":{"app":"a"}}}}`,
		changes: inSpec(`{"minAvailable":1}`, `{"minAvailable":-1}`, `{"minAvailable":"50%","maxUnavailable":null}`, `{"minAvailable":"half"}`, `{"maxUnavailable":200}`, `{"maxUnavailable":"150%"}`,
			`{"selector":null}`, `{"selector":{"matchExpressions":[{"key":"a","operator":"Odd"}]}}`, `{"unhealthyPodEvictionPolicy":"AlwaysAllow"}`, `{"unhealthyPodEvictionPolicy":"Odd"}`),
		statuses: []string{`{"disruptionsAllowed":1,"expectedPods":2}`, `{"currentHealthy":-1}`, `{"conditions":[{"type":"DisruptionAllowed","status":"True"}]}`},
	},
	{
		kind: kind.EndpointSlice, valid: `{"addressType":"IPv4"}`,
		changes: slices.Concat(
			[]string{`{"addressType":"IPv6"}`, `{"addressType":"FQDN"}`, `{"addressType":""}`},
			within(`{"endpoints":[`, `]}`, []string{
				`{"addresses":["10.0.0.1"]}`, `{"addresses":["10.0.0.2"],"hostname":"a","nodeName":"node-1","conditions":{"ready":true}}`, `{"addresses":["fd00::1"]}`,
				`{"addresses":["a.example"]}`, `{"addresses":["127.0.0.1"]}`, `{}`, `{"addresses":["10.0.0.1"],"hostname":"No_Good"}`,
			}),
			within(`{"ports":[`, `]}`, []string{`{"port":80}`, `{"port":1},{"port":2}`, `{"name":"dns","protocol":"UDP"}`, `{"name":"No_Good"}`, `{"protocol":"Odd"}`})),
	},
	{
		kind: kind.Lease, valid: `{}`,
		changes: inSpec(`{"holderIdentity":"a","leaseDurationSeconds":15}`, `{"leaseDurationSeconds":0}`, `{"leaseTransitions":1}`, `{"leaseTransitions":-1}`,
			`{"renewTime":"2000-01-01T00:00:00.000001Z"}`, `{"strategy":"OldestEmulationVersion"}`),
	},
	{
		kind: kind.Event, valid: `{"involvedObject":{"kind":"Pod","namespace":"default","name":"a"},"reason":"Started"}`,
		changes: []string{
			`{"count":2,"message":"again"}`, `{"type":"Odd"}`, `{"reason":""}`, `{"involvedObject":{"namespace":"a"}}`, `{"involvedObject":{"namespace":""}}`,
			`{"eventTime":"2000-01-01T00:00:00.000000Z"}`, `{"eventTime":"2000-01-01T00:00:00.000000Z","reportingComponent":"c","reportingInstance":"i","action":"Start"}`,
		},
	},
}, genericShapes...)

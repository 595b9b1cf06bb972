package conformance

import (
	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/squall/squall/sim/kind"
)

const (
	defaultedPod = `"spec":{"dnsPolicy":"ClusterFirst","restartPolicy":"Always","schedulerName":"default-scheduler","securityContext":{},"terminationGracePeriodSeconds":30,` +
		`"containers":[{"name":"main","image":"app:1","imagePullPolicy":"IfNotPresent","terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}]}`
	defaultedMatch = `"matchPolicy":"Equivalent","namespaceSelector":{},"objectSelector":{}`
	deviceRequest  = `"devices":{"requests":[{"name":"a","exactly":{"deviceClassName":"a","allocationMode":"ExactCount","count":1}}]}`
)

// webhooks have no rules, so the real server never calls them.
func webhooks(timeout, own string) string {
	return `{"webhooks":[{"name":"a.example.com","clientConfig":{"service":{"namespace":"default","name":"a","port":443}},"sideEffects":"None",` +
		`"admissionReviewVersions":["v1"],"failurePolicy":"Ignore",` + defaultedMatch + `,"timeoutSeconds":` + timeout + own + `}]}`
}

func generic(resource, valid string, changes ...string) shape {
	return shape{kind: kind.Named(resource), valid: valid, changes: changes}
}

// genericShapes are valid and fully defaulted, before and after each change, since only their metadata has rules.
var genericShapes = []shape{
	generic("endpoints", `{}`, `{"subsets":[{"addresses":[{"ip":"10.0.0.1"}],"ports":[{"port":80,"protocol":"TCP"}]}]}`),
	generic("podtemplates", `{"template":{`+defaultedPod+`}}`, `{"template":{"metadata":{"labels":{"app":"a"}}}}`),
	generic("replicationcontrollers", `{"metadata":{"labels":{"app":"a"}},"spec":{"replicas":1,"selector":{"app":"a"},"template":{"metadata":{"labels":{"app":"a"}},`+defaultedPod+`}}}`, `{"spec":{"replicas":2}}`),
	generic("resourcequotas", `{}`, `{"spec":{"hard":{"count/widgets.example.com":"5"}}}`),
	generic("cronjobs", string(must(jsonpatch.MergePatch(
		[]byte(`{"spec":{"schedule":"0 0 * * *","concurrencyPolicy":"Allow","suspend":false,"successfulJobsHistoryLimit":3,"failedJobsHistoryLimit":1,"jobTemplate":{"spec":{"template":{`+defaultedPod+`}}}}}`),
		[]byte(`{"spec":{"jobTemplate":{"spec":{"template":{"spec":{"restartPolicy":"Never"}}}}}}`)))), `{"spec":{"suspend":true}}`),
	generic("horizontalpodautoscalers", `{"spec":{"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"a"},"minReplicas":1,"maxReplicas":2,`+
		`"metrics":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]}}`, `{"spec":{"maxReplicas":3}}`),
	generic("ingresses", `{"spec":{"defaultBackend":{"service":{"name":"a","port":{"number":80}}}}}`, `{"spec":{"ingressClassName":"a"}}`),
	generic("ingressclasses", `{"spec":{"controller":"example.com/ingress"}}`, `{"spec":{"parameters":{"kind":"ConfigMap","name":"a","scope":"Cluster"}}}`),
	generic("networkpolicies", `{"spec":{"policyTypes":["Ingress"]}}`, `{"spec":{"policyTypes":["Egress"]}}`),
	generic("servicecidrs", `{"spec":{"cidrs":["10.200.0.0/24"]}}`),
	generic("priorityclasses", `{"value":1,"preemptionPolicy":"PreemptLowerPriority"}`, `{"description":"a"}`),
	generic("runtimeclasses", `{"handler":"a"}`, `{"scheduling":{"nodeSelector":{"disk":"ssd"}}}`),
	generic("csidrivers", `{"spec":{"attachRequired":true,"podInfoOnMount":false,"storageCapacity":false,"fsGroupPolicy":"ReadWriteOnceWithFSType",`+
		`"volumeLifecycleModes":["Persistent"],"requiresRepublish":false,"seLinuxMount":false}}`, `{"spec":{"requiresRepublish":true}}`),
	generic("csinodes", `{}`, `{"spec":{"drivers":[{"name":"disk.example.com","nodeID":"a"}]}}`),
	generic("csistoragecapacities", `{"storageClassName":"a"}`, `{"capacity":"1Gi"}`),
	generic("volumeattachments", `{"spec":{"attacher":"disk.example.com","nodeName":"node-1","source":{"persistentVolumeName":"a"}}}`),
	generic("volumeattributesclasses", `{"driverName":"disk.example.com","parameters":{"a":"b"}}`),
	generic("mutatingwebhookconfigurations", `{}`, webhooks("5", `,"reinvocationPolicy":"Never"`), webhooks("10", `,"reinvocationPolicy":"Never"`)),
	generic("validatingwebhookconfigurations", `{}`, webhooks("5", ""), webhooks("10", "")),
	generic("validatingadmissionpolicies", `{"spec":{"failurePolicy":"Ignore","validations":[{"expression":"true"}],"matchConstraints":{`+defaultedMatch+
		`,"resourceRules":[{"apiGroups":["example.com"],"apiVersions":["v1"],"resources":["widgets"],"operations":["CREATE"],"scope":"*"}]}}}`, `{"spec":{"failurePolicy":"Fail"}}`),
	generic("validatingadmissionpolicybindings", `{"spec":{"policyName":"a","validationActions":["Audit"]}}`, `{"spec":{"policyName":"b"}}`),
	generic("prioritylevelconfigurations", `{"spec":{"type":"Limited","limited":{"nominalConcurrencyShares":1,"lendablePercent":0,"limitResponse":{"type":"Reject"}}}}`, `{"spec":{"limited":{"lendablePercent":10}}}`),
	generic("deviceclasses", `{}`, `{"spec":{"selectors":[{"cel":{"expression":"true"}}]}}`),
	generic("resourceclaims", `{"spec":{`+deviceRequest+`}}`),
	generic("resourceclaimtemplates", `{"spec":{"spec":{`+deviceRequest+`}}}`),
	generic("resourceslices", `{"spec":{"driver":"gpu.example.com","allNodes":true,"pool":{"name":"a","resourceSliceCount":1}}}`, `{"spec":{"pool":{"generation":2}}}`),
}

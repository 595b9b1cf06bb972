package conformance

import (
	"github.com/squall/squall/sim/kind"
)

const (
	deviceRequest = `"devices":{"requests":[{"name":"a","exactly":{"deviceClassName":"a","allocationMode":"ExactCount","count":1}}]}`
)

// webhooks have no rules, so the real server never calls them.
func webhooks(timeout string) string {
	return `{"webhooks":[{"name":"a.example.com","clientConfig":{"service":{"namespace":"default","name":"a"}},"sideEffects":"None",` +
		`"admissionReviewVersions":["v1"],"timeoutSeconds":` + timeout + `}]}`
}

func generic(resource, valid string, changes ...string) shape {
	return shape{kind: kind.Named(resource), valid: valid, changes: changes}
}

// genericShapes are valid before and after each change, since most of these kinds have rules only for their metadata.
var genericShapes = []shape{
	generic("endpoints", `{}`, `{"subsets":[{"addresses":[{"ip":"10.0.0.1"}],"ports":[{"port":80,"protocol":"TCP"}]}]}`),
	generic("podtemplates", `{"template":{"spec":`+podSpec+`}}`, `{"template":{"metadata":{"labels":{"app":"a"}}}}`),
	generic("replicationcontrollers", `{"spec":{"template":{"metadata":{"labels":{"app":"a"}},"spec":`+podSpec+`}}}`, `{"spec":{"replicas":2}}`),
	generic("resourcequotas", `{}`, `{"spec":{"hard":{"count/widgets.example.com":"5"}}}`),
	generic("cronjobs", `{"spec":{"schedule":"0 0 * * *","jobTemplate":{"spec":{`+jobTemplate+`}}}}`, `{"spec":{"suspend":true}}`),
	generic("horizontalpodautoscalers", `{"spec":{"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"a"},"maxReplicas":2}}`,
		`{"spec":{"maxReplicas":3}}`, `{"spec":{"behavior":{"scaleDown":{"stabilizationWindowSeconds":60}}}}`),
	generic("ingresses", `{"spec":{"defaultBackend":{"service":{"name":"a","port":{"number":80}}}}}`, `{"spec":{"ingressClassName":"a"}}`),
	generic("ingressclasses", `{"spec":{"controller":"example.com/ingress"}}`, `{"spec":{"parameters":{"kind":"ConfigMap","name":"a"}}}`),
	generic("networkpolicies", `{}`, `{"spec":{"egress":[{"ports":[{"port":53}]}]}}`, `{"spec":{"policyTypes":["Egress"]}}`),
	generic("servicecidrs", `{"spec":{"cidrs":["10.200.0.0/24"]}}`),
	generic("priorityclasses", `{"value":1}`, `{"description":"a"}`, `{"globalDefault":true}`, `{"globalDefault":true}`),
	generic("runtimeclasses", `{"handler":"a"}`, `{"scheduling":{"nodeSelector":{"disk":"ssd"}}}`),
	generic("csidrivers", `{}`, `{"spec":{"requiresRepublish":true}}`),
	generic("csinodes", `{}`, `{"spec":{"drivers":[{"name":"disk.example.com","nodeID":"a"}]}}`),
	generic("csistoragecapacities", `{"storageClassName":"a"}`, `{"capacity":"1Gi"}`),
	generic("volumeattachments", `{"spec":{"attacher":"disk.example.com","nodeName":"node-1","source":{"persistentVolumeName":"a"}}}`),
	generic("volumeattributesclasses", `{"driverName":"disk.example.com","parameters":{"a":"b"}}`),
	generic("mutatingwebhookconfigurations", `{}`, webhooks("5"), webhooks("10")),
	generic("validatingwebhookconfigurations", `{}`, webhooks("5"), webhooks("10")),
	generic("validatingadmissionpolicies", `{"spec":{"failurePolicy":"Ignore","validations":[{"expression":"true"}],"matchConstraints":{`+
		`"resourceRules":[{"apiGroups":["example.com"],"apiVersions":["v1"],"resources":["widgets"],"operations":["CREATE"]}]}}}`, `{"spec":{"failurePolicy":"Fail"}}`),
	generic("validatingadmissionpolicybindings", `{"spec":{"policyName":"a","validationActions":["Audit"]}}`, `{"spec":{"policyName":"b"}}`),
	generic("prioritylevelconfigurations", `{"spec":{"type":"Limited","limited":{"nominalConcurrencyShares":1,"lendablePercent":0,"limitResponse":{"type":"Reject"}}}}`, `{"spec":{"limited":{"lendablePercent":10}}}`),
	generic("deviceclasses", `{}`, `{"spec":{"selectors":[{"cel":{"expression":"true"}}]}}`),
	generic("resourceclaims", `{"spec":{`+deviceRequest+`}}`),
	generic("resourceclaimtemplates", `{"spec":{"spec":{`+deviceRequest+`}}}`),
	generic("resourceslices", `{"spec":{"driver":"gpu.example.com","allNodes":true,"pool":{"name":"a","resourceSliceCount":1}}}`, `{"spec":{"pool":{"generation":2}}}`),
}

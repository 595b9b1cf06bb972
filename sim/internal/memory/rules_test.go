package memory_test

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

// These tests hold a sample of each sort of rule. suites/conformance compares them all with the real server.

type sample struct{ resource, body string }

func (s sample) object(t *testing.T) kind.Object {
	t.Helper()
	o := kind.Named(s.resource).New()
	simtest.Check(t, yaml.UnmarshalStrict([]byte("{"+s.body+"}"), o))
	o.SetName("a")
	o.SetNamespace(simtest.Meta("a").Namespace)
	return o
}

func podOf(container, spec string) sample {
	return sample{"pod", "spec: {containers: [{name: c, image: 'i:1', " + container + "}], " + spec + "}"}
}

func serviceOf(spec string) sample {
	return sample{"service", "spec: {ports: [{port: 80}], " + spec + "}"}
}

func setOf(claim string) sample {
	return sample{"statefulset", `spec: {selector: {matchLabels: {a: b}}, volumeClaimTemplates: [{metadata: {name: d}, spec: {` + claim + `}}],
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i, resources: {limits: {memory: 1Gi}}}]}}}`}
}

const (
	oneGi   = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	jobPods = "template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}"
)

func TestEachSortOfMistakeIsRefusedByItsField(t *testing.T) {
	for field, s := range map[string]sample{
		"env[0].valueFrom":           podOf("env: [{name: A, value: x, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]", ""),
		"readinessProbe":             podOf("readinessProbe: {httpGet: {port: 80}, tcpSocket: {port: 80}}", ""),
		"successThreshold":           podOf("livenessProbe: {tcpSocket: {port: 80}, successThreshold: 2}", ""),
		"resources.limits":           podOf("resources: {requests: {example.com/gpu: 1}}", ""),
		"securityContext.privileged": podOf("securityContext: {privileged: true, allowPrivilegeEscalation: false}", ""),
		"volumes[0]":                 podOf("", "volumes: [{name: v, emptyDir: {}, configMap: {name: x}}]"),
		"nfs.path":                   podOf("", "volumes: [{name: v, nfs: {server: s, path: relative}}]"),
		"tolerations[0].operator":    podOf("", "tolerations: [{key: a, operator: Odd}]"),
		"nodeSelectorTerms":          podOf("", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}"),
		"externalTrafficPolicy":      serviceOf("externalTrafficPolicy: Local"),
		"loadBalancerSourceRanges":   serviceOf("loadBalancerSourceRanges: [192.0.2.0/24]"),
		"ipFamilies":                 serviceOf("ipFamilies: [IPv6]"),
		"[0].spec.accessModes":       setOf(""),
		"data[username]":             {"secret", "type: kubernetes.io/basic-auth"},
		"nodeAffinity":               {"pv", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /d}}"},
		"schedule":                   {"cronjob", "spec: {schedule: never, jobTemplate: {spec: {" + jobPods + "}}}"},
		"podFailurePolicy.rules[0]":  {"job", "spec: {podFailurePolicy: {rules: [{action: Ignore}]}, " + jobPods + "}"},
		"hard[gpu]":                  {"quota", "spec: {hard: {gpu: 1}}"},
		"min[cpu]":                   {"limitrange", "spec: {limits: [{type: Pod, min: {cpu: 2}, max: {cpu: 1}}]}"},
		"taints[0].effect":           {"node", "spec: {taints: [{key: a}]}"},
		"sideEffects":                {"validatingwebhookconfiguration", "webhooks: [{name: a.example.com}]"},
	} {
		simtest.Refused(t, field, start(t).Try(creation(s.object(t))), invalidAt(field))
	}
}

func TestWhatIsFilledInAndDropped(t *testing.T) {
	for want, s := range map[string]sample{
		`"hostPort":90,`:               podOf("ports: [{containerPort: 90}]", "hostNetwork: true"),
		`"requests":{"cpu":"1m"}`:      podOf("resources: {limits: {cpu: '0.0001'}}", ""),
		`"expirationSeconds":3600`:     podOf("", "volumes: [{name: v, projected: {sources: [{serviceAccountToken: {path: t}}]}}]"),
		`"spec":{"containers"`:         podOf("", "volumes: [{name: v, image: {reference: i}}]"),
		`"emptyDir":{}`:                podOf("", "volumes: [{name: v, emptyDir: {mode: 256}}]"),
		`"healthCheckNodePort":3`:      serviceOf("type: LoadBalancer, externalTrafficPolicy: Local"),
		`"dataSourceRef":{"apiGroup"`:  {"pvc", "spec: {" + oneGi + ", dataSource: {kind: PersistentVolumeClaim, name: b}}"},
		`"defaultRequest":{"cpu":"1"}`: {"limitrange", "spec: {limits: [{type: Container, max: {cpu: 1}}]}"},
		`"policyTypes":["Ingress"]`:    {"networkpolicy", ""},
	} {
		stored, err := json.Marshal(simtest.Create(start(t), s.object(t)))
		simtest.Check(t, err)
		if !strings.Contains(string(stored), want) {
			t.Errorf("no %s in %s", want, stored)
		}
	}
}

func TestAQuantityInOtherUnitsIsNoChange(t *testing.T) {
	w := start(t)
	set := simtest.Create(w, setOf(oneGi).object(t))
	replace := func(path, value string) string {
		return `[{"op":"replace","path":"/spec/` + path + `","value":"` + value + `"}]`
	}
	const size, limit = "volumeClaimTemplates/0/spec/resources/requests/storage", "template/spec/containers/0/resources/limits/memory"
	for _, path := range []string{size, limit} {
		simtest.Equal(t, path, w.Must(patch(set, types.JSONPatchType, replace(path, "1073741824"))).Object.GetGeneration(), 1)
	}
	simtest.Refused(t, "another size", w.Try(patch(set, types.JSONPatchType, replace(size, "1G"))), apierrors.IsInvalid)
}

func TestAnOlderServerStoresAnInvalidClaimTemplate(t *testing.T) {
	w, server := simtest.WithServer(t, 1)
	server.ActAs133()
	simtest.Equal(t, "stored", w.Has(simtest.Create(w, setOf("").object(t))), true)
}

func TestAPodGetsWhatItsRuntimeClassAdds(t *testing.T) {
	w := start(t)
	pod := podOf("", "runtimeClassName: a")
	simtest.Refused(t, "no class", w.Try(creation(pod.object(t))), apierrors.IsForbidden)
	simtest.Create(w, sample{"runtimeclass", "handler: h, overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {a: b}}"}.object(t))
	spec := simtest.Create(w, pod.object(t)).(*corev1.Pod).Spec
	simtest.Equal(t, "overhead", spec.Overhead.Cpu().String(), "1")
	simtest.Equal(t, "node selector", spec.NodeSelector["a"], "b")
}

func TestAnIdleUpdateAfterAnApplyWritesNothing(t *testing.T) {
	w := start(t)
	apply := patch(simtest.Service("a", ""), types.ApplyPatchType,
		`{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{name: a, port: 53}, {name: b, port: 443}]}}`)
	apply.Manager = "first"
	applied := w.Must(apply).Object
	simtest.Equal(t, "version", w.Must(update(applied, func(kind.Object) {})).Object.GetResourceVersion(), applied.GetResourceVersion())
}

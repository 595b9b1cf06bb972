package manifests

import (
	"strings"
	"testing"
)

const (
	apart    = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}},"
	port80   = "ports: [{containerPort: 80, hostPort: 80}],"
	roll     = "; settle; kubectl rollout restart deploy/web"
	drainOne = "kubectl drain node-1"
)

var (
	webService = object("Service", "web", "spec: {selector: {app: web}, ports: [{port: 443}]}")
	podWebhook = `---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: gate}, webhooks: [{
  name: gate.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: web, namespace: squall}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}
`
)

func cronJob(schedule, pod, container string) string {
	return "---\n{apiVersion: batch/v1, kind: CronJob, metadata: {name: web}, spec: {schedule: '" + schedule +
		"', jobTemplate: {spec: {template: {spec: {" + pod + " restartPolicy: Never, containers: [{" + container + " name: c, image: i}]}}}}}}\n"
}

func renamed(manifest, name string) string { return strings.ReplaceAll(manifest, "web", name) }

func TestAFindingGivesKubernetesOwnReason(t *testing.T) {
	for name, c := range map[string]struct{ manifest, steps, invariant, want string }{
		"anti-affinity": {
			replicated("Deployment", "2", apart), apply + roll, "units-converge",
			"0/2 nodes are available: 2 node(s) didn't match pod anti-affinity rules; no old pod may go first",
		},
		"a host port": {workloadOf("Deployment", "replicas: 2,", "", port80), apply + roll, "units-converge", "didn't have free ports"},
		"a host port of one node": {
			workloadOf("Deployment", "replicas: 2,", "nodeSelector: {kubernetes.io/hostname: node-1},", port80), apply,
			"units-converge", "1 node(s) didn't have free ports",
		},
		"two DaemonSets on one port": {
			workloadOf("DaemonSet", "", "", port80) + renamed(workloadOf("DaemonSet", "", "", port80), "agent"), apply,
			"units-converge", "uses the same host port",
		},
		"a volume on another node": {claim("") + usesClaim, onFirstNode + "kubectl cordon node-1" + roll, "units-converge", "Multi-Attach error"},
		"a volume for one pod": {
			strings.Replace(claim(""), "ReadWriteOnce", "ReadWriteOncePod", 1) + usesClaim, apply + roll, "units-converge", "ReadWriteOncePod",
		},
		"an image": {deployment("", ""), apply + "; kubectl set image deploy/web c=a.invalid/b", "units-converge", "a.invalid/b"},
		"a quota": {
			object("ResourceQuota", "q", "spec: {hard: {pods: 1}}") + deployment("", ""), apply + roll, "units-converge", "exceeded quota: q",
		},
		"a webhook for its own pod": {
			deployment("", "") + webService + podWebhook, onFirstNode + drainOne, "units-converge", `no endpoints available for service "web"`,
		},
		"a CronJob's pod": {cronJob("* * * * *", "nodeSelector: {a: b},", ""), apply, "units-converge", "cronjob/web has a Job that is stuck: pod/"},
		"a CronJob's key": {
			settings + cronJob("0 0 1 6 *", "", "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: size}}}],"), apply,
			"units-converge", "cronjob/web will not be able to run: couldn't find key size",
		},
		"a webhook in the namespace that it guards": {
			deployment("", "") + webService + strings.NewReplacer("CREATE", "DELETE", "[pods]", "[pods, configmaps]").Replace(podWebhook),
			apply + "; settle; kubectl delete ns/squall", "units-converge", "guards the namespace that it was served from",
		},
		"a request with no unit": {deployment("", "resources: {requests: {cpu: 5000}},"), apply, "units-converge", "2 Insufficient cpu; no machine"},
		"pods that a kubelet rejects": {
			workloadOf("Deployment", "replicas: 2,", "nodeName: node-1,", port80), apply, "units-converge", "has failed with NodePorts",
		},
		"a budget": {
			deployment("", "") + budget("minAvailable: 1"), onFirstNode + drainOne, "drains-finish",
			"The disruption budget web needs 1 healthy pods and has 1 currently",
		},
		"two budgets": {
			deployment("", "") + budget("minAvailable: 0") + strings.Replace(budget("minAvailable: 0"), "name: web", "name: more", 1),
			onFirstNode + drainOne, "drains-finish", "more than one PodDisruptionBudget",
		},
	} {
		t.Run(name, func(t *testing.T) {
			found := playSteps(t, c.steps, c.manifest).Violations
			if len(found) != 1 || found[0].Invariant != c.invariant || !strings.Contains(found[0].Message, c.want) {
				t.Errorf("got %+v, want %q", found, c.want)
			}
		})
	}
}

func TestAWorkloadIsNotBlamedForTheClusterOrAStep(t *testing.T) {
	const autoscaler = `---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
 spec: {minReplicas: 2, maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}
`
	beside := strings.Replace(apart, "podAntiAffinity", "podAffinity", 1)
	guarded := deployment("", "") + webService + podWebhook + renamed(deployment("", ""), "other")
	for name, c := range map[string]struct{ manifest, steps, invariant, reason string }{
		"too few nodes": {replicated("StatefulSet", "3", apart), apply, "units-converge", "too few nodes"},
		"small nodes":   {deployment("", "resources: {requests: {cpu: 100}},"), apply, "units-converge", "no room"},
		"a rollout on small nodes": {
			workloadOf("Deployment", "replicas: 2,", "", "resources: {requests: {cpu: 60}},"), apply + roll, "units-converge", "no room",
		},
		"a taint":           {deployment("", ""), "kubectl taint node --all a:NoSchedule; " + apply, "units-converge", "a step cordoned, tainted"},
		"a scheduling gate": {deployment("schedulingGates: [{name: a.io/b}],", ""), apply, "units-converge", "scheduling gate a.io/b"},
		"a readiness gate":  {deployment("readinessGates: [{conditionType: a.io/b}],", ""), apply, "units-converge", "readiness gate a.io/b"},
		"another scheduler": {deployment("schedulerName: mine,", ""), apply, "units-converge", "its scheduler, mine, does not run"},
		"a companion of another file": {
			strings.Replace(deployment(beside, ""), "labelSelector: {matchLabels: {app: web}}", "labelSelector: {matchLabels: {app: db}}", 1),
			apply, "units-converge", "must run beside",
		},
		"a deleted webhook server": {
			guarded, apply + "; settle; kubectl delete deploy/web; settle; kubectl rollout restart deploy/other", "units-converge", "a webhook's pods",
		},
		"a CronJob of the summer": {cronJob("0 0 1 6 *", "", ""), apply, "units-converge", "has not come due"},
		"a CronJob's start":       {cronJob("30 * * * *", "", ""), apply + "; settle; wait 1h", "no-churn", "a schedule or a deadline came due"},
		"a deleted LimitRange": {
			object("ResourceQuota", "q", "spec: {hard: {requests.cpu: 9}}") + deployment("", "") +
				object("LimitRange", "l", "spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}"),
			apply + "; settle; kubectl delete limitrange/l" + roll, "units-converge", "deleted the limitrange",
		},
		"a budget after a scale-down": {
			replicated("Deployment", "2", "") + budget("minAvailable: 1"), onFirstNode + "kubectl scale deploy/web --replicas=1; settle; " + drainOne,
			"drains-finish", "scaled down",
		},
		"a budget with no open node": {
			replicated("Deployment", "2", "") + budget("minAvailable: 1"), onFirstNode + "kubectl cordon node-2; " + drainOne,
			"drains-finish", "a step cordoned",
		},
		"an autoscaler":     {deployment("", "") + budget("minAvailable: 1") + autoscaler, onFirstNode + drainOne, "drains-finish", "autoscaler"},
		"a drain's timeout": {deployment("", "") + budget("minAvailable: 1"), onFirstNode + drainOne + " --timeout=1m", "drains-finish", "timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			result := playSteps(t, c.steps, c.manifest)
			counted := false
			for reason := range result.Checked[c.invariant].Reasons {
				counted = counted || strings.Contains(reason, c.reason)
			}
			if len(result.Violations) > 0 || !counted {
				t.Errorf("violations %+v, and %s counts %+v", result.Violations, c.invariant, result.Checked[c.invariant])
			}
		})
	}
}

func TestARestartOrAScaleAndBackIsStillComparedWithAFreshStart(t *testing.T) {
	const back = "; kubectl scale deploy/web --replicas=0; settle; kubectl scale deploy/web --replicas=1"
	result := playSteps(t, apply+roll+back, deployment("", ""))
	if count := result.Checked["as-asked"]; len(result.Violations) > 0 || count.Judged == 0 {
		t.Error(result.Violations, count)
	}
	result = playSteps(t, apply+"; kubectl scale deploy/web --replicas=2", deployment("", ""))
	if count := result.Checked["as-asked"]; len(result.Violations) > 0 || count.Skipped == 0 {
		t.Error(result.Violations, count)
	}
}

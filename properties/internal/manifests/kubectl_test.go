package manifests

import (
	"strings"
	"testing"
)

func budget(spec string) string {
	return "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {" + spec + ", selector: {matchLabels: {app: web}}}}\n"
}

func replicated(kind, replicas, pod string) string {
	return workloadOf(kind, "replicas: "+replicas+",", pod, "")
}

// onFirstNode applies a.yaml while only node-1 is open.
const onFirstNode = "kubectl cordon node-2; " + apply + "; settle; kubectl uncordon node-2; "

func TestKubectlCommands(t *testing.T) {
	const image = " .spec.template.spec.containers[0].image="
	const refused = "; expect refused; "
	slow := deployment("", "readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 100},")
	undo := func(name string) string {
		return apply + "; settle; kubectl rollout undo " + name + refused +
			"kubectl set image " + name + " c=two; kubectl rollout status " + name + "; kubectl set image " + name + " *=three; settle;" +
			"kubectl rollout undo " + name + "; expect " + name + image + "two; settle;" +
			"kubectl rollout undo " + name + " --to-revision=1; expect " + name + image + "i;" +
			"kubectl rollout undo " + name + " --to-revision 9" + refused + "kubectl set image " + name + " other=x" + refused
	}
	for name, c := range map[string]struct{ manifest, steps string }{
		"undo a Deployment":  {deployment("", ""), undo("deploy/web")},
		"undo a StatefulSet": {replicated("StatefulSet", "2", ""), undo("sts/web")},
		"undo a DaemonSet":   {workloadOf("DaemonSet", "", "", ""), undo("ds/web")},
		"scale": {deployment("", ""), apply + "; kubectl scale deploy web --replicas 3; kubectl rollout status deploy/web;" +
			"expect deploy/web .status.readyReplicas=3; kubectl scale --current-replicas=2 --replicas=1 deploy/web" + refused +
			"kubectl scale --current-replicas=3 --replicas=2 -f a.yaml; expect deploy/web .spec.replicas=2;" +
			"kubectl scale deploy --all --replicas=0; expect deploy/web .spec.replicas=0; kubectl scale deploy/none --replicas=1" + refused},
		"restart": {slow, apply + "; settle; kubectl rollout restart deploy; kubectl rollout restart deploy/web" + refused +
			"kubectl rollout status deploy/web --watch=false; kubectl rollout status deploy/web --timeout=1m" + refused +
			"expect deploy/web .status.replicas=2; kubectl rollout status deploy/web; expect deploy/web .status.replicas=1"},
		"pause": {deployment("", ""), apply + "; kubectl rollout pause deploy/web; kubectl rollout restart deploy/web" + refused +
			"kubectl rollout resume deploy/web; kubectl rollout resume deploy/web" + refused},
		"label and annotate": {settings, apply + "; kubectl label cm settings a=1 b=2; kubectl label cm/settings a=3" + refused +
			"kubectl label cm -l b=2 a=3 b- --overwrite; expect cm/settings '.metadata.labels={\"a\":\"3\"}';" +
			"kubectl annotate cm settings 'note=x = y-'; expect cm/settings '.metadata.annotations.note=x = y-';" +
			"kubectl label cm settings 'a=no spaces' --overwrite" + refused + "kubectl label cm -l b=2 c=1" + refused},
		"taint": {deployment("", ""), "kubectl taint nodes --all team=a:NoSchedule; kubectl taint node node-1 team=b:NoSchedule" + refused +
			apply + "; settle; expect deploy/web .status.readyReplicas=; kubectl taint node node-1 team=b:NoSchedule --overwrite;" +
			"expect node/node-1 .spec.taints[*].value=b; kubectl taint node/node-1 team-; kubectl taint node node-1 team:NoSchedule-" + refused +
			"settle; expect deploy/web .status.readyReplicas=1"},
		"wait": {slow, apply + "; kubectl wait --for=create pod -l app=web; kubectl wait --for=condition=Available deploy/web" + refused +
			"kubectl wait --for=condition=available=false deploy/web --timeout=0; kubectl wait pod --all --for=condition=Ready --timeout=2m;" +
			"kubectl wait deploy/web --for=jsonpath='{.status.readyReplicas}'=1; kubectl wait deploy/web --for='jsonpath={.status.replicas}=2'" + refused +
			"kubectl wait deploy/web --for=jsonpath={.status.conditions}; kubectl wait deploy/web --for=jsonpath={.status.none}" + refused +
			"kubectl wait --for=condition=Ready pod/none" + refused + "kubectl wait --for=delete deploy/web" + refused +
			"kubectl delete -f a.yaml; kubectl wait --for=delete pod -l app=web; kubectl wait --for=condition=Ready pod --all --timeout=0" + refused},
		"drain": {replicated("StatefulSet", "2", "") + budget("maxUnavailable: 1"), onFirstNode + "expect always sts/web .spec.replicas=2;" +
			"kubectl drain node-1; expect node/node-1 .spec.unschedulable=true; expect pod/web-0 .spec.nodeName=node-2; settle;" +
			"expect pod/web-1 .spec.nodeName=node-2; kubectl uncordon node-1; expect node/node-1 .spec.unschedulable="},
		"drain's flags": {
			workloadOf("DaemonSet", "", "", "") + object("Pod", "bare", "spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: c, image: i}]}"),
			onFirstNode + "kubectl drain node-1 --force --delete-emptydir-data" + refused + "kubectl drain node-1 --force --ignore-daemonsets" + refused +
				"kubectl drain node-1 --ignore-daemonsets --delete-local-data" + refused + "expect pod/bare .status.phase=Running;" +
				"kubectl drain node-1 --ignore-daemonsets --pod-selector app=web; expect pod/bare .status.phase=Running;" +
				"kubectl drain node-1 --force --ignore-daemonsets --delete-emptydir-data; kubectl wait --for=delete pod/bare --timeout=0;" +
				"expect ds/web .status.numberReady=2"},
		"drain past a budget": {deployment("", "") + budget("minAvailable: 1"), onFirstNode + "kubectl drain node-1 --timeout=1m" + refused +
			"kubectl drain node-1 --disable-eviction"},
		"apply puts right only what has changed": {
			deployment("", "") + webService + settings + strings.NewReplacer("[pods]", "[configmaps]", "CREATE", "UPDATE").Replace(podWebhook),
			apply + "; settle; kubectl patch cm/settings -p '{data: {colour: blue}}'; " + apply + "; expect cm/settings .data.colour=red;" +
				"kubectl label cm/settings a=b; kubectl scale deploy/web --replicas=0; settle; " + apply + "; kubectl label cm/settings c=d" + refused},
		"delete by label": {replicated("Deployment", "2", ""), apply + "; settle; kubectl delete pod -l app=none; kubectl delete pod --all -n default;" +
			"expect deploy/web .status.readyReplicas=2; kubectl delete pod -l app=web --force; wait 200ms; expect deploy/web .status.readyReplicas="},
		"patch a status": {deployment("", "resources: {limits: {a.io/gpu: 1}},"), apply + "; settle; expect deploy/web .status.readyReplicas=;" +
			"kubectl patch node/node-2 --subresource=status -p '{status: {capacity: {a.io/gpu: 1}, allocatable: {a.io/gpu: 1}}}'; settle;" +
			"expect deploy/web .status.readyReplicas=1"},
		"a namespace": {strings.Replace(settings, "{name: settings}", "{name: settings, namespace: default}", 1), apply +
			"; kubectl -n default label cm settings a=b; expect -n default cm/settings .metadata.labels.a=b;" +
			"expect always cm/settings .data.colour=red --namespace=default"},
	} {
		t.Run(name, func(t *testing.T) {
			result := playSteps(t, strings.TrimSuffix(c.steps, "; "), c.manifest)
			if len(result.Violations) > 0 {
				t.Fatalf("%+v", result.Violations)
			}
			var saved []string
			for _, step := range result.Steps {
				saved = append(saved, strings.ReplaceAll(step.String(), "manifests/1.yaml", "a.yaml"))
			}
			if again := playSteps(t, strings.Join(saved, "; "), c.manifest); again.Digest != result.Digest {
				t.Errorf("these steps do not replay:\n%s", strings.Join(saved, "\n"))
			}
		})
	}
}

package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAManifestIsASubjectWithNoJuju(t *testing.T) {
	inFolder(t, "leaky.yaml", strings.Replace(storeManifest, "mountPath: /dev", "mountPath: /host/dev", 1))
	checked := squall(t, "check", "leaky.yaml", "--seed", "1", "--runs", "10", "--faults", "crash-loop,watch-drop", "--out", "out", "--format", "json")
	mustContain(t, checked.exits(t, exitViolated).stderr, "the fault watch-drop is left out for plain manifests")
	summary := checked.summary(t)
	dir := summary.Violations[0].Dir
	if summary.Subject != "manifests" || strings.Contains(read(t, filepath.Join(dir, "trace.jsonl")), `"role":"subject"`) {
		t.Errorf("the subject is %q, or Juju is in the trace", summary.Subject)
	}
	mustContain(t, read(t, filepath.Join(dir, "scenario.yaml")), "subject: manifests")
	mustContain(t, squall(t, "merge", "out").exits(t, exitViolated).stdout, "Subject:      manifests")

	again := squall(t, "run", dir).exits(t, exitViolated)
	mustContain(t, again.stdout, "Subject:      manifests", "mounts-bounded")
	if again.stderr != "" {
		t.Errorf("it did not replay cleanly: %s", again.stderr)
	}
}

func TestAScenarioNamesItsSubject(t *testing.T) {
	inFolder(t, "typo.yaml", "version: 1\nsubject: manifest\nsteps: [settle]",
		"juju.yaml", "version: 1\nsubject: manifests\nsteps: [juju deploy webapp]",
		"fault.yaml", "version: 1\nsubject: manifests\nsteps: [fault rewind 5s]")
	mustContain(t, squall(t, "run", "typo.yaml").exits(t, exitUsage).stderr, `typo.yaml:2: unknown subject "manifest"; did you mean "manifests"?`)
	mustContain(t, squall(t, "run", "juju.yaml").exits(t, exitUsage).stderr, `juju.yaml:3: unknown step "juju"`)
	mustContain(t, squall(t, "run", "fault.yaml").exits(t, exitBroken).stderr, "fault rewind 5s was refused", "this subject has none")
}

func TestWhatIsAssumedIsSavedWithAFinding(t *testing.T) {
	leaky := strings.NewReplacer("mountPath: /dev", "mountPath: /host/dev",
		"      volumes: [", "      nodeSelector: {disk: ssd}\n      volumes: [{name: conf, secret: {secretName: elsewhere}}, ").Replace(storeManifest)
	inFolder(t, "leaky.yaml", leaky)
	checked := squall(t, "check", "leaky.yaml", "--seed", "1", "--runs", "20", "--out", "out", "--format", "json").exits(t, exitViolated)
	mustContain(t, checked.stderr, "assumed that the Secrets it uses exist: elsewhere", "the nodes it uses exist: assumed-1 (with disk=ssd)")
	found := checked.summary(t).Violations
	again := squall(t, "run", found[0].Dir).exits(t, exitViolated)
	if len(found) != 1 || found[0].Invariant != "mounts-bounded" || again.stderr != "" || !strings.Contains(again.stdout, found[0].Message) {
		t.Errorf("found %s, and the replay says\n%s%s", checked.stdout, again.stdout, again.stderr)
	}
}

const podspecWithSysctl = `version: 3
containers:
  - name: web
    image: web:1
    ports: [{containerPort: 80}]
    workingDir: /srv
    imagePullPolicy: Never
kubernetesResources:
  pod:
    securityContext: {sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]}
`

func TestWhatHasNoEffectIsListedOnceAndWarnedOf(t *testing.T) {
	inFolder(t, "m.yaml", strings.Replace(storeManifest, ", namespace: shop", "", 1)+`---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata: {name: old}
spec: {template: {spec: {containers: []}}}
`,
		"b.yaml", "bundle: kubernetes\napplications:\n  a: {charm: webapp, constraints: zones=a}\n  b: {charm: webapp, constraints: zones=b}\n",
		"spec/metadata.yaml", "name: spec\nseries: [kubernetes]\ndevices: {gpu: {type: gpu}}\n", "spec/podspec.yaml", podspecWithSysctl,
		"s.yaml", steps(
			"juju deploy webapp c --constraints cores=4",
			"juju deploy webapp d --constraints cores=4",
			"juju deploy ./b.yaml",
			"juju deploy ./spec --constraints arch=arm64 && juju expose spec",
			"kubectl apply -f m.yaml --force",
			`kubectl patch deploy/store --type json -p '[{"op":"add","path":"/spec/template/spec/runtimeClassName","value":"fast"}]'`,
			"kubectl wait --for=condition=Ready certificate/c"))
	played := squall(t, "run", "s.yaml", "--format", "json").exits(t, exitHeld)
	listed := played.summary(t).NotModelled
	want := []string{
		"s.yaml:4: the constraint cores is not modelled: only mem, cpu-power and arch reach the pods (2 places)",
		`b.yaml:3: the constraint zones is not modelled: only mem, cpu-power and arch reach the pods (2 places)`,
		"the Ingress of the exposed podspec application spec is not modelled", "the constraint arch is not modelled for the podspec",
		"metadata.yaml:3: devices is not modelled", "podspec.yaml:7: imagePullPolicy is not modelled", "podspec.yaml:10: securityContext.sysctls is not",
		"m.yaml:7: Gateway of", "m.yaml:28: DaemonSet of", "m.yaml:28: could not start daemonset/old", "s.yaml:8: kubectl apply --force",
		"s.yaml:9: runtimeClassName is not modelled", "s.yaml:10: kubectl wait is skipped",
	}
	mustContain(t, strings.Join(listed, "\n"), want...)
	mustContain(t, played.stderr, listed...)
	if len(listed) != len(want) {
		t.Errorf("listed:\n%s", strings.Join(listed, "\n"))
	}
}

func TestPodsHaveALimit(t *testing.T) {
	sized := func(name, replicas string) string {
		return "---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: " + name + "}, spec: {replicas: " + replicas + "}}\n"
	}
	inFolder(t, "one.yaml", sized("a", "1000000"), "sum.yaml", sized("a", "30000")+sized("b", "30000"),
		"job.yaml", "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {completions: 50001}}",
		"a.yaml", sized("a", "30000"), "b.yaml", sized("b", "30000"), "s.yaml", steps(
			"kubectl apply -f a.yaml && kubectl apply -f a.yaml",
			"kubectl apply -f b.yaml",
			`kubectl patch deploy/c -p '{"spec":{"replicas":20001}}'`,
			`kubectl patch job/j --type json -p '[{"op":"replace","path":"/spec/parallelism","value":1e9}]'`,
			`kubectl patch sts/a --type json -p '[{"op":"copy","from":"/spec/minReadySeconds","path":"/spec/replicas"}]'`,
			"kubectl delete sts/a && kubectl apply -f b.yaml"))
	mustContain(t, squall(t, "check", "one.yaml", "sum.yaml", "job.yaml").exits(t, exitUsage).stderr,
		"one.yaml:2: statefulset/a asks for more pods than the limit of 50000", "job.yaml:1: job/j asks for more",
		"sum.yaml:4: with statefulset/b, the workloads ask for 60000 pods")
	refused := squall(t, "run", "s.yaml").exits(t, exitUsage).stderr
	mustContain(t, refused, "s.yaml:5: with statefulset/b", "s.yaml:6: with deployment/c", "s.yaml:7: job/j asks", "s.yaml:8: give replicas as a number")
	if strings.Contains(refused, "s.yaml:4") || strings.Contains(refused, "s.yaml:9") {
		t.Errorf("a step within the limit is refused:\n%s", refused)
	}
}

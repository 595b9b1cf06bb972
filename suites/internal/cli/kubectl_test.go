package cli

import (
	"os"
	"strings"
	"testing"
)

const storeManifest = `
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: shop}
stringData: {password: hunter2}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: front}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: store, labels: {tier: back}}
spec:
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers:
        - name: store
          image: store:1
          securityContext: {privileged: true}
          volumeMounts:
            - {name: host, mountPath: /host, mountPropagation: Bidirectional}
            - {name: dev, mountPath: /dev}
      volumes: [{name: host, hostPath: {path: /mnt}}, {name: dev, hostPath: {path: /dev}}]
`

func TestKubectlSteps(t *testing.T) {
	local := strings.Replace(storeManifest, ", namespace: shop", "", 1)
	inFolder(t, "v1.yaml", local, "v2.yaml", strings.Replace(local, ", labels: {tier: back}", "", 1), "s.yaml", steps(
		"kubectl apply -f v1.yaml && kubectl get pods -o wide && settle",
		"expect deployment/store .status.readyReplicas=1",
		`'kubectl patch deploy store -p "{spec: {replicas: 2}}"'`,
		"kubectl -n squall apply -f v2.yaml && settle",
		"expect deployment/store .status.readyReplicas=2",
		"expect deployment/store .metadata.labels.tier=",
		`kubectl patch deployment/store --type json -p '[{"op":"replace","path":"/spec/replicas","value":-1}]'`,
		"expect refused",
		"kubectl delete -f v2.yaml",
		"kubectl delete secret login",
		"expect refused",
		"kubectl delete secret login --ignore-not-found"))
	first := squall(t, "run", "s.yaml", "--out", "out", "--format", "json").exits(t, exitHeld)
	mustContain(t, first.stderr, "v1.yaml:7: Gateway of gateway.networking.k8s.io/v1 is not simulated")
	if strings.Contains(read(t, "out/manifests/1.yaml")+read(t, "out/trace.jsonl"), "aHVudGVyMg") || strings.Contains(read(t, "out/manifests/1.yaml"), "hunter2") {
		t.Error("the Secret's data was saved")
	}
	if again := squall(t, "run", "out", "--format", "json").exits(t, exitHeld); again.summary(t).Digest != first.summary(t).Digest {
		t.Error("the saved manifests do not replay exactly")
	}
}

func TestCheckFindsAMountLeakInAnyManifest(t *testing.T) {
	inFolder(t, "good.yaml", storeManifest, "leaky.yaml", strings.Replace(storeManifest, "mountPath: /dev", "mountPath: /host/dev", 1))
	mustContain(t, squall(t, "check", "good.yaml", "--seed", "1").exits(t, exitHeld).stderr, "assumed that the namespaces it uses exist: shop")

	found := squall(t, "check", "leaky.yaml", "--seed", "1", "--out", "out", "--format", "json").exits(t, exitViolated).summary(t).Violations[0]
	if err := os.Remove("leaky.yaml"); err != nil || found.Invariant != "mounts-bounded" {
		t.Fatalf("found %s; %v", found.Invariant, err)
	}
	mustContain(t, squall(t, "run", found.Dir).exits(t, exitViolated).stdout, found.Message)
}

func TestCheckRefusesAManifestThatTheServerWould(t *testing.T) {
	inFolder(t, "name.yaml", strings.Replace(storeManifest, "{name: store,", "{name: Störe,", 1), "kind.yaml", strings.Replace(storeManifest, "kind: Deployment", "kind: deployment", 1))
	mustContain(t, squall(t, "check", "name.yaml", "kind.yaml").exits(t, exitUsage).stderr,
		`name.yaml:11: Deployment.apps "Störe" is invalid`, `kind.yaml:12: unknown kind "deployment"; did you mean "Deployment"?`)
	inFolder(t, "m.yaml", "# One.\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: Team}}\n")
	mustContain(t, squall(t, "check", "m.yaml").exits(t, exitUsage).stderr, `m.yaml:2: Namespace "Team" is invalid`)
}

func TestBadKubectlSteps(t *testing.T) {
	inFolder(t, "typo.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  prots: []\n", "s.yaml", steps(
		"kubectl aply -f typo.yaml", "kubectl apply -f typo.yaml", "kubectl apply -f builtin:csi", "kubectl delete pot a", "kubectl patch svc a", "kubectl delete pod", "kubectl"))
	mustContain(t, squall(t, "run", "s.yaml").exits(t, exitUsage).stderr,
		`s.yaml:4: unknown kubectl command "aply"`, `typo.yaml:5: unknown key "prots"; did you mean "ports"?`, `s.yaml:6: unknown built-in manifest "csi"`,
		`s.yaml:7: unknown kind "pot"`, "s.yaml:8: kubectl patch needs -p", "s.yaml:9: kubectl delete pod needs a name", "s.yaml:10: ")
}

const widgetManifest = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, default: 1, maximum: 9}
                colour: {type: string}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: a}
spec: {colour: red, unknown: 1}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks: [{name: a.b.c, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://guard.invalid"}}]
`

func TestKubectlStepsOnCustomResources(t *testing.T) {
	inFolder(t, "all.yaml", widgetManifest, "next.yaml", "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 2}}", "s.yaml", steps(
		"kubectl apply -f all.yaml",
		"expect widget/a .spec.size=1",
		"expect widget/a .spec.unknown=",
		"kubectl apply -f next.yaml",
		"expect widget/a .spec.size=2",
		"expect widget/a .spec.colour=",
		`kubectl patch widget/a --type merge -p '{"spec":{"size":10}}'`,
		"expect refused",
		"kubectl delete crd widgets.example.com",
		"kubectl delete widget a",
		"expect refused"))
	first := squall(t, "run", "s.yaml", "--out", "out", "--format", "json").exits(t, exitHeld)
	mustContain(t, first.stderr, "all.yaml:30: a webhook at a url is not modelled")
	if again := squall(t, "run", "out", "--format", "json").exits(t, exitHeld); again.summary(t).Digest != first.summary(t).Digest {
		t.Error("the saved manifests do not replay exactly")
	}
}

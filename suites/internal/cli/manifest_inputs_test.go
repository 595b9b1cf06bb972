package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	cacheManifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers: [{name: c, image: "cache:1", volumeMounts: [{name: v, mountPath: /v}]}]
      volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]
`
	claimManifest  = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	budgetManifest = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: cache}, spec: {minAvailable: 1, selector: {matchLabels: {app: cache}}}}"
)

func TestTheSearchOfAFolderRollsAndDrains(t *testing.T) {
	inFolder(t, "m/app.yaml", cacheManifest, "m/more/claim.yml", claimManifest, "m/budget.JSON", budgetManifest,
		"m/values.yaml", "replicas: 3", "m/README.md", "# Notes", "m/.git/x.yaml", "{", "m/chart/Chart.yaml", "name: x")
	checked := squall(t, "check", "m", "--seed", "1", "--runs", "30", "--faults", "none", "--out", "out", "--format", "json").exits(t, exitViolated)
	mustContain(t, checked.stderr, "values.yaml is left out: it is no Kubernetes manifest", "chart is left out: this is a Helm chart")
	mustContain(t, checked.stdout, "Multi-Attach error", "drains-finish")
	for _, found := range checked.summary(t).Violations {
		again := squall(t, "run", found.Dir).exits(t, exitViolated)
		if !strings.Contains(again.stdout, found.Message) || strings.Contains(again.stderr, "trace") {
			t.Errorf("%s does not replay:\n%s%s", found.Message, again.stdout, again.stderr)
		}
	}
}

func TestAFolderIsAppliedInAnOrderThatWorks(t *testing.T) {
	definition, widget, _ := strings.Cut(widgetManifest, "---\n")
	inFolder(t, "m/a.yaml", strings.Replace(widget, "{name: a}", "{name: a, namespace: team}", 1), "m/setup/crd.yaml", definition,
		"m/y.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: team}}",
		"m/z.yaml", "\n{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {a: b}}}",
		"s.yaml", steps("kubectl apply -R -f m", "expect widget/a .spec.colour=red -n team", "expect ns/team .metadata.labels.a=b"))
	mustContain(t, squall(t, "run", "s.yaml").exits(t, exitHeld).stderr, "y.yaml:1: namespace/team is left out", "z.yaml:2 declares it again")
}

func TestAMistakeInAFolderNamesItsFile(t *testing.T) {
	inFolder(t, "typo/a.yaml", claimManifest, "typo/b.yaml", strings.Replace(cacheManifest, "selector", "selektor", 1),
		"invalid/a.yaml", claimManifest, "invalid/b.yaml", "\n"+strings.Replace(cacheManifest, "name: cache", "name: Cache", 1),
		"syntax/a.yaml", "a: [", "kindless/a.yaml", "apiVersion: v1\nmetadata: {name: a}", "chart/Chart.yaml", "name: x",
		"config/base/kustomization.yaml", "resources: []")
	mustContain(t, squall(t, "check", "typo", "invalid", "syntax", "kindless", "chart", "config").exits(t, exitUsage).stderr,
		`b.yaml:5: unknown key "selektor"`, `b.yaml:2: Deployment.apps "Cache" is invalid`, "syntax/a.yaml:1: ", "kindless/a.yaml:1: ",
		"helm template", "config: it holds no Kubernetes manifest", "base: this is a kustomization")
}

func TestAKustomizationIsBuilt(t *testing.T) {
	inFolder(t, "base/app.yaml", cacheManifest, "base/kustomization.yaml", "resources: [app.yaml]",
		"prod/budget.yaml", claimManifest+"\r---\r"+budgetManifest, "prod/conf", "not: [yaml",
		"prod/kustomization.yaml", "namePrefix: prod-\nresources: [../base, budget.yaml]\nconfigMapGenerator: [{name: c, files: [conf], literals: [url=https://example.com]}]",
		"s.yaml", steps("kubectl apply -k prod", "expect deploy/prod-cache .spec.replicas=1", "kubectl delete -k prod"))
	squall(t, "run", "s.yaml").exits(t, exitHeld)
	for _, path := range []string{"prod", "prod/kustomization.yaml"} {
		mustContain(t, squall(t, "check", path, "--seed", "1", "--runs", "10", "--faults", "none").exits(t, exitViolated).stdout, "budget prod-cache")
	}
}

func TestAKustomizationReachesNothingRemote(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer server.Close()
	plugin := "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: " + server.URL + "/p.yaml\n"
	for content, want := range map[string]string{
		"resources:\n- " + server.URL + "/a.yaml":                            "kustomization.yaml:2: " + server.URL + "/a.yaml is remote",
		"patches: [{path: '" + server.URL + "/p'}]":                          "is remote",
		"configMapGenerator: [{name: c, files: ['a=" + server.URL + "/a']}]": "is remote",
		"transformers: [plugin.yaml]":                                        "plugin.yaml:4: ",
		"transformers: [" + strconv.Quote(plugin) + "]":                      "something remote",
		"helmCharts: [{name: x}]":                                            "does not run Helm",
		"resources: [absent.yaml]":                                           "kustomize cannot build it",
		"resources: [":                                                       "kustomization.yaml:1: ",
	} {
		inFolder(t, "k/kustomization.yaml", content, "k/plugin.yaml", plugin)
		mustContain(t, squall(t, "check", "k").exits(t, exitUsage).stderr, want)
	}
	if asked.Load() > 0 {
		t.Error("the server was asked")
	}
}

func TestStandardInputIsAManifest(t *testing.T) {
	for input, want := range map[string]string{
		"---\n# Source: chart\n" + cacheManifest: "PASS",
		"":                                       "standard input: it is empty",
		"\ncolour: blue":                         "standard input:2: not a bundle",
		cacheManifest + "  replica: 1\n":         `standard input:11: unknown key "replica"`,
	} {
		command := exec.Command(os.Args[0], "check", "-", "--runs", "2", "--seed", "1")
		command.Env, command.Stdin = append(os.Environ(), asCommand+"=1"), strings.NewReader(input)
		output, _ := command.CombinedOutput()
		mustContain(t, string(output), want)
	}
	mustContain(t, squall(t, "check", "-", "-").exits(t, exitUsage).stderr, "only once")
}

func TestAnUnknownKubectlCommandIsBlamedBeforeItsFlags(t *testing.T) {
	inFolder(t, "s.yaml", steps("kubectl -n a drian node-1 --ignore-daemonsets", "kubectl exec -it web -- sh", "kubectl rollout restrat deploy/a --x",
		"kubectl drain node-1 --ignore-daemonset", "kubectl scale deploy/a", "kubectl taint node node-1 a=b:Never", "kubectl cordon pod/a",
		"kubectl rollout restart svc/a", "kubectl label pod a", "kubectl scale deploy/a --replicas=50001", "kubectl set image deploy/a"))
	mustContain(t, squall(t, "run", "s.yaml").exits(t, exitUsage).stderr,
		`s.yaml:4: unknown kubectl command "drian"; did you mean "drain"?`, "s.yaml:5: kubectl exec is not simulated",
		`s.yaml:6: unknown kubectl command "rollout restrat"; did you mean "rollout restart"?`, `did you mean "--ignore-daemonsets"?`,
		"s.yaml:8: kubectl scale needs --replicas", `s.yaml:9: "a=b:Never" is no taint`, "s.yaml:10: kubectl cordon does not take pods",
		"s.yaml:11: kubectl rollout restart does not take services", "s.yaml:12: expected kubectl label", "s.yaml:13: deployment/a asks for more",
		"s.yaml:14: expected kubectl set image")
}

func TestAnnotateAndWaitShowNoSecret(t *testing.T) {
	inFolder(t, "s.yaml", steps("kubectl annotate ns squall db=postgres://app:hunter2secret@db/x",
		"kubectl wait ns/squall --for=jsonpath={.metadata.annotations.db}=postgres://app:hunter2secret@db/x", "expect ns/squall .metadata.name=squall"))
	played := squall(t, "run", "s.yaml", "--out", "out").exits(t, exitHeld)
	if strings.Contains(played.stdout+played.stderr+read(t, "out/trace.jsonl")+read(t, "out/scenario.yaml"), "hunter2") {
		t.Error("the password is shown")
	}
	squall(t, "run", "out").exits(t, exitHeld)
}

package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// warningsOf plays a file, which must pass.
func warningsOf(t *testing.T, name, content string) string {
	t.Helper()
	inFolder(t, name, content)
	return squall(t, "run", name, "--seed", "1").exits(t, 0).stderr
}

func TestAPasteIsSavedWithItsAssumptionsAndWithoutItsSecrets(t *testing.T) {
	inFolder(t, "report.txt", `$ juju add-model demo
$ export DB_PASSWORD=Hunter2-x
$ vault login Hunter3-x
$ juju deploy ./rabbitmq-k8s_ubuntu-22.04-amd64.charm mq --storage spool=1G
$ juju deploy cs:~someone/shop-7 && juju relate shop mq && juju relate shop:logs mq:logs
$ juju config shop motd=$DB_PASSWORD
$ juju wait-for model demo --query='name=="demo" && forEach(units, u => u.workload-status=="active") && len(units)==2'
$ juju ssh shop/0 env TOKEN=Hunter4-x
Hunter5-x
$ kubectl apply -n demo -f - <<EOF
> {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {a: Hunter6-x}}
> EOF
settle
expect secret/key .metadata.namespace=squall -n demo
expect pvc/none .metadata.name=none
`)
	first := squall(t, "run", "report.txt", "--seed", "1", "--out", "out").exits(t, 1)
	mustContain(t, first.stderr, "report.txt:3: vault is passed over", "report.txt:4: no charm at hand for rabbitmq-k8s",
		"makes its Service a LoadBalancer", "report.txt:8: juju ssh is not modelled")
	mustContain(t, first.stdout, "expect pvc/none .metadata.name=none:")
	all := first.stdout + first.stderr
	_ = filepath.WalkDir("out", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			all += read(t, path)
		}
		return nil
	})
	if strings.Contains(all, "Hunter") || strings.Contains(first.stderr, "refused") {
		t.Errorf("a secret shows, or a step was refused:\n%s", first.stderr)
	}
	if err := os.Remove("report.txt"); err != nil {
		t.Fatal(err)
	}
	mustContain(t, read(t, "out/charms/rabbitmq-k8s/metadata.yaml"), "spool:", "logs:")
	again := squall(t, "run", "out/scenario.yaml")
	if mustContain(t, again.stdout, "expect pvc/none .metadata.name=none:"); again.stderr != "" {
		t.Errorf("the replay warns: %s", again.stderr)
	}
}

func TestAnAssumedCharmTakesOnWhatTheStepsUse(t *testing.T) {
	warnings := warningsOf(t, "s.yaml", steps("juju deploy db -n 2", "juju deploy ch:webap", "juju deploy webapp", "juju integrate webapp db",
		"juju config db a=1 --reset b", "settle", "juju refresh db --switch db-next --config c=2", "juju scale-application db 1", "settle",
		"juju remove-storage pgdata/1", "expect status db active"))
	mustContain(t, warnings, "s.yaml:4: no charm at hand for db: assumed a sidecar charm", `did you mean "webapp"?`)

	warnings = warningsOf(t, "s.yaml", "juju: 2.7\n"+steps("juju deploy zk", "juju config zk ha=on", "settle",
		"expect pod/zk-0 .spec.containers[0].env[0].value=on"))
	mustContain(t, warnings, "assumed a podspec charm")
}

func TestWhatCannotBeAssumedIsRefused(t *testing.T) {
	for says, content := range map[string]string{
		`did you mean "webapp"? If not, write ch:webpap`: steps("juju deploy webpap"),
		`f:4: no charm "./db.charm"`:                     steps("juju deploy ./db.charm", "settle"),
		`f:4: no charm "sample-v9"`:                      steps("juju deploy sample-v9"),
		`f:1: no charm "$CHARM"`:                         "juju deploy $CHARM",
		"f:2: no step deploys db":                        "$ juju status\n$ juju remove-application db",
		"f: no step does anything":                       "$ juju status\n$ sleep 5",
		"f:4: snap is passed over":                       steps("snap install juju", "juju bootstrap microk8s"),
		`f:5: unknown step "jujuu"`:                      steps("juju deploy db", "jujuu deploy web"),
		`f:2: unknown juju command "deploi"`:             "juju deploy db\njuju deploi web",
		"f:2: juju wait-for: cannot read the query":      "juju deploy db\njuju wait-for unit db/0 --query 'life=1'",
	} {
		inFolder(t, "f", content)
		mustContain(t, squall(t, "run", "f").exits(t, exitUsage).stderr, says)
	}
}

func TestAPasteGoesOnPastWhatSquallCannotTake(t *testing.T) {
	mustContain(t, warningsOf(t, "f", `$ juju deploy webapp --forse
ERROR option provided but not defined: --forse
$ juju --debug deploy webapp
$ juju deploy webapp --dry-run
$ juju offer webapp:site
$ kubectl exec -it webapp-0 -- sh
$ kubectl apply -f https://example.invalid/a.yaml
$ kubectl delete pod controller-0 -n controller-k8s
$ juju trust db
expect refused
$ juju add-unit cache
expect refused
`), "f:1: the command is passed over", "f:5: juju offer is not modelled", "f:6: kubectl exec is passed over",
		"f:7: kubectl apply is passed over: its manifest is not at hand", "f:8: kubectl is passed over")
	warnings := warningsOf(t, "f", "cat >b.yaml <<E\napplications: {web: {charm: webapp, scale: 1}}\nbundle: kubernetes\nE\n"+
		"juju deploy ./b.yaml\njuju add-unit db\njuju run-action web/0 a --wait\njuju run web/0\njuju run -u web/0 -- mysql --password=Hunter7-x")
	mustContain(t, warnings, "f:6: no step deploys db", `f:7: juju run web/0 a was refused: the code of "web"`,
		"f:8: juju run is passed over", "f:9: juju exec --unit web/0", "password=redacted-")
}

func TestOnlyOneModelIsPlayed(t *testing.T) {
	for _, other := range []string{
		"juju add-unit -m other webapp", "juju add-unit --model=k8s:admin/other webapp", "JUJU_MODEL=other juju add-unit webapp",
		"juju switch other; juju add-unit webapp", "juju add-model other; juju add-unit webapp", "juju destroy-model other --destroy-storage",
		"juju add-unit -m controller webapp",
	} {
		for _, start := range []string{"juju status", "juju add-model demo"} {
			warnings := warningsOf(t, "s.yaml", steps(start, "juju deploy webapp", other, "settle", "expect units webapp 0"))
			mustContain(t, warnings, "s.yaml:6: juju ", "is passed over: it is for the model")
		}
	}
	warningsOf(t, "s.yaml", steps("juju destroy-model demo", "juju add-model demo", "juju deploy webapp", "juju add-model other", "settle",
		"kubectl -n other delete pod webapp-0", "kubectl label --namespace=demo pod webapp-0 a=b", "expect pod/webapp-0 .metadata.labels.a=b",
		"juju add-unit -m k8s:demo webapp", "juju switch demo", "juju add-unit webapp", "settle", "expect units webapp 0,1,2"))

	inFolder(t, "f", "juju add-model a; juju deploy webapp\njuju add-model b; juju deploy keeper")
	chosen := squall(t, "check", "f", "--model", "b", "--runs", "1", "--seed", "1").exits(t, 0)
	mustContain(t, chosen.stdout, "Applications: keeper\n", `f:1: juju deploy is passed over: it is for the model "a"`)

	// These commands must name the model, and nothing says that it is another.
	inFolder(t, "f", "juju deploy webapp\nsleep 600\nkubectl delete pod webapp-0 -n look --now --timeout 1m -o name\njuju destroy-model look --destroy-storage")
	got := squall(t, "run", "f").exits(t, 0)
	mustContain(t, got.stderr, `f:3: "look" is taken for the model`, `f:4: "look" is taken for the model`)
	if strings.Contains(got.stderr, "refused") || strings.Contains(got.stdout, "webapp/0") {
		t.Errorf("the steps missed the model:\n%s%s", got.stderr, got.stdout)
	}
}

func TestWaitForWaits(t *testing.T) {
	warnings := warningsOf(t, "s.yaml", steps(
		"juju deploy webapp", "juju wait-for application webapp --timeout 1s", "expect refused",
		"juju wait-for application webapp", "expect status webapp active",
		"juju add-unit webapp", "juju wait-for unit webapp/1", "expect status webapp/1 active",
		`juju wait-for application webapp --query 'status=="blocked"'`, "expect refused",
		`juju wait-for application webapp --query 'workload-version=="1"'`,
		"juju remove-unit webapp --num-units 1", `juju wait-for unit webapp/1 --query 'life=="dead"'`,
		"juju remove-application webapp", "juju wait-for model squall --query 'len(applications)==0'", "expect units webapp none"))
	mustContain(t, warnings, "s.yaml:14: juju wait-for is played as settle: workload-version is not modelled")
	mustContain(t, warningsOf(t, "f", "juju deploy webapp\njuju wait-for unit webapp/3"),
		`timed out waiting for "webapp/3" to reach goal state: there is no such unit`)
}

package live

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/squall/squall/suites/internal/wire"
)

func TestModelsAreApartAndShareOneClock(t *testing.T) {
	c := newCaller(t, nil)
	c.do("juju add-model one", "juju add-model --no-switch two", "juju deploy webapp", "juju deploy --model=squall:admin/two webapp -n 2")
	if u := c.units("one", "webapp")["webapp/0"]; u.Workload.Current == "active" {
		t.Error("a unit is active though no time has passed")
	}
	c.sleep(120)
	if one, two := c.units("one", "webapp"), c.units("two", "webapp"); len(one) != 1 || two["webapp/1"].Workload.Current != "active" {
		t.Errorf("the models have %v and %v", one, two)
	}
	c.has(c.do("juju models"), "one*", "two ")
	c.has(c.do("juju switch two", "juju switch"), "squall:admin/two")
	c.has(c.do("juju show-model admin/one --format json"), `"short-name":"one"`, `"model-type":"caas"`)
	first, second := c.server.models[0].uuid, c.server.models[1].uuid
	if first == second || uuid.MustParse(first).Version() != 4 {
		t.Errorf("the UUIDs are %s and %s", first, second)
	}
	c.do("juju destroy-model two --no-prompt --destroy-storage")
	c.lacks(c.do("juju models --format json"), "two")
}

func TestAFailingCommandSaysWhy(t *testing.T) {
	c := newCaller(t, nil)
	c.do("juju add-model one", "juju deploy webapp")
	c.sleep(60)
	c.write("clouds.yaml", "clouds:\n  other: {endpoint: here}\n")
	for _, want := range []struct {
		line, says string
		code       int
		isLack     bool
	}{
		{"juju add-model one", "already exists", 1, false},
		{"juju add-model One_1", "not a valid name", 1, false},
		{"juju add-model two lxd", "does not model machines", 1, true},
		{"juju add-model two --confg a=b", `did you mean "--config"?`, 2, false},
		{"juju status -m two", "model squall:admin/two not found", 1, false},
		{"juju status -m", "needs an argument", 2, false},
		{"juju destroy-model one", `"one" has persistent storage`, 1, false},
		{"juju deploy postgresql-k8s", "--assume postgresql-k8s", 1, true},
		{"juju deploy ./nowhere.charm", `no charm was found at "./nowhere.charm"`, 1, false},
		{"juju offer webapp:db", "cannot cross models", 1, true},
		{"juju debug-log --tail", "--tail", 1, true},
		{"juju debug-log --level loud", `"LOUD"`, 2, false},
		{"juju models --format xml", "unknown format", 2, false},
		{"juju add-cloud mine --client --file clouds.yaml", `clouds.yaml: there is no "mine"`, 1, false},
		{"juju add-cloud other --client --file clouds.yaml", "has no type", 1, false},
		{"juju add-cloud mine --client --file gone.yaml", "gone.yaml: no such file", 1, false},
		{"kubectl get pods -n one", "give -o json", 1, true},
		{"kubectl logs webapp-0 -n one", "this call of kubectl", 1, true},
		{"kubectl get pod webapp-9 -n one -o json", `pods "webapp-9" not found`, 1, false},
		{"kubectl get pod -n one -o 'jsonpath={'", "unclosed", 1, false},
		{"charmcraft upload x.charm", "only stands in for charmcraft pack", 1, true},
	} {
		got := c.try(want.line)
		if got.Code != want.code || (got.Lack != "") != want.isLack || !strings.Contains(string(got.Stderr), want.says) || len(got.Stdout) > 0 {
			t.Errorf("%s: exit code %d, lack %q, %s%s", want.line, got.Code, got.Lack, got.Stdout, got.Stderr)
		}
	}
	if len(c.server.models) != 1 {
		t.Errorf("there are %d models", len(c.server.models))
	}
}

func TestTheModelFlagOfACommandInAUnitIsLeftAlone(t *testing.T) {
	for line, want := range map[string]string{
		"ssh -m one --container web a/0 python -m this": "one: ssh --container web a/0 python -m this",
		"ssh --container web -m one a/0 ls":             "one: ssh --container web a/0 ls",
		"ssh a/0 python -m this":                        ": ssh a/0 python -m this",
		"exec --unit a/0 -- python -m this":             ": exec --unit a/0 -- python -m this",
		"config a x=1 --model=one":                      "one: config a x=1",
	} {
		name, rest, err := cutModel(strings.Fields(line))
		if got := name + ": " + strings.Join(rest, " "); got != want || err != nil {
			t.Errorf("%s gives %q, %v", line, got, err)
		}
	}
}

func TestAStandInIsDeployedOnlyOnRequestAndIsSaid(t *testing.T) {
	c := newCaller(t, nil)
	got := c.ask(wire.Request{Kind: wire.Juju, Args: []string{"deploy", "far-away"}, Assume: []string{"far-away"}, Dir: c.dir})
	c.has(string(got.Stderr), "far-away is assumed")
	c.sleep(120)
	if u := c.units("squall", "far-away")["far-away/0"]; u.Workload.Current != "active" {
		t.Errorf("the unit is %+v", u)
	}
	c.has(c.verdict("AssertionError").Note, "may be Squall's own", "far-away: it is a stand-in")
	c.has(c.ask(wire.Request{Kind: wire.Stop}).Note, "Not modelled: far-away is assumed")
}

func TestDebugLogChoosesEntries(t *testing.T) {
	c := newCaller(t, nil)
	c.do("juju deploy webapp -n 2", "juju deploy gateway")
	c.sleep(120)
	all := strings.SplitAfter(c.do("juju debug-log --limit 0"), "\n")
	all = all[:len(all)-1]
	only := func(prefix string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return !strings.HasPrefix(entry, prefix) })
	}
	for flags, want := range map[string][]string{
		"": all[len(all)-10:], "--limit 3": all[len(all)-3:], "--replay --limit 2": all[:2],
		"--replay -i webapp/1": only("unit-webapp-1:"), "--replay -i webapp -x unit-webapp-0": only("unit-webapp-1:"),
	} {
		if got := c.do("juju debug-log " + flags); got != strings.Join(want, "") || got == "" {
			t.Errorf("%q gives\n%s", flags, got)
		}
	}
	if got := c.do("juju debug-log --replay --level critical") + c.do("juju debug-log --replay --include-module juju.work"); got != "" {
		t.Errorf("too much is shown:\n%s", got)
	}
}

func TestCloudsAndCredentialsAreKeptAndSaidToBeIdle(t *testing.T) {
	c := newCaller(t, alone)
	c.write("c.yaml", "clouds: {mine: {type: maas, endpoint: first}}\ncredentials: {mine: {key: {auth-type: userpass, username: me, password: hush}}}")
	c.has(string(c.try("juju add-cloud mine -c squall --file c.yaml").Stderr), cloudsAreIdle)
	c.do("juju add-credential mine --client --file c.yaml")
	c.write("c.yaml", "clouds: {mine: {type: maas, endpoint: second}}")
	c.has(c.do("juju update-cloud mine -c squall -f c.yaml", "juju show-cloud mine"), "endpoint: second")
	c.has(string(c.try("juju show-cloud mine --client").Stderr), "not found")
	c.has(c.do("juju clouds --format json"), `"mine":{"type":"maas"`)
	c.lacks(c.do("juju clouds --client"), "mine")
	c.has(c.try("juju add-model one mine").Lack, "machines")
	c.has(c.do("juju credentials --format json"), `"client-credentials":{"mine":{"cloud-credentials":{"key":`, `"username":"me"`)
	c.lacks(c.do("juju credentials"), "hush")
	c.has(c.do("juju credentials --show-secrets"), "hush")
	if c.do("juju remove-cloud mine -c squall"); c.server.IsOver() {
		t.Error("the server ends while it holds a credential")
	}
	if c.do("juju remove-credential mine key --client"); !c.server.IsOver() {
		t.Error("the server stays with nothing to keep")
	}
}

func TestKubectlDeleteWaitsForThePod(t *testing.T) {
	c := newCaller(t, nil)
	c.do("juju add-model one", "juju add-model two", "juju deploy webapp")
	c.sleep(120)
	before := c.units("two", "webapp")["webapp/0"].Address
	owner := func(host string) string { return c.ask(wire.Request{Kind: wire.Address, Host: host}).Owner }
	c.has(owner(before), "webapp-0")
	c.has(owner("webapp.two.svc.cluster.local"), "service/webapp")
	if got := owner("example.com") + owner(""); got != "" {
		t.Errorf("an outside host is %s", got)
	}
	c.has(string(c.try("kubectl -n one delete pod webapp-0").Stderr), "not found")
	c.has(c.try("kubectl delete pod webapp-0").Lack, "exactly one")
	if c.do("kubectl delete pod webapp-0 --namespace=two"); owner(before) != "" {
		t.Error("the pod is still there")
	}
}

func TestKubectlGet(t *testing.T) {
	c := newCaller(t, nil)
	c.do("juju add-model one", "juju deploy webapp -n 2", "juju deploy gateway")
	c.sleep(120)
	for flags, want := range map[string]string{
		"-n one sts -o name": "statefulset.apps/gateway\nstatefulset.apps/webapp\n",
		"sts -o name":        "",
		"-n one sts/webapp '-o=jsonpath={.kind} {.spec.replicas}{.spec.missing}'":              "StatefulSet 2",
		"-n one pods -l app.kubernetes.io/name=webapp -o 'jsonpath={.items[*].metadata.name}'": "webapp-0 webapp-1",
	} {
		if got := c.do("kubectl get " + flags); got != want {
			t.Errorf("%s gives %q", flags, got)
		}
	}
	c.has(c.do("kubectl -n one get service gateway -o yaml"), "type: LoadBalancer")
}

func TestPackingGivesTheSourceTreeAndLeavesNothing(t *testing.T) {
	c := newCaller(t, nil)
	packed := "small_" + runtime.GOARCH + ".charm"
	c.write("src/metadata.yaml", "name: small\ncontainers: {web: {resource: image}}\nresources: {image: {type: oci-image}}")
	c.has(string(c.try("charmcraft pack -p src").Stderr), "Packed "+packed)
	c.do("juju deploy ./" + packed + " --resource image=x")
	c.has(string(c.try("juju deploy src/"+packed+" second --resource image=x").Stderr), "the source tree beside it is deployed")
	c.write("src/"+packed, "a real one")
	c.has(c.do("charmcraft pack -p src -o src --format json"), "src/small_squall-")
	c.server.Tidy()
	left, _ := filepath.Glob(filepath.Join(c.dir, "*.charm"))
	kept, _ := filepath.Glob(filepath.Join(c.dir, "src", "*.charm"))
	if content, _ := os.ReadFile(filepath.Join(c.dir, "src", packed)); len(left) > 0 || len(kept) != 1 || string(content) != "a real one" {
		t.Errorf("%v and %v are left, and the user's file holds %q", left, kept, content)
	}
}

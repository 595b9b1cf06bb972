package diagnose_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"mvdan.cc/sh/v3/shell"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/model/diagnose"
)

func diagnosis(t *testing.T, parts ...string) *diagnose.Report {
	t.Helper()
	found, err := diagnose.Files([]string{"-"}, strings.NewReader(strings.Join(parts, "\n")+"\n"))
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// verdict words each finding as "application=defect", or as "application?candidates".
func verdict(r *diagnose.Report) string {
	var words []string
	for _, f := range r.Findings {
		if f.Defect != "" {
			words = append(words, f.Application+"="+f.Defect)
		} else {
			words = append(words, f.Application+"?"+strings.Join(slices.Sorted(slices.Values(f.Candidates)), ","))
		}
	}
	return strings.Join(words, " ")
}

const head = "Model  Controller  Cloud/Region  Version  SLA          Timestamp\nshop   main        microk8s      3.6.14   unsupported  10:00:00Z\n"

// table returns a status of the application db, with its spacing lost as on the web.
func table(application string, units ...string) string {
	return head + "\nApp Version Status Scale Charm Channel Rev Address Exposed Message\ndb " + application +
		"\n\nUnit Workload Agent Address Ports Message\n" + strings.Join(units, "\n") + "\n"
}

const (
	waits = " waiting allocating installing agent"
	runs  = " active idle 10.1.0.4"

	runner   = "ERROR juju.worker.caasapplicationprovisioner.runner "
	lookup   = `exited "db": getting OCI image resources: resource "img" not found`
	noImage  = "controller-0: 10:00:00 " + runner + lookup
	podsHead = "$ kubectl get pods -n shop\nNAME READY STATUS RESTARTS AGE\nmodeloperator-5bf6c989c7-pv99s 1/1 Running 0 2d"
	setsHead = "$ kubectl get sts -n shop\nNAME READY AGE\nother 0/0 2d"
	refusal  = `create Pod db-0 in StatefulSet db failed error: Pod "db-0" is invalid: spec.containers[0].volumeMounts[8].name: Not found: "db-data-0a1b2c3d"`
)

var (
	sound      = table("active 1 pg 14/stable 7 10.152.0.9 no", "db/0*"+runs)
	noService  = table("waiting 0/1 pg 14/stable 7 no installing agent", "db/0"+waits)
	noPod      = table("waiting 0/1 pg 14/stable 7 10.152.0.9 no installing agent", "db/0"+waits)
	oneOfThree = table("waiting 1/3 pg 14/stable 7 10.152.0.9 no installing agent", "db/0*"+runs)
)

// statefulSet returns a dump as kubectl prints it.
func statefulSet(template, mounted, containers string) string {
	return fmt.Sprintf(`apiVersion: v1
items:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations: {app.juju.is/uuid: %s}
    labels: {app.kubernetes.io/managed-by: juju, app.kubernetes.io/name: db}
    name: db
    namespace: shop
  spec:
    replicas: 1
    template:
      spec:
        containers:
        - name: charm
          env: [{name: JUJU_CONTAINER_NAMES, value: %q}]
          volumeMounts: [{name: db-data-%s}]
        - {name: pg, command: [/charm/bin/pebble], resources: {}}
        volumes: [{name: charm-data}]
    volumeClaimTemplates:
    - metadata: {name: db-data-%s}
kind: List`, newID, containers, mounted, template)
}

const newID, oldID = "0a1b2c3d", "9f8e7d6c"

var soundSet = statefulSet(newID, newID, "pg")

func TestVerdicts(t *testing.T) {
	const claims = "$ kubectl get pvc\nNAME STATUS VOLUME CAPACITY\ndb-data-0a1b2c3d-db-0 Bound pvc-0 1Gi"
	const second, scaleDown = "db-data-0a1b2c3d-db-1 Bound pvc-1 1Gi", "$ juju scale-application db 1"
	const wedged = `2026-01-02 03:04:05 ERROR juju.upgrade upgrade.go:143 upgrade step "x" failed: cannot find k8s artefact for app "db" in model "shop"`
	for name, c := range map[string]struct {
		parts []string
		want  string
	}{
		"sound":          {[]string{sound, podsHead, "db-0 2/2 Running 3 (2d ago) 5d", soundSet}, ""},
		"blocked":        {[]string{table("blocked 1 pg 7 10.152.0.9 no needs a relation", "db/0* blocked idle 10.1.0.4 needs a relation"), podsHead, "db-0 1/2 Running 0 5d"}, ""},
		"scaled to 0":    {[]string{table("unknown 0 pg 7 10.152.0.9 no"), claims}, ""},
		"recovered":      {[]string{sound, noImage, noImage, noImage}, ""},
		"recovered, log": {[]string{noImage, `unit-db-0: 10:00:40 INFO juju.worker.uniter.operation ran "install" hook`}, ""},
		"long ago":       {[]string{noImage, "controller-0: 11:00:00 INFO juju.worker.pruner pruned"}, ""},
		"one hiccup": {[]string{
			`unit-db-0: 10:00:00 ERROR juju.worker.dependency "api-caller" manifold worker returned unexpected error: EOF`,
			"unit-db-0: 10:00:04 INFO juju.worker.apicaller connected",
		}, ""},
		"old event": {[]string{sound, "5m Warning FailedCreate statefulset/db " + refusal}, ""},

		"no image":              {[]string{noService, noImage}, "db=silent-resource-error"},
		"no image, no log":      {[]string{noService}, "db?silent-resource-error"},
		"no image, shown":       {[]string{table("error 0/1 pg 7 no cannot fetch the image", "db/0"+waits), noImage}, "db?"},
		"no pod":                {[]string{noPod}, "db?early-scale-lost,orphan-statefulset,statefulset-not-recreated"},
		"no pod, event":         {[]string{noPod, "  Warning  FailedCreate  2s (x12 over 1m)  statefulset-controller  " + refusal}, "db=orphan-statefulset"},
		"no pod, dump":          {[]string{noPod, statefulSet(oldID, newID, "pg")}, "db=orphan-statefulset"},
		"no pod, no replicas":   {[]string{noPod, setsHead, "db 0/0 4m"}, "db=early-scale-lost"},
		"no pod, no set":        {[]string{noPod, setsHead}, "db=statefulset-not-recreated"},
		"no pod, filtered":      {[]string{noPod, "$ kubectl get sts other\nNAME READY AGE\nother 0/0 2d"}, "db?early-scale-lost,orphan-statefulset,statefulset-not-recreated"},
		"no pod, no node":       {[]string{noPod, podsHead, "db-0 0/2 Pending 0 4m", "3m Warning FailedScheduling pod/db-0 0/1 nodes are available"}, "db?"},
		"no pod, old Service":   {[]string{noService, setsHead, "db 0/0 4m", "db ClusterIP 10.152.0.9 <none> 65535/TCP 2d"}, "db?pods-outlive-removal"},
		"no container":          {[]string{table("waiting 1 pg 7 no installing agent", "db/0* waiting idle waiting for container")}, "db?"},
		"short":                 {[]string{oneOfThree}, "db?early-scale-lost"},
		"short of pods":         {[]string{oneOfThree, podsHead, "db-0 2/2 Running 0 9m"}, "db?early-scale-lost"},
		"short of replicas":     {[]string{oneOfThree, setsHead, "db 1/1 9m"}, "db=early-scale-lost"},
		"unit past the scale":   {[]string{table("active 1 pg 7 no", "db/1"+waits)}, "db=unit-counter-survives"},
		"removed at once":       {[]string{table("waiting 0 pg 7 no installing agent", "db/0"+waits)}, "db=early-removal-hangs"},
		"wrong message":         {[]string{table("waiting 1 pg 7 10.152.0.9 no installing agent", "db/0* waiting idle 10.1.0.4 no backend")}, "db=stale-installing-message"},
		"wrong message, active": {[]string{table("waiting 1 pg 7 10.152.0.9 no installing agent", "db/0*"+runs)}, "db?stale-installing-message"},
		"hook":                  {[]string{table("waiting 1 pg 7 10.152.0.9 no installing agent", `db/0* error idle 10.1.0.4 hook failed: "start"`)}, "db?"},
		"pull":                  {[]string{podsHead, "db-0 1/2 ImagePullBackOff 0 4m"}, "db?refresh-keeps-containers"},
		"a table that is cut":   {[]string{"App  Status  Scale  Charm\ndb   active      1  pg\n"}, ""},
		"cut among the units":   {[]string{table("active 3 pg 7 10.152.0.9 no", "db/0*"+runs)}, ""},
		"cut, and installing":   {[]string{table("waiting 1 pg 7 10.152.0.9 no installing agent")}, "db?stale-installing-message"},
		"cut, no container":     {[]string{table("waiting 1 pg 7 10.152.0.9 no waiting for container")}, "db?"},
		"cut, no node":          {[]string{table("blocked 1 pg 7 10.152.0.9 no 0/1 nodes are available: 1 Too many pods.")}, "db?"},
		"Juju's own message": {
			[]string{table("waiting 1 pg 7 10.152.0.9 no installing agent", "db/0 maintenance idle installing charm software")},
			"db?stale-installing-message",
		},
		"dropped container":    {[]string{statefulSet(newID, newID, "")}, "db=refresh-keeps-containers"},
		"another's claims":     {[]string{sound, statefulSet(oldID, oldID, "pg")}, "db=pvc-lookup-ignores-id"},
		"constraints":          {[]string{"$ juju constraints db\narch=amd64 mem=1024M", soundSet}, "db=constraints-dropped"},
		"constraints, deploy":  {[]string{`$ juju deploy pg db --constraints "cores=1 mem=1G"`, soundSet}, "db=constraints-dropped"},
		"constraints, of none": {[]string{"$ juju constraints db\narch=amd64", soundSet}, ""},

		"placeholder alone":   {[]string{"db ClusterIP 10.152.0.9 <none> 65535/TCP 2d"}, ""},
		"placeholder, merged": {[]string{"shop service/db ClusterIP 10.152.0.9 <none> 65535/TCP,80/TCP 2d"}, "db=service-reset"},
		"placeholder, opened": {[]string{table("active 1 pg 7 10.152.0.9 no", "db/0*"+runs+" 80/tcp"), "db ClusterIP 10.152.0.9 <none> 65535/TCP,80/TCP 2d"}, ""},
		"type before":         {[]string{"db NodePort 10.152.0.9 <none> 65535:30001/TCP 1d", "Then:", "db ClusterIP 10.152.0.9 <none> 65535/TCP 2d"}, "db=service-reset"},

		"left behind":         {[]string{head, `Model "admin/shop" is empty.`, podsHead, "db-0 2/2 Running 0 5m"}, "db=pods-outlive-removal"},
		"trimmed status":      {[]string{sound, podsHead, "db-0 2/2 Running 0 5m", "web-0 2/2 Running 0 5m"}, ""},
		"removed from many":   {[]string{"$ juju remove-application web --force", sound, podsHead, "db-0 2/2 Running 0 5m", "web-0 2/2 Running 0 5m"}, "web=pods-outlive-removal"},
		"a charm's leftover":  {[]string{sound, "{\"kind\": \"Secret\", \"metadata\": {\"name\": \"web-tls\", \"labels\": {\"juju-app\": \"web\"}}}"}, ""},
		"trimmed table":       {[]string{sound, setsHead}, ""},
		"prose between rows":  {[]string{table("active 2 pg 7 10.152.0.9 no", "db/0*"+runs, "and the other one:", "db/1"+runs)}, ""},
		"left in the cluster": {[]string{sound, `{"kind": "ClusterRole", "metadata": {"name": "shop-web", "labels": {"juju-app": "web"}}}`}, "web=pods-outlive-removal"},
		"another model's":     {[]string{sound, `{"kind": "ClusterRole", "metadata": {"name": "test-web", "labels": {"juju-app": "web"}}}`}, ""},
		"gone since":          {[]string{podsHead, "db-0 2/2 Running 0 5m", "$ juju remove-application db", head, `Model "admin/shop" is empty.`}, ""},
		"claim lost":          {[]string{claims, second, scaleDown, claims}, "db=detach-deletes-claim"},
		"claim kept":          {[]string{claims, second, scaleDown, claims, second}, ""},
		"claim removed":       {[]string{claims, second, scaleDown, "$ juju remove-storage data/1", claims}, ""},
		"claim of a user":     {[]string{sound, "persistentvolumeclaim/db-data-0a1b2c3d-db-0 Terminating pvc-0 1Gi"}, "db?"},
		"claim of a unit":     {[]string{table("active 1 pg 7 10.152.0.9 no", "db/1*"+runs), "data-0a1b2c3d-db-0 Terminating pvc-0 1Gi"}, "db=stateless-pod-report"},
		"upgrade":             {[]string{wedged}, "db=upgrade-needs-statefulset"},
		"upgrade, over":       {[]string{wedged, "2026-01-02 03:04:35 INFO juju.upgrade upgrade.go:150 All upgrade steps completed successfully"}, ""},
		"upgrade, other":      {[]string{`ERROR juju.upgrade upgrade.go:143 upgrade step "y" failed: timeout`}, "?"},
		"old agent":           {[]string{podsHead, "db-0 0/2 Init:CrashLoopBackOff 4 3m", "ERROR option provided but not defined: --bin-dir"}, "db=upgrade-rerenders"},
		"old agent, in a try": {[]string{`{"kind": "Pod", "metadata": {"name": "db-0"}, "status": {"initContainerStatuses": [{"name": "charm-init",
			"state": {"running": {}}, "lastState": {"terminated": {"exitCode": 1, "message": "option provided but not defined: --x"}}}]}}`,
		}, "db=upgrade-rerenders"},
		"mistyped command": {[]string{sound, "ERROR option provided but not defined: --froce"}, ""},
		"binding": {[]string{
			`machine-0: 10:00:00 ERROR juju.worker.dependency "caas-unit-provisioner" manifold worker returned unexpected error: resource is still being deleted`,
		}, "=rbac-recreate"},
	} {
		t.Run(name, func(t *testing.T) {
			found := diagnosis(t, c.parts...)
			if got := verdict(found); got != c.want {
				t.Errorf("got %q, want %q\n%+v", got, c.want, found.Findings)
			}
			for _, f := range found.Findings {
				if len(f.Candidates) > 0 && len(f.Decide) == 0 {
					t.Errorf("nothing would decide %+v", f)
				}
			}
		})
	}
}

func TestEveryFormOfALogLineIsRead(t *testing.T) {
	asJSON, _ := json.Marshal(map[string]string{
		"timestamp": "2026-01-02T10:00:00.1Z", "entity": "controller-0", "level": "ERROR",
		"module": "juju.worker.caasapplicationprovisioner.runner", "location": "runner.go:459", "message": lookup,
	})
	for _, line := range []string{
		noImage,
		"machine-0: 2026-01-02 10:00:00.123 " + runner + "runner.go:459 " + lookup,
		"2026-01-02 10:00:00 " + runner + "runner.go:459 " + lookup,
		"2026-01-02T10:00:00.988Z [jujud] 2026-01-02 10:00:00 " + runner + "runner.go:459 " + lookup,
		"[pod/controller-0/api-server] 2026-01-02 10:00:00 " + runner + lookup,
		`controller-0: 10:00:00 INFO juju.worker.caasapplicationprovisioner stopped "db", err: getting OCI image resources: x`,
		"    " + runner + lookup,
		string(asJSON),
	} {
		if got := verdict(diagnosis(t, line)); got != "db=silent-resource-error" {
			t.Errorf("%s gives %q", line, got)
		}
	}
}

func TestEveryWayOfSavingAReportGivesTheSameFindings(t *testing.T) {
	dump := statefulSet(oldID, newID, "pg")
	asJSON, _ := yaml.YAMLToJSON([]byte(dump))
	report := func(dump string) string {
		return "Since Monday:\n```\n$ juju status\n" + noPod + "```\nNote: I tried twice.\n```yaml\n" + dump + "\n```\nAny idea?\n"
	}
	plain := report(dump)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	want := diagnosis(t, plain).Findings[0]
	if lines := strings.Split(plain, "\n"); !strings.Contains(lines[want.Evidence[0].Line-1], "db-data-"+newID) {
		t.Errorf("the evidence is at the wrong line: %+v", want.Evidence)
	}
	for name, text := range map[string]string{
		"crlf": strings.ReplaceAll(plain, "\n", "\r\n"), "utf-16": wide, "json": report(string(asJSON)),
		"quoted": "> " + strings.ReplaceAll(plain, "\n", "\n> "), "indented": "    " + strings.ReplaceAll(plain, "\n", "\n    "),
		"coloured":  strings.ReplaceAll(plain, "waiting", "\x1b[33mwaiting\x1b[0m"),
		"documents": report("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n" + dump),
	} {
		found, err := diagnose.Files([]string{"-"}, strings.NewReader(text))
		if err != nil || verdict(found) != "db=orphan-statefulset" || !slices.Equal(found.Findings[0].WayOut, want.WayOut) {
			t.Errorf("%s: %v, %+v", name, err, found)
		}
	}
}

func TestAVersionIsACaveatAndRulesNothingOut(t *testing.T) {
	dump := statefulSet(oldID, newID, "pg")
	for version, caveats := range map[string]int{"3.6.14": 0, "3.1.0": 1} {
		f := diagnosis(t, strings.Replace(noPod, "3.6.14", version, 1), dump).Findings[0]
		if f.Defect != "orphan-statefulset" || !strings.HasPrefix(f.FixedIn, "3.6.") || len(f.Caveats) != caveats {
			t.Errorf("%s: %+v", version, f)
		}
	}
}

func TestSecretsAndEscapesAreNotShown(t *testing.T) {
	const data = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {x: b3BlbnNlc2FtZQ==}"
	message := `exited "db": getting OCI image resources: https://me:hunter2@host/x password=swordfish9 opensesame b3BlbnNlc2FtZQ== ` + "\x1b]0;title\a\u202e"
	line, _ := json.Marshal(map[string]string{"level": "ERROR", "module": "juju.worker.caasapplicationprovisioner", "message": message})
	failed := table("error 1 pg 7 10.152.0.9 no", `db/0* error idle 10.1.0.4 hook failed: token=swordfish9 opensesame`)
	for _, found := range []*diagnose.Report{diagnosis(t, string(line), data), diagnosis(t, failed, data), diagnosis(t, sound, string(line), data)} {
		var text strings.Builder
		_ = found.WriteText(&text)
		for _, hidden := range []string{"hunter2", "swordfish9", "opensesame", "b3BlbnNlc2FtZQ", "\x1b", "\a", "\u202e"} {
			if strings.Contains(text.String(), hidden) || !strings.Contains(text.String(), "redacted-") {
				t.Errorf("%q is not masked in\n%s", hidden, text.String())
			}
		}
	}
}

func TestANameStaysOneWordOfACommand(t *testing.T) {
	for name, want := range map[string]string{"a b; $(c) 'd'": "a b; $(c) 'd'", "--all": "NAME"} {
		advice := diagnosis(t, strings.Replace(noImage, "db", name, 1)).Findings[0].WayOut[0]
		if words, err := shell.Fields(advice, nil); err != nil || len(words) != 4 || words[2] != want {
			t.Errorf("%s gives %q, %v", advice, words, err)
		}
	}
}

func TestABrokenPartIsNeverTakenForHealth(t *testing.T) {
	const cut = `{"apiVersion": "v1", "items": [{"kind": "Pod",`
	if _, err := diagnose.Files([]string{"-"}, strings.NewReader(sound+cut)); err == nil || !strings.Contains(err.Error(), "stdin:9: the JSON is cut short") {
		t.Errorf("got %v", err)
	}
	if found := diagnosis(t, noPod, cut); len(found.Findings) != 1 || len(found.Warnings) != 1 {
		t.Errorf("got %+v", found)
	}
}

func TestFolders(t *testing.T) {
	folder := func(namesAndContents ...string) []string {
		dir := t.TempDir()
		for pair := range slices.Chunk(namesAndContents, 2) {
			path := filepath.Join(dir, pair[0])
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			if err := os.WriteFile(path, []byte(pair[1]), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		return []string{dir}
	}
	found, err := diagnose.Files(folder("a.txt", noService, "logs/b", noImage, "shot.png", "\x89PNG\x00", ".git/c", sound), nil)
	if err != nil || verdict(found) != "db=silent-resource-error" || len(found.Read) != 2 || len(found.Warnings) != 1 {
		t.Errorf("got %+v, %v", found, err)
	}
	for want, files := range map[string][]string{
		"holds no juju status": {"README", "hello"},
		"holds 2 runs":         {"a/trace.jsonl", "", "b/trace.jsonl", ""},
	} {
		if _, err := diagnose.Files(folder(files...), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for want, text := range map[string]string{
		"16 MiB":          strings.Repeat("\n", 16<<20+1),
		"100,000 objects": strings.Repeat("a 1/1 Running 0\n", 100_001),
		"nesting":         `{"kind":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}",
	} {
		if _, err := diagnose.Files([]string{"-"}, strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyARestartBeforeARolloutCanHaveCausedIt(t *testing.T) {
	const dump = `{"kind": "List", "items": [
{"kind": "Deployment", "metadata": {"name": "db", "labels": {"juju-app": "db"}, "annotations": {"deployment.kubernetes.io/revision": "3"}},
 "spec": {"replicas": 0, "template": {"spec": {"initContainers": [{"name": "juju-pod-init"}], "containers": [{"name": "db"}],
  "volumes": [{"name": "db-files", "configMap": {"items": [{"key": "a", "path": "a"}, {"key": "b", "path": "b"}]}}]}}}},
{"kind": "ReplicaSet", "metadata": {"name": "db-6fb98d58f7", "labels": {"juju-app": "db"}, "creationTimestamp": "2026-01-02T00:00:05Z"}}]}`
	for clock, want := range map[string]string{"00:00:02": "db=unsorted-files", "23:59:58": "db=unsorted-files", "00:00:13": "", "23:50:00": ""} {
		found := diagnosis(t, dump,
			`controller-0: 23:00:00 INFO juju.worker.caasunitprovisioner.runner start "db"`,
			"controller-0: "+clock+` INFO juju.worker.caasunitprovisioner.runner start "db"`,
			`unit-db-1: 00:00:20 INFO juju.worker.uniter.operation ran "install" hook`)
		if got := verdict(found); got != want {
			t.Errorf("a restart at %s gives %q, want %q", clock, got, want)
		}
	}
}

func TestACutTableHidesNoCauseThatIsShownElsewhere(t *testing.T) {
	for _, cause := range []string{
		"controller-0: 10:00:00 " + runner + `exited "db": quota exceeded`,
		"5m Warning FailedCreate statefulset/db quota exceeded",
	} {
		found := diagnosis(t, table("waiting 1 pg 7 10.152.0.9 no installing agent"), cause)
		if len(found.Findings) != 1 || !strings.Contains(found.Findings[0].Summary, "quota exceeded") {
			t.Errorf("with %q: %+v", cause, found.Findings)
		}
	}
}

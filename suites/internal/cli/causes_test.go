package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/squall/squall/model/defects"
)

// faulty holds, for each defect, a pattern for the write in which its mistake is made. Where the mistake is to leave
// something out, it is the write that should have been followed up.
var faulty = map[defects.Name]string{
	defects.UnsortedFiles:            `provisioner/\S+ +\S+ modified\n.*configMap\.items: \[`,
	defects.RBACRecreate:             `provisioner/\S+ +rolebinding/\S+ marked for deletion(.*\n)+.*rolebinding/\S+ added again`,
	defects.StatelessPodReport:       `pod/\S+ (marked for deletion|deleted)(.*\n)+.*caas-unit-provisioner/\S+ +unit \S+ dying`,
	defects.PVCLookupIgnoresID:       `provisioner/\S+ +statefulset/\S+ added again\n(.*\n)?.*volumeClaimTemplates`,
	defects.StorageWorkerOutlivesApp: `caas-storage-provisioner/\S+ started(.*\n)+.*application \S+ removed`,
	defects.AttachmentNotFound:       `storage \S+ \w+: detached(.*\n)+.*error: cannot get the attachment`,
	defects.UnitCounterSurvives:      `application \S+ removed(.*\n)+.*user +unit \S+/[1-9]\*? alive`,
	defects.ForceCleanupByName:       `clean-up \d+ .* queued(.*\n)+.*clean-up \d+ .* ended\n.*state-cleaner +(unit|application) `,
	defects.SilentResourceError:      `crashed: cannot fetch the image`,
	defects.StaleInstallingMessage:   `(charm|uniter/\S+) +unit \S+ alive: waiting \(installing agent\)`,
	defects.ServiceReset:             `provisioner/\S+ +service/\S+ modified\n +\.spec\.(type: "\w+" -> "ClusterIP"|ports)`,
	defects.OrphanStatefulSet:        `statefulset/\S+ added, and never deleted(.*\n)+.*application \S+ removed(.*\n)+.*juju deploy`,
	defects.EarlyScaleLost:           `provisioner/\S+ +statefulset/\S+ added.*\n +\.spec\.replicas: \d`,
	defects.DetachDeletesClaim:       `storage-provisioner +persistentvolumeclaim/\S+ marked for deletion`,
	defects.RefreshKeepsContainers:   `provisioner/\S+ +statefulset/\S+ modified\n(.*\n)*.*JUJU_CONTAINER_NAMES(.*\n)+.*pod/\S+ is not ready: CrashLoopBackOff`,
	defects.ConstraintsDropped:       `provisioner/\S+ +statefulset/\S+ (added|modified)`,
	defects.UpgradeNeedsStatefulSet:  `upgrade-database crashed: .*cannot find k8s artefact`,
	defects.UpgradeRerenders:         `provisioner/\S+ +statefulset/\S+ (added|modified)\n.*\.args.*--new-in`,
	defects.PodsOutliveRemoval:       `statefulset/\S+ added, and never deleted(.*\n)+.*state-cleaner +application \S+ removed`,
	defects.EarlyRemovalHangs:        `unit \S+ dying: .*agent allocating`,
	defects.StatefulSetNotRecreated:  `provisioner/\S+ +statefulset/\S+ added(.*\n)+.*kubectl delete statefulset/`,
	defects.NestedMounts:             `mounts after a start(.*\n)+.*mounts after a restart`,
}

func mustShowMistake(t *testing.T, defect defects.Name, story string) {
	t.Helper()
	if pattern := faulty[defect]; pattern == "" || !regexp.MustCompile(pattern).MatchString(story) {
		t.Errorf("what led to %s lacks %q:\n%s", defect, pattern, story)
	}
}

func TestTheReportOfEachDefectsScenarioShowsTheFaultyWrite(t *testing.T) {
	for _, d := range defects.All() {
		path := filepath.Join("../../../fixtures/regressions", string(d.Name)+".yaml")
		for _, seed := range []string{"1", "2", "3"} {
			found := squall(t, "run", path, "--seed", seed, "--format", "json").exits(t, exitHeld).summary(t).Scenarios[0].Expected
			mustShowMistake(t, d.Name, found.Story)
		}
	}
}

func TestTheReportOfEachDefectFoundBlindShowsTheFaultyWrite_Long(t *testing.T) {
	for _, d := range defects.All() {
		text := squall(t, "bugs", string(d.Name), "--seed", "3").exits(t, exitHeld).stdout
		head, story, _ := strings.Cut(text, "What led to it:")
		mustShowMistake(t, d.Name, story)
		mustContain(t, head, "Defect:  "+string(d.Name), d.Mechanism, "Report:  "+d.Provenance())
	}
}

func TestAnOlderServerShowsTheErrorOfThePodsCreation(t *testing.T) {
	found := squall(t, "run", "../../../fixtures/regressions/orphan-statefulset.yaml", "--format", "json").summary(t).Scenarios[0].Expected
	mustContain(t, found.Story, `statefulset/webapp failed to sync: Pod "webapp-0" is invalid`, "create Pod webapp-0 in StatefulSet webapp failed")
}

func TestEachDefectIsToldOnceAndListedAtTheEnd(t *testing.T) {
	args := []string{"check", "--defects", "attachment-not-found,storage-worker-outlives-app", "--seed", "1", "--runs", "40"}
	found := squall(t, append(args, "--format", "json")...).summary(t).Violations
	text := squall(t, args...).exits(t, exitViolated).stdout
	if len(found) < 4 || strings.Count(text, "VIOLATION of") != 2 || strings.Count(text, "LP 1946382") != 2 {
		t.Fatalf("want %d violations under two causes:\n%s", len(found), text)
	}
	for _, f := range found {
		mustContain(t, text, f.Message, "Replay: "+f.Replay+"\n", f.Reported[f.Defects[0]])
	}
	list := regexp.MustCompile(`\nFindings:\n  1\. quiet-workers by \S+ \(attachment-not-found, \d+ violations\): .*\n` +
		`  2\. no-leaks by \S+ \(storage-worker-outlives-app, \d+ violations\): .*\n\nFAIL: .*\n$`)
	if !list.MatchString(text) {
		t.Errorf("it does not end with the list:\n%s", text)
	}
}

func TestAnEndWithNoWorkloadDiffersOnlyInThat(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp", "settle", "kubectl delete statefulset/webapp", "fault reboot controller"))
	text := squall(t, "run", "s.yaml", "--seed", "1", "--defects", "statefulset-not-recreated").exits(t, exitViolated).stdout
	mustContain(t, text, "Broken:  statefulset/webapp is there in the end, but is missing with no faults")
	if strings.Contains(strings.ToLower(text), "incarnation") {
		t.Errorf("an id that both ends drew is told as a difference:\n%s", text)
	}
}

func TestThePagesNameTheDefectAndItsReport(t *testing.T) {
	inFolder(t)
	args := []string{"check", "--defects", "attachment-not-found", "--seed", "1", "--runs", "30", "--out", "out", "--format", "json"}
	found := squall(t, args...).exits(t, exitViolated).summary(t).Violations
	index := read(t, "out/index.html")
	if len(found) < 2 || strings.Count(index, "LP 1946382") != 1 || strings.Count(index, "The same cause:") != len(found)-1 {
		t.Errorf("want %d findings under one defect:\n%s", len(found), index)
	}
	mustContain(t, read(t, filepath.Join(found[1].Dir, "report.html")), "<strong>attachment-not-found</strong>", "LP 1946382", "What led to it")
}

func TestTheUnitThatIsStuckIsShownAmongMany(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp -n 8", "juju add-unit webapp"))
	found := squall(t, "run", "s.yaml", "--seed", "1", "--defects", "early-scale-lost", "--format", "json").summary(t).Violations
	if len(found) == 0 {
		t.Fatal("the scale was not lost")
	}
	mustContain(t, found[0].Story, "unit webapp/8 alive", ".spec.replicas: 8")
}

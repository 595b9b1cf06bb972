package hosted

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func TestATopicLeavesOutNamesAndKeys(t *testing.T) {
	for path, want := range map[string]string{
		"statefulset/db.a .spec.template.spec.containers[db].image": "statefulset .spec.template",
		"secret/db in other .data.password":                         "secret .data",
		"database/db .status.members[0]":                            "database .status.members",
		"the earlier user of persistentvolumeclaim/data-db-1":       "the earlier user of persistentvolumeclaim",
	} {
		if got := topicOf(path); got != want {
			t.Errorf("%s: %q", path, got)
		}
	}
}

func TestAUsersMarkInAnImmutableFieldMayKeepItsFirstValue(t *testing.T) {
	e := &ending{ledger: &ledger{accepted: []write{{mentions: map[string]bool{"blue": true}}}}}
	for path, want := range map[string]bool{
		".spec.volumeClaimTemplates[0].metadata.annotations.colour": true,
		".spec.template.metadata.annotations.colour":                false,
	} {
		if e.isHistoric(&appsv1.StatefulSet{}, path, "blue") != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestTheLatestGenerationIsTheSameWhateverItsNumber(t *testing.T) {
	const path = ".status.observedGeneration"
	end := func(observed string, generation int64) string {
		return lasting(map[string]string{path: observed}, generation)[path]
	}
	if end("23", 23) != end("24", 24) || end("23", 23) == end("23", 24) {
		t.Errorf("they end as %q and %q, and one that is behind as %q", end("23", 23), end("24", 24), end("23", 24))
	}
}

func TestPodsThatWereOnlyStoppedWereNotRestartedForTheirConfiguration(t *testing.T) {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}
	key := sim.KeyOf(config)
	for _, runsAgain := range []bool{false, true} {
		m := newMembers(&judge.History{Objects: sim.NewCache()})
		m.edited[setting{key, "a"}] = true
		if runsAgain {
			m.started[sim.Key{Kind: kind.Pod, Name: "db-0"}] = map[sim.Key]kind.Object{key: config}
		}
		m.observe(sim.Event{Fact: judge.Settled{}})
		if m.restarts[setting{key, "a"}] != runsAgain || m.restarts[setting{key, "b"}] {
			t.Errorf("a pod runs again: %t, and it is restarted for %v", runsAgain, m.restarts)
		}
	}
}

func TestOnlyTheSpellingOfAnAmountMayDiffer(t *testing.T) {
	for _, c := range []struct {
		path, one, other string
		same             bool
	}{
		{".spec.resources.limits.cpu", "2000m", "2", true},
		{".spec.resources.requests.cpu", "0.5", "500m", true},
		{".spec.size", "1024Mi", "1Gi", true},
		{".spec.interval", "5m", "5m0s", true},
		{".spec.resources.limits.cpu", "200m", "2", false},
		{".spec.version", "1.10", "1.1", false},
	} {
		if same := respelt(c.path, c.one) == respelt(c.path, c.other); same != c.same {
			t.Errorf("%+v", c)
		}
	}
}

package hosted

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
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

package judge

import (
	"slices"
	"strconv"
	"testing"

	"github.com/squall/squall/properties/internal/fieldpath"
)

func differs(own, twin End) Breach {
	return own.Differs(twin, fieldpath.Differences(twin.Fields, own.Fields), "with no faults")
}

func TestAWholeObjectIsToldFirstAndOnce(t *testing.T) {
	own := End{Fields: map[string]string{"configmap/web .data.a": "1", "the number of job/load-*": "1"}}
	twin := End{Fields: map[string]string{
		"configmap/web .data.a": "2", "deployment/web .apiVersion": "apps/v1", "deployment/web .spec.replicas": "1", "the number of deployment/web": "1",
	}}
	b := differs(own, twin)
	also := []string{"job/load-* is there in the end, but is missing with no faults", "configmap/web .data.a ends as 1, but as 2 with no faults"}
	if b.Message != "deployment/web is missing in the end, but is there with no faults" || !slices.Equal(b.Also, also) {
		t.Errorf("%q, and %q", b.Message, b.Also)
	}
}

func TestAPlaceholderIsToldInWords(t *testing.T) {
	drawn := map[string]string{"INCARNATION": "the id of this deployment"}
	own := End{Drawn: drawn, Fields: map[string]string{"service/web .metadata.annotations.id": "INCARNATION"}}
	b := differs(own, End{Fields: map[string]string{}})
	if b.Message != "service/web .metadata.annotations.id ends as <the id of this deployment>, but as (none) with no faults" {
		t.Error(b.Message)
	}
}

func TestManyDifferencesAreCounted(t *testing.T) {
	own := End{Fields: map[string]string{}}
	for i := range 9 {
		own.Fields["configmap/web .data."+strconv.Itoa(i)] = "x"
	}
	if also := differs(own, End{Fields: map[string]string{}}).Also; len(also) != 6 || also[5] != "and 3 more" {
		t.Errorf("%q", also)
	}
}

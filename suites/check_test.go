package suites_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/squall/squall/suites"
)

// This is the whole of a user's test.
func TestExampleBundle(t *testing.T) {
	suites.Check(t, suites.Options{Runs: 20}, "../fixtures/examples/shop.yaml")
}

type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Error(args ...any) { r.failure += fmt.Sprint(args...) }

func TestCheckFailsTheTestWithTheShrunkSteps(t *testing.T) {
	t.Setenv("SQUALL_SEED", "5")
	r := &recorder{TB: t}
	summary := suites.Check(r, suites.Options{Juju: "3.1", Faults: []string{"reboot"}, Commands: []string{}, Runs: 10}, "../fixtures/examples/shop.yaml")
	for _, want := range []string{"VIOLATION of foreign-fields-kept by gateway", "juju deploy gateway\n    settle\n    fault reboot", "service-reset: hit"} {
		if !strings.Contains(r.failure, want) {
			t.Errorf("no %q in:\n%s", want, r.failure)
		}
	}
	if summary.Seed != 5 {
		t.Errorf("the seed is %d, want the environment's", summary.Seed)
	}
}

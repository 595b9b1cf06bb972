package suites_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites"
)

const exampleCharms = "examples/charms"

var (
	charmRuns  = flag.Int("charm-runs", 8, "how many runs the example charms must pass")
	charmSeed  = flag.Uint64("charm-seed", 1, "the seed of the searches of the example charms")
	allVariant = flag.Bool("all-variants", false, "search for every variant of the example charms, and shrink it")
)

// variants holds, for each mistake, the steps that show it, the invariant that they break, and a pattern for the hook
// or the write in which the mistake is made.
var variants = map[string]struct{ steps, invariant, faulty string }{
	"set-order-in-databag": {
		"fault map-reorder; juju add-unit stock -n 2", "no-churn", `effect of stock/\d in \S+: changes the key endpoints .*\n +- stock.*\n +\+ stock`,
	},
	"set-order-in-file": {
		"fault map-reorder; juju add-unit shop", "no-churn", `effect of shop/\d in \S+: changes the file /etc/shop/shop.conf .*(\n.*)+- member`,
	},
	"missed-pebble-ready": {
		"settle; fault container-restart stock/0 store", "same-end-state", `hook of stock/\d begins: store-pebble-ready`,
	},
	"unguarded-pebble-call":       {"fault slow-start shop/0 1m", "hooks-succeed", `hook of shop/\d fails: `},
	"stored-state-outlives-files": {"settle; fault reboot node", "same-end-state", `adds the file /etc/shop/shop.conf(.*\n)+.*begins: web-pebble-ready`},
	"follower-writes":             {"juju add-unit stock", "hooks-succeed", `hook of stock/\d fails: replicas-relation-joined`},
	"ignored-departure": {
		"juju add-unit stock; settle; juju remove-unit stock --num-units 1", "as-asked", `hook of stock/0 begins: replicas-relation-departed`,
	},
	"leaving-unit-deletes-shared": {
		"settle; juju remove-unit shop --num-units 1", "no-churn", `hook of shop/\d begins: remove\n.*service/shop-lb deleted`,
	},
}

func mustShowMistake(t *testing.T, name string, f *report.Finding) {
	t.Helper()
	if faulty := variants[name].faulty; !regexp.MustCompile(faulty).MatchString(f.Story) {
		t.Errorf("%s, and what led to it lacks %s:\n%s", f.Message, faulty, f.Story)
	}
}

// withVariant returns a copy of the examples with one mistake in it.
func withVariant(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(exampleCharms)); err != nil {
		t.Fatal(err)
	}
	apply := exec.Command("git", "apply", filepath.Join("variants", name+".patch"))
	apply.Dir, apply.Env = dir, append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return dir
}

func mustRunCode(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, charm.ErrCannotRun) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func loadCharms(t *testing.T, path string) *juju.Search {
	t.Helper()
	search, err := juju.Load(juju.Inputs{Paths: []string{path}, CharmCode: true})
	mustRunCode(t, err)
	return search
}

func playCharms(t *testing.T, dir, steps string) *report.Summary {
	t.Helper()
	file := "version: 1\ncharm-code: true\nsteps:\n  - juju deploy bundle.yaml\n  - " + strings.ReplaceAll(steps, "; ", "\n  - ")
	s, err := juju.ParseScenario(filepath.Join(dir, "s.yaml"), []byte(file), juju.Inputs{}, nil)
	mustRunCode(t, err)
	summary := report.New(1)
	if _, err := s.Play(t.Context(), juju.Options{Seed: 1}, summary); err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestTheExampleCharmsPass(t *testing.T) {
	bundle := filepath.Join(exampleCharms, "bundle.yaml")
	loadCharms(t, bundle)
	summary := suites.Check(t, suites.Options{CharmCode: true, Runs: *charmRuns, Seed: *charmSeed}, bundle)
	if len(summary.Warnings) > 1 || len(summary.NotModelled) > 0 || summary.Checked["hooks-succeed"].Judged < 10**charmRuns {
		t.Errorf("the pass rests on %+v, with the warnings %q", summary.Checked["hooks-succeed"], summary.Warnings)
	}
}

func TestEachVariantOfTheExampleCharmsIsCaught(t *testing.T) {
	if patches, _ := filepath.Glob(filepath.Join(exampleCharms, "variants", "*")); len(patches) != len(variants) {
		t.Errorf("there are %d patches for %d variants", len(patches), len(variants))
	}
	for name, v := range variants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			found := playCharms(t, withVariant(t, name), v.steps).Violations
			if len(found) == 0 || found[0].Invariant != v.invariant || found[0].Cause != "charm" {
				t.Fatalf("want the charm to break %s, and got %+v", v.invariant, found)
			}
			mustShowMistake(t, name, found[0])
		})
	}
}

func TestVariantsOfTheExampleCharmsAreFoundBlind_Long(t *testing.T) {
	for name := range variants {
		if !*allVariant && name != "follower-writes" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			search := loadCharms(t, filepath.Join(withVariant(t, name), "bundle.yaml"))
			summary, err := search.Check(t.Context(), juju.Options{Seed: *charmSeed, Runs: 200, StopAtFirst: true})
			if err != nil || len(summary.Violations) == 0 {
				t.Fatalf("nothing was found: %v", err)
			}
			f := summary.Violations[0]
			t.Logf("run %d, %d steps: %s: %s\n%s", f.Run, len(f.Steps), f.Invariant, f.Message, strings.Join(f.Steps, "\n"))
			if len(f.Steps) > 8 || f.Cause != "charm" || f.Inexact != "" {
				t.Errorf("it has %d steps, the cause %s, and is inexact in %q", len(f.Steps), f.Cause, f.Inexact)
			}
			mustShowMistake(t, name, f)
		})
	}
}

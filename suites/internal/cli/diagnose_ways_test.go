package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose"
)

const waysOut = "../../../fixtures/ways-out"

// leaveNoSymptom are the defects after which a model is as sound as before. docs/diagnose.md says why.
var leaveNoSymptom = []defects.Name{defects.StorageWorkerOutlivesApp, defects.AttachmentNotFound, defects.ForceCleanupByName}

func TestEachDefectIsNamedAndItsWayOutWorks(t *testing.T) {
	proveWaysOut(t, 1, "web", strings.NewReplacer())
}

func TestEachWayOutWorksWithOtherCharmsNamesAndSeeds_Long(t *testing.T) {
	bystanders := "steps:\n  - juju deploy keeper bystander\n  - juju deploy webapp shop -n 2\n  - settle\n"
	proveWaysOut(t, 2, "shop-db2", strings.NewReplacer("steps:\n", bystanders,
		"sample-sidecar-store", "webapp", "sample-v3-store", "keeper", "sample-v2-rbac", "dashboard", "gateway", "sample-sidecar-lb"))
	proveWaysOut(t, 3, "ab-operator", strings.NewReplacer("steps:\n", bystanders, "-store", "-store-logs", "-n 2", "-n 2 --trust"))
}

// proveWaysOut plays each scenario up to its way out, holds the rest to the advice, and then plays it all.
func proveWaysOut(t *testing.T, seed int, name string, vary *strings.Replacer) {
	t.Helper()
	varied := func(file string) string {
		return regexp.MustCompile(`\bweb\b`).ReplaceAllString(vary.Replace(read(t, filepath.Join(waysOut, file))), name)
	}
	for _, d := range defects.All() {
		if slices.Contains(leaveNoSymptom, d.Name) {
			continue
		}
		whole, manifest := varied(string(d.Name)+".yaml"), varied("empty-statefulset.json")
		t.Run(fmt.Sprint(d.Name, "/", seed), func(t *testing.T) {
			broken, rest, _ := strings.Cut(whole, "  # The way out.\n")
			taken, _, _ := strings.Cut(rest, "  # It has recovered.\n")
			inFolder(t, "broken.yaml", broken, "whole.yaml", whole, "empty-statefulset.json", manifest)

			squall(t, "run", "broken.yaml", "--seed", fmt.Sprint(seed), "--out", "before").exits(t, exitHeld)
			found := diagnosed(t, exitViolated, "before").Findings
			i := slices.IndexFunc(found, func(f diagnose.Finding) bool { return f.Application == name || f.Application == "csi-node" })
			if found[0].Defect != string(d.Name) || i < 0 || found[i].Defect != string(d.Name) {
				t.Fatalf("found %+v", found)
			}
			mustFollow(t, found[i].WayOut, taken)

			played := squall(t, "run", "whole.yaml", "--seed", fmt.Sprint(seed), "--out", "after").exits(t, exitHeld)
			if strings.Contains(played.stderr, "refused") {
				t.Error(played.stderr)
			}
			diagnosed(t, exitHeld, "after")
		})
	}
}

// mustFollow checks that some steps are the advice. A comment stands for one step, and a placeholder for any text.
func mustFollow(t *testing.T, advice []string, taken string) {
	t.Helper()
	var steps []string
	if err := yaml.Unmarshal([]byte(taken), &steps); err != nil {
		t.Fatal(err)
	}
	for _, line := range advice {
		command, file, isSaved := strings.Cut(line, " > ")
		switch {
		case isSaved:
			if saved, _ := os.ReadFile(file); wordsOf(t, command)[1]+"\n" != string(saved) {
				t.Errorf("%s holds %s, and the advice is %s", file, saved, line)
			}
			continue
		case strings.HasPrefix(line, "# Change the charm"), strings.HasPrefix(line, "# Restore the data"): // Outside the model.
			continue
		case len(steps) == 0:
			t.Fatalf("no step is left for %s", line)
		case strings.HasPrefix(line, "# Wait") && steps[0] != "settle":
			t.Errorf("the step is %s, and the advice is %s", steps[0], line)
		case !strings.HasPrefix(line, "#"):
			pattern := placeholder.ReplaceAllString(regexp.QuoteMeta(strings.Join(wordsOf(t, line), " ")), `\S+`)
			if !regexp.MustCompile("^" + pattern + "$").MatchString(strings.Join(wordsOf(t, steps[0]), " ")) {
				t.Errorf("the step is %s, and the advice is %s", steps[0], line)
			}
		}
		steps = steps[1:]
	}
	if len(steps) > 0 {
		t.Errorf("nothing in %q advises %q", advice, steps)
	}
}

var placeholder = regexp.MustCompile(`\b(?:CHARM|IMAGE|SCALE)\b`)

func wordsOf(t *testing.T, command string) []string {
	t.Helper()
	words, err := shell.Fields(command, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	return words
}

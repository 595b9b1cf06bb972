package juju

import (
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
)

// A search that never reaches something would pass for the wrong reason.
func TestAFewHundredRunsReachEverything_Long(t *testing.T) {
	reached := map[string]int{}
	scenarios := generate.Generator(space{verbs: Commands(), faults: subject.Available(jujuSubject{}, faults.All())}.generate)
	for run := range 400 {
		seed := campaign.RunSeed(1, run)
		result, err := play.Play(t.Context(), play.Case{Subject: jujuSubject{}, Seed: seed, Steps: scenarios.FromSeed(seed)}, play.Options{Record: true})
		if err != nil {
			t.Fatal(err)
		}
		for fault := range result.Struck {
			reached["fault "+fault]++
		}
		tally(reached, result.Events)
	}

	var wanted []string
	for _, f := range subject.Available(jujuSubject{}, faults.All()) {
		wanted = append(wanted, "fault "+f.Name)
	}
	for _, verb := range slices.DeleteFunc(Commands(), model.Verb.NeedsCode) {
		wanted = append(wanted, "accepted "+string(verb), "mid-flight "+string(verb))
	}
	for _, f := range sampleFeatures {
		wanted = append(wanted, "feature "+f.name)
	}
	for _, mode := range sampleModes {
		wanted = append(wanted, "feature "+mode)
	}
	for _, what := range append(wanted, "late write", "name used again") {
		if reached[what] == 0 {
			t.Errorf("never reached: %s", what)
		}
	}
	t.Log(reached)
}

// The commands and the invariant that the search above cannot reach need a charm's code.
func TestASearchOfACharmsCodeReachesWhatOnlyItCan_Long(t *testing.T) {
	dir := t.TempDir()
	probe{}.write(t, dir)
	search, err := Load(Inputs{Paths: []string{dir}, CharmCode: true})
	mustRunCode(t, err)
	summary, err := search.Check(t.Context(), Options{Seed: 1, Runs: 30})
	if err != nil || summary.Verdict != report.Pass {
		t.Fatalf("%v: %+v", err, summary)
	}
	for _, verb := range []model.Verb{model.Run, model.AddSecret, model.UpdateSecret, model.GrantSecret} {
		if summary.Commands["juju "+string(verb)] == 0 {
			t.Errorf("never reached: %s, in %v", verb, summary.Commands)
		}
	}
	if summary.Checked[hooksSucceedName].Judged == 0 {
		t.Errorf("%s judged nothing", hooksSucceedName)
	}
}

// tally takes a command for mid-flight if something was changing within the second before it.
func tally(reached map[string]int, events []sim.Event) {
	var lastChange sim.Event
	var deployed []string
	for i, e := range events {
		switch fact := e.Fact.(type) {
		case judge.Step:
			words := strings.Fields(fact.Text)
			verb := words[0]
			if verb == "juju" {
				verb = words[1]
			}
			if _, refused := events[i+1].Fact.(judge.Refused); !refused {
				reached["accepted "+verb]++
				if lastChange.Seq > 0 && (e.At-lastChange.At).Seconds() < 1 {
					reached["mid-flight "+verb]++
				}
			}
		case model.Command:
			if fact.Verb != model.Deploy {
				continue
			}
			for feature := range strings.SplitSeq(fact.Source, "-") {
				reached["feature "+feature]++
			}
			if slices.Contains(deployed, fact.Target) {
				reached["name used again"]++
			}
			deployed = append(deployed, fact.Target)
		case sim.Change:
			if fact.Late {
				reached["late write"]++
			}
			if e.At > 0 && e.By.Role != sim.User {
				lastChange = e
			}
		}
	}
}

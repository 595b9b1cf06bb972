package hosted

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
)

func fleet(t *testing.T) *Subject {
	t.Helper()
	s, err := open(t, Config{
		CRDs: []string{"../../testdata/fleet/crd"}, Objects: Files("../../testdata/fleet/samples/variants"),
		Steps: []Step{ChangesFromCRD()}, Start: func(context.Context, *rest.Config) error { return nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// scalesDownAndUp also wants each count to be small.
func scalesDownAndUp(t *testing.T, steps []play.Step) (did bool) {
	t.Helper()
	const atFirst = 2
	now, wentDown := atFirst, false
	for _, step := range steps {
		switch words := step.Words; {
		case words[0] == "create":
			now, wentDown = atFirst, false
		case words[0] == setVerb && words[2] == ".spec.replicas":
			next, _ := strconv.Atoi(words[3])
			if next < 1 || next > 3 {
				t.Fatalf("it takes the step %s", step)
			}
			did, wentDown, now = did || (wentDown && next > now), wentDown || next < now, next
		}
	}
	return did
}

func TestGenerate_ScalesDownAndUpOftenAndEndsEachPause(t *testing.T) {
	const runs = 300
	s, scaled, pausing := fleet(t), 0, 0
	for seed := range uint64(runs) {
		steps, paused := s.Generate(generate.Draw{Tape: &generate.Tape{Seed: seed}}), false
		if scalesDownAndUp(t, steps) {
			scaled++
		}
		for _, step := range steps {
			if step.Words[0] == "delete" || strings.Contains(step.String(), ".spec.paused") {
				paused = strings.HasSuffix(step.String(), " true")
			}
			if paused {
				pausing++
			}
		}
		if paused {
			t.Fatalf("seed %d ends paused: %v", seed, steps)
		}
	}
	if scaled < runs/5 || pausing == 0 {
		t.Errorf("%d of %d runs scale down and up, and %d steps are paused", scaled, runs, pausing)
	}
}

func TestTours_VisitAFewFields(t *testing.T) {
	tour, fields := fleet(t).Tours(generate.Draw{})[0], map[string]bool{}
	for _, step := range tour {
		if step.Words[0] == setVerb {
			fields[step.Words[2]] = true
		}
	}
	if len(fields) != touredFields || !scalesDownAndUp(t, tour) {
		t.Errorf("the tour is %v", tour)
	}
}

func TestIsHistoric_CoversAnAnnotationOfAClaimTemplate(t *testing.T) {
	e := &ending{ledger: &ledger{accepted: []write{{mentions: map[string]bool{"a": true}}}}}
	for path, want := range map[string]bool{
		".spec.volumeClaimTemplates[0].metadata.annotations.team": true, ".spec.template.metadata.annotations.team": false,
	} {
		if e.isHistoric(&appsv1.StatefulSet{}, path, "a") != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}

func TestEdit_ShrinksToEarlierValues(t *testing.T) {
	s := fleet(t)
	steps, err := s.parseEdit(scenario.Step{Words: strings.Fields("set fleet/north .spec.replicas 3")})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(steps[0].Simpler()); got != "[set fleet/north .spec.replicas 1 set fleet/north .spec.replicas 2]" {
		t.Errorf("it shrinks to %s", got)
	}
}

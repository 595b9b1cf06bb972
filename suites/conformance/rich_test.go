package conformance

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/kind"
)

func TestRichObjectsAgreeWithEnvtest_Long(t *testing.T) {
	seen, outcomes := reporter{}, map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*requestCount/2/requestsPerSequence; seed++ {
		simulated, actual := bothSides(t, uint64(seed))
		w, story := newWalk(seed), []string{fmt.Sprint("seed ", seed)}
		w.prepare(simulated.World)
		w.prepare(actual.World)
		for range requestsPerSequence {
			build, accepted := w.next()
			ourRequest, _ := build(simulated.Objects())
			theirRequest, text := build(actual.Objects())
			if w.isUnanswerable(actual.Objects()) {
				continue
			}
			ours, ourMessage := simulated.send(func() sim.Request { return ourRequest })
			theirs, theirMessage := actual.send(func() sim.Request { return theirRequest })
			outcomes[theirs["error"]]++
			differences := ours.differences(theirs)
			if len(differences) > 0 && !isKnownRefusal(ourRequest, ourMessage, theirMessage) {
				seen.report(t, strings.Join(append(story, text), "\n"), append(differences, "simulated: "+ourMessage, "real: "+theirMessage))
			}
			if len(differences) > 0 && !ourRequest.DryRun {
				break
			}
			if len(differences) == 0 && theirs["error"] == "" {
				accepted()
			}
			if len(actual.changes) > 0 {
				story = append(story, text)
			}
		}
		simulated.Close()
		actual.Close()
	}
	t.Logf("outcomes: %v", outcomes)
	if outcomes[""] < outcomes["422 Invalid"]/2 || outcomes["422 Invalid"] < outcomes[""]/5 {
		t.Errorf("a good share of objects should be accepted, and a good share refused: %v", outcomes)
	}
}

// noteFields records which fields of which structs a value has set.
func noteFields(v reflect.Value, set map[string]bool) {
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		noteFields(v.Elem(), set)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			noteFields(v.Index(i), set)
		}
	case v.Kind() == reflect.Struct && !isLeaf(v.Type()):
		for f, value := range v.Fields() {
			if !value.IsZero() {
				set[step{v.Type(), f}.String()] = true
				noteFields(value, set)
			}
		}
	}
}

// neverAccepted are the fields that no object can be created with.
var neverAccepted = regexp.MustCompile(`EphemeralContainer|FileKey`)

// It fails if a type gains a field that the editor cannot set, or for which the pools have no valid value.
func TestEveryFieldIsSentAndAccepted(t *testing.T) {
	world := sim.New(sim.Options{NoDigest: true})
	defer world.Close()
	must(0, cluster.AttachMemory(world))
	must(world.Do(tester, sim.Write(sim.VerbCreate, decode(kind.Namespace, []byte(`{"metadata":{"name":"default"}}`)))))
	newWalk(0).prepare(world)
	all, sent, accepted := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for seed := range origins {
		w := newWalk(seed)
		for _, field := range w.fields {
			name := field[0].last().String()
			all[name] = true
			done := func() bool { return accepted[name] || (sent[name] && neverAccepted.MatchString(name)) }
			for attempt := 0; attempt < 100 && !done(); attempt++ {
				o := w.draft.DeepCopyObject().(kind.Object)
				for _, r := range w.near(field) {
					editor{Rand: w.Rand}.edit(reflect.ValueOf(o).Elem(), r)
				}
				o.SetName("o")
				o.SetNamespace(metav1.NamespaceDefault)
				noteFields(reflect.ValueOf(o), sent)
				if _, err := world.Do(tester, requestFor("try", nil, o)); err == nil {
					noteFields(reflect.ValueOf(o), accepted)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !sent[name] || accepted[name] == neverAccepted.MatchString(name) {
			t.Errorf("%s: sent %v, accepted %v", name, sent[name], accepted[name])
		}
	}
	t.Logf("%d fields", len(all))
}

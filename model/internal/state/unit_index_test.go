package state

import (
	"slices"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

func TestTheIndexAndStatusFollowEveryUnit(t *testing.T) {
	for seed := range uint64(20) {
		w := sim.New(sim.Options{Seed: seed})
		st, shown, random := New(w, defects.Switch()), status.NewModel(), w.Rand("test")
		w.Observe(func(e sim.Event) { shown.Apply(e.Fact) })
		app := &Application{Name: "a", Charm: &charm.Charm{Sidecar: seed%2 == 0}, Scale: 3}
		st.CommitNow(sim.Identity{}, app, func() { st.Deploy(app) })
		for step := range 200 {
			st.CommitNow(sim.Identity{}, app, func() { changeSomething(st, app, random, strconv.Itoa(step)) })
			checkIndex(t, app)
			for _, u := range app.Units {
				got := shown.Units("a")[slices.Index(app.Units, u)]
				if got.Life != u.Life || got.Leader != (app.Leader == u) || got.Workload != st.workloadStatus(u) {
					t.Fatalf("seed %d, step %d: status still says %s", seed, step, got)
				}
			}
		}
	}
}

func changeSomething(st *State, app *Application, random *sim.Rand, id string) {
	if len(app.Units) == 0 || random.Percent(20) {
		st.SetScale(app, random.IntN(6))
		return
	}
	switch u := app.Units[random.IntN(len(app.Units))]; random.IntN(6) {
	case 0:
		u.Cloud = Cloud{ProviderID: id, Pod: types.UID(id), Container: status.Info{Current: Running}}
		u.Touch()
	case 1:
		st.DestroyUnit(u)
	case 2:
		st.RemoveUnit(u)
	case 3:
		st.Attach(u, app, Claim{UID: types.UID(id), Name: id})
	case 4:
		app.Failures[Workload] = []string{"", "failed"}[random.IntN(2)]
	default:
		for _, attachment := range app.DyingAttachments() {
			st.RemoveAttachment(attachment)
		}
	}
}

func checkIndex(t *testing.T, app *Application) {
	t.Helper()
	holds := func(name string, got []*Unit, belongs func(*Unit) bool) {
		want := slices.DeleteFunc(slices.Clone(app.Units), func(u *Unit) bool { return !belongs(u) })
		if !slices.Equal(got, want) {
			t.Fatalf("%s has %d units, want %d", name, len(got), len(want))
		}
	}
	index := &app.index
	holds("alive", index.alive, (*Unit).Alive)
	holds("leaving", index.leaving, func(u *Unit) bool { return !u.Alive() })
	holds("dying", index.dying, func(u *Unit) bool { return u.Life == status.Dying })
	holds("running", index.running, func(u *Unit) bool { return u.Alive() && u.Container.Current == Running })
	holds("unassigned", index.unassigned, func(u *Unit) bool { return u.Alive() && u.ProviderID == "" })
	holds("detaching", index.detaching, func(u *Unit) bool {
		return slices.ContainsFunc(u.Attachments, (*Attachment).dying)
	})
	for id, u := range index.byProviderID {
		holds("an id", []*Unit{u}, func(other *Unit) bool { return other.Alive() && other.ProviderID == id })
	}
	for pod, units := range index.byPod {
		holds("a pod", units, func(u *Unit) bool { return u.Pod == pod })
	}
}

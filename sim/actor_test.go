package sim_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

var errCrash = errors.New("crash")

func TestAnotherActorCanComeBetweenTwoCalls(t *testing.T) {
	orders := map[string]bool{}
	for seed := range uint64(100) {
		w, _ := simtest.WithServer(t, seed)
		order := ""
		w.Observe(func(e sim.Event) { order += e.By.Name })
		w.Go(subject("a"), func(a *sim.Actor) error { return errors.Join(create(a, "a1"), create(a, "a2")) })
		w.Go(subject("b"), func(a *sim.Actor) error { return create(a, "b") })
		w.Quiesce()
		orders[order] = true
	}
	simtest.Sequence(t, "interleavings", slices.Sorted(maps.Keys(orders)), "aab", "aba", "baa")
}

func TestAKilledActorsDeferredCallsReachNothing(t *testing.T) {
	w := served(t)
	unwound, events := false, 0
	w.Observe(func(sim.Event) { events++ })
	victim := w.Go(subject("victim"), func(a *sim.Actor) (err error) {
		defer func() { unwound = true }()
		defer a.Publish(sim.Log{Message: "last words"})
		defer a.Go("heir", func(a *sim.Actor) error { return create(a, "heir") })
		defer func() { err = create(a, "direct") }()
		defer func() {
			_, err = a.Client().CoreV1().ConfigMaps("default").Create(t.Context(), simtest.ConfigMap("typed"), metav1.CreateOptions{})
		}()
		return idle(a)
	})
	w.After(time.Second, func() { victim.Kill(errCrash) })
	w.RunFor(time.Minute)
	simtest.Equal(t, "unwound", unwound, true)
	simtest.Equal(t, "events", events, 0)
}

func TestChildrenEndWithTheirParent(t *testing.T) {
	w := simtest.New(t, 1)
	var reason error
	play(w, func(a *sim.Actor) error {
		a.Go("child", func(a *sim.Actor) error {
			a.Go("grandchild", idle).OnExit(func(err error) { reason = err })
			return idle(a)
		})
		a.Sleep(time.Second)
		return nil
	})
	simtest.Equal(t, "the grandchild's end", reason, sim.ErrParentEnded)
}

func TestAnActorCanKillItselfOrItsParent(t *testing.T) {
	for _, target := range []string{"child", "parent"} {
		t.Run(target, func(t *testing.T) {
			w := served(t)
			unwound := false
			parent := w.Go(subject("parent"), func(parent *sim.Actor) error {
				parent.Go("child", func(a *sim.Actor) error {
					defer func() { unwound = true }()
					map[string]*sim.Actor{"child": a, "parent": parent}[target].Kill(errCrash)
					return create(a, "posthumous")
				})
				return idle(parent)
			})
			w.RunFor(time.Minute)
			simtest.Equal(t, "parent alive", parent.Alive(), target == "child")
			simtest.Equal(t, "unwound", unwound, true)
			simtest.Sequence(t, "objects", configMaps(w))
		})
	}
}

func TestAnEarlyWakeEndsOneWaitAndNoSleep(t *testing.T) {
	w := simtest.New(t, 1)
	var at []time.Duration
	note := func() { at = append(at, w.Now().Truncate(time.Second)) }
	a := w.Go(subject("waiter"), func(a *sim.Actor) error {
		a.Sleep(10 * time.Second)
		note()
		a.Wait()
		note()
		a.WaitAtMost(5 * time.Second)
		note()
		a.WaitAtMost(time.Hour)
		note()
		return nil
	})
	for _, d := range []time.Duration{1, 2, 20} {
		w.After(d*time.Second, a.Wake)
	}
	w.RunFor(time.Minute)
	simtest.Sequence(t, "times", at, 10*time.Second, 10*time.Second, 15*time.Second, 20*time.Second)
}

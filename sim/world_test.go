package sim_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func subject(name string) sim.Identity { return sim.Identity{Name: name, Role: sim.Subject} }

func served(t *testing.T) simtest.World {
	t.Helper()
	w, _ := simtest.WithServer(t, 1)
	return w
}

// play runs an actor to its end. The actor must not end the test itself: it is not on the test's goroutine.
func play(w simtest.World, run func(a *sim.Actor) error) {
	w.T.Helper()
	result := errors.New("the actor did not end")
	w.Go(subject("player"), run).OnExit(func(err error) { result = err })
	w.RunFor(time.Hour)
	simtest.Check(w.T, result)
}

func create(a *sim.Actor, name string) error {
	_, err := a.Do(sim.Write(sim.VerbCreate, simtest.ConfigMap(name)))
	return err
}

func idle(a *sim.Actor) error {
	for {
		a.Wait()
	}
}

func configMaps(w simtest.World) []string { return simtest.Names(w.Objects().List(kind.ConfigMap)) }

func TestTheSeedDecidesTheDigest(t *testing.T) {
	digest := func(seed uint64) uint64 {
		w, _ := simtest.WithServer(t, seed)
		for _, name := range []string{"a", "b", "c"} {
			w.Go(subject(name), func(a *sim.Actor) error { return create(a, name) })
		}
		w.Quiesce()
		return w.Digest()
	}
	simtest.Equal(t, "digest of a replay", digest(1), digest(1))
	simtest.Equal(t, "another seed has the same digest", digest(1) == digest(2), false)
}

func TestTimersFireByTimeAndThenByAge(t *testing.T) {
	w := simtest.New(t, 1)
	var fired []int
	for i, seconds := range []time.Duration{5, 1, 3, 1, 9, 3, 60} {
		timer := w.After(seconds*time.Second, func() { fired = append(fired, i) })
		if seconds == 9 {
			timer.Stop()
		}
	}
	w.RunFor(10 * time.Second)
	simtest.Sequence(t, "timers", fired, 1, 3, 2, 5, 0)
	simtest.Equal(t, "time", w.Now(), 10*time.Second)
}

func TestTheBudgetErrorNamesTheSpender(t *testing.T) {
	w := sim.New(sim.Options{Budget: 100})
	defer w.Close()
	w.Go(subject("asleep"), idle)
	w.Go(subject("spinner"), func(a *sim.Actor) error {
		for {
			a.Wake()
			a.Wait()
		}
	})
	w.RunFor(time.Hour)
	if err := w.Err(); !errors.Is(err, sim.ErrBudget) || !strings.Contains(err.Error(), "spinner") {
		t.Errorf("got %v, want a budget error that names the spinner", err)
	}
}

func TestAPanicHaltsTheWorld(t *testing.T) {
	w := sim.New(sim.Options{})
	defer w.Close()
	w.Go(subject("clumsy"), func(*sim.Actor) error { panic("dropped it") })
	w.RunFor(time.Second)
	if err := w.Err(); err == nil || !strings.Contains(err.Error(), "clumsy panicked: dropped it") {
		t.Errorf("got %v, want the panic and its actor", err)
	}
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	w := sim.New(sim.Options{})
	for range 20 {
		w.Go(subject("parent"), func(a *sim.Actor) error {
			a.Go("child", idle)
			return idle(a)
		})
	}
	w.RunFor(time.Second)
	w.Go(subject("never started"), idle)
	w.Close()
	if after := runtime.NumGoroutine(); after > before {
		t.Errorf("%d goroutines before and %d after", before, after)
	}
}

func TestAWorldWithNoDigestHasTheSameTrace(t *testing.T) {
	run := func(o sim.Options) (trace []sim.Event, digest uint64) {
		w := sim.New(o)
		defer w.Close()
		w.Observe(func(e sim.Event) { trace = append(trace, e) })
		w.Go(subject("a"), func(a *sim.Actor) error {
			a.Publish(sim.Log{Message: "a"})
			return nil
		})
		w.RunFor(time.Second)
		return trace, w.Digest()
	}
	want, _ := run(sim.Options{Seed: 1})
	got, digest := run(sim.Options{Seed: 1, NoDigest: true})
	simtest.Sequence(t, "the trace", got, want...)
	simtest.Equal(t, "the digest", digest, 0)
}

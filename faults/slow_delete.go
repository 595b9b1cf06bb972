package faults

import (
	"slices"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const slowFinalizer = "squall.example/slow-delete"

// slowDelete holds each object that is deleted within its length, for that length again.
var slowDelete = Fault{
	Name:    "slow-delete",
	Usage:   "[DURATION]",
	Summary: "Deleted objects stay Terminating for long",
	needs: func(o Offer) error {
		if o.reachesNoController() {
			return errNoController
		}
		return nil
	},
	parse: timed(func(s *striker, length time.Duration) {
		s.intercept(length, func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
			key := call.Key()
			if o := s.world.Objects().Get(key); call.Verb == sim.VerbDelete && o != nil && wouldBegin(call, o) {
				s.strike("%s will stay Terminating", key)
				_ = s.setFinalizers(o, append(slices.Clip(o.GetFinalizers()), slowFinalizer)) // A real server's webhook may refuse; it then just goes.
				s.world.ExtendFaults(length)
				s.world.After(length, func() { s.release(key) })
			}
			return next(call)
		})
	}),
}

// wouldBegin leaves alone a request whose outcome the added finalizer would change.
func wouldBegin(call sim.Call, o kind.Object) bool {
	wanted := call.Delete.Preconditions
	return o.GetDeletionTimestamp() == nil && !call.DryRun && !slices.Contains(o.GetFinalizers(), slowFinalizer) &&
		(wanted == nil || (wanted.ResourceVersion == nil && (wanted.UID == nil || *wanted.UID == o.GetUID())))
}

func (s *striker) release(key sim.Key) {
	o := s.world.Objects().Get(key)
	if o == nil {
		return
	}
	others := slices.DeleteFunc(slices.Clone(o.GetFinalizers()), func(f string) bool { return f == slowFinalizer })
	if err := s.setFinalizers(o, others); err != nil {
		s.world.After(time.Second, func() { s.release(key) })
	}
}

func (s *striker) setFinalizers(o kind.Object, finalizers []string) error {
	o = kind.ShallowCopy(o)
	o.SetFinalizers(finalizers)
	_, err := s.world.Do(s.who, sim.Write(sim.VerbUpdate, o))
	return err
}

package hosted

import (
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

// This file says when a world with scheduled work is at rest, and how it has then ended.

// repeats reports whether two whole rounds have changed nothing else, and every other requeue has had its turn.
func (s *scheduledWork) repeats(until time.Duration, requeues func() []host.Requeue) bool {
	since := s.world.QuietSince()
	if s.world.Now() < s.lastWork+lull {
		return false
	}
	isRepeated := func(of *rounds) bool { return of.madeBefore > since }
	isUntried := func(r host.Requeue) bool { return r.Due <= until && (r.After == 0 || r.Begun < since+r.After) }
	return slices.ContainsFunc(slices.Collect(maps.Values(s.byOwner)), isRepeated) && !slices.ContainsFunc(requeues(), isUntried)
}

// AwaitLull implements play.Scheduler. It waits for the work in hand too, unless that takes long.
func (h *instance) AwaitLull() {
	s, w := h.ledger.scheduled, h.world
	for start := w.Now(); s.lastWork > 0 && w.Now() < start+longestRound && w.Err() == nil; {
		isBusy := w.Now() < s.lastWork+lull || (w.Now() < start+time.Minute && s.isUnfinished(nil))
		if !isBusy {
			return
		}
		w.RunUntil(w.Now()+time.Second, nil)
	}
}

// isUnfinished reports whether a Job or a pod of an owner's rounds has yet to end. With nil it looks at all owners.
func (s *scheduledWork) isUnfinished(of *rounds) bool {
	return slices.ContainsFunc(slices.Concat(s.Objects.List(kind.Job), s.Objects.List(kind.Pod)), func(o kind.Object) bool {
		work := s.objects[o.GetUID()]
		return work != nil && (of == nil || work == of) && !hasEnded(o)
	})
}

func hasEnded(o kind.Object) bool {
	if job, isJob := o.(*batchv1.Job); isJob {
		return workload.Outcome(job) != ""
	}
	return kind.PodFinished(o.(*corev1.Pod))
}

// includes reports whether an object is scheduled work. Which of those there are depends on the time.
func (s *scheduledWork) includes(o kind.Object) bool { return s != nil && s.objects[o.GetUID()] != nil }

// addTo has an owner's end say whether the work goes on, in place of what it last did.
func (s *scheduledWork) addTo(end *judge.End, r *root) {
	if s == nil || s.roundsOf(r) == nil {
		return
	}
	of := s.byOwner[r]
	for _, path := range slices.Sorted(maps.Keys(of.timed)) {
		end.Timed = append(end.Timed, r.Name+" "+path)
	}
	path, now := "the scheduled work of "+r.Name, s.world.Time()
	end.Fields[path], end.Historic[path] = "stopped", true
	atRest := max(s.lastProgress, s.world.FaultsEnd())
	if of.lastMade > atRest {
		end.Fields[path] = "going on"
	}
	// Work that has not ended may rightly hold up the next round.
	isRare := func(due schedule) bool { return !due.cameDue(2, now.Add(atRest-s.world.Now()), now) }
	if slices.ContainsFunc(of.schedules, isRare) || s.isUnfinished(of) {
		end.Timed = append(end.Timed, path)
	}
}

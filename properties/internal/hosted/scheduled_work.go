package hosted

import (
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	// lull parts two rounds of scheduled work. A request takes up to a second.
	lull = 3 * time.Second
	// longestRound is for how long work may go on with no lull. After that it is a loop, and not a schedule.
	longestRound = 5 * time.Minute
	// timesDone is how often one round's Job may complete. A stale cache explains the second time.
	timesDone = 2
)

// scheduledWork tells what a controller does for ever because its user's object has a schedule: the objects that it
// makes for each round, all that comes of those, and what it notes of them in the owner's status.
type scheduledWork struct {
	*ledger
	world   *sim.World
	byOwner map[*root]*rounds
	// objects holds the work, and all that it owns.
	objects map[types.UID]*rounds
	// roundBegan and lastWork bound the latest changes that had no lull between them.
	roundBegan, lastWork time.Duration
	lull                 *sim.Timer
	// lastProgress is of anything else.
	lastProgress, lastStrike time.Duration
}

// rounds is the scheduled work of one owner.
type rounds struct {
	*root
	// schedules were read when the owner had been changed readAt times.
	schedules []schedule
	readAt    int
	// lastMade and lastChange are 0 until the first object is made.
	lastMade, lastChange time.Duration
	// madeBefore is the last time in the round before that of lastMade.
	madeBefore time.Duration
	// done counts how often the controller has deleted a completed Job whose name holds its time.
	done map[sim.Key]int
	// timed holds the beginnings of the paths in the owner's own object that the work has changed.
	timed map[string]bool
}

// roundBegins is the fact that scheduled work is done after a lull.
type roundBegins struct{ owner string }

func (roundBegins) Type() string     { return "schedule" }
func (r roundBegins) String() string { return "scheduled work for " + r.owner }

// orScheduledWork begins to follow the run's scheduled work, and adds it to what the world overlooks.
func (h *instance) orScheduledWork(overlooks func(sim.Change) bool) func(sim.Change) bool {
	work := &scheduledWork{ledger: h.ledger, world: h.world, byOwner: map[*root]*rounds{}, objects: map[types.UID]*rounds{}}
	h.ledger.scheduled = work
	h.world.Observe(work.observe)
	return func(c sim.Change) bool { return work.covers(c) || overlooks(c) }
}

func (s *scheduledWork) observe(e sim.Event) {
	if progress, ok := e.Fact.(sim.Progress); ok && progress.IsProgress() {
		s.lastProgress = e.At
	}
	if _, ok := e.Fact.(sim.Strike); ok {
		s.lastStrike = e.At
	}
}

// covers reports whether a change is scheduled work. It is asked before the change is published.
func (s *scheduledWork) covers(c sim.Change) bool {
	by, now := s.world.Caller(), s.world.Now()
	of := s.workOf(c, by)
	if of != nil {
		of.lastChange = now
	} else {
		of = s.notedBy(c, by)
	}
	if of == nil {
		// The pods of the work come and go in the endpoints of a Service.
		return c.Kind == kind.EndpointSlice && s.lastWork > 0 && now < s.lastWork+lull
	}
	if now >= s.lastWork+lull {
		s.roundBegan = now
		s.world.Publish(by, roundBegins{of.Name})
	}
	s.lastWork = now
	// A settling may end at the lull, if it is woken then.
	if s.lull != nil {
		s.lull.Stop()
	}
	s.lull = s.world.After(lull, func() {})
	return !of.Removed && now < s.roundBegan+longestRound
}

// workOf returns the rounds that a changed object is the work of, or nil.
func (s *scheduledWork) workOf(c sim.Change, by sim.Identity) *rounds {
	o := c.Object()
	of := s.objects[o.GetUID()]
	if job, isJob := o.(*batchv1.Job); isJob && of != nil && c.BeginsDeletion() && by.Role == sim.Subject {
		if workload.Outcome(job) == batchv1.JobComplete && holdsTime(job.Name, s.world.Time()) {
			of.done[sim.KeyOf(job)]++
		}
	}
	if c.Op != sim.Added {
		return of
	}
	if ref := metav1.GetControllerOfNoCopy(o); ref != nil {
		of = s.objects[ref.UID]
	}
	if volume, ok := o.(*corev1.PersistentVolume); ok && volume.Spec.ClaimRef != nil {
		of = s.objects[volume.Spec.ClaimRef.UID]
	}
	if of == nil && by.Role == sim.Subject && isSubstance(c.Kind) {
		of = s.madeForARound(o)
	}
	if of != nil {
		s.objects[o.GetUID()] = of
	}
	return of
}

func (s *scheduledWork) madeForARound(o kind.Object) *rounds {
	of := s.roundsOf(s.madeFor(o))
	if of == nil || s.isRedone(o) {
		return nil
	}
	now := s.world.Time()
	created := s.current(of.root).GetCreationTimestamp().Time
	isDue := func(due schedule) bool {
		// Many an interval is only how often to look, so the first work on one must also come out of the blue.
		isEvident := due.lines != nil || of.lastMade > 0 || s.world.Now() > s.lastProgress+lull
		return isEvident && due.cameDue(1, created, now)
	}
	ownPart := strings.Replace(o.GetName(), of.key.Name, "", 1)
	if !holdsTime(ownPart, now) && (!isOneOfMany(o, ownPart) || !slices.ContainsFunc(of.schedules, isDue)) {
		return nil
	}
	if s.world.Now() >= of.lastMade+lull {
		of.madeBefore = of.lastMade
	}
	of.lastMade = s.world.Now()
	return of
}

// isRedone reports whether a new object is the work of a round that has been done, and done again.
func (s *scheduledWork) isRedone(o kind.Object) bool {
	if s == nil || kind.Of(o) != kind.Job {
		return false
	}
	of := s.byOwner[s.madeFor(o)]
	return of != nil && of.done[sim.KeyOf(o)] >= timesDone
}

// madeFor returns the owner of an object that the ledger has yet to see, or nil.
func (s *scheduledWork) madeFor(o kind.Object) *root {
	isOwner := func(r *root) bool {
		return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == r.uid })
	}
	if len(o.GetOwnerReferences()) == 0 {
		id := s.nameOf(o)
		isOwner = func(r *root) bool { return r.ID == id && !r.Removed }
	}
	if i := slices.IndexFunc(s.roots, isOwner); i >= 0 {
		return s.roots[i]
	}
	return nil
}

// isOneOfMany is true of something that is done once, under a name that leaves room for the next.
func isOneOfMany(o kind.Object, ownPart string) bool {
	pod, isPod := o.(*corev1.Pod)
	runsOnce := kind.Of(o) == kind.Job || (isPod && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
	if o.GetGenerateName() != "" {
		return runsOnce || kind.Of(o).IsCustom()
	}
	// A small number in the name of a custom resource is more likely a member's.
	return (runsOnce && digits.MatchString(ownPart)) || (kind.Of(o).IsCustom() && len(digits.FindString(ownPart)) > 3)
}

// roundsOf returns nil unless the owner lives, and has a schedule that the controller itself keeps.
func (s *scheduledWork) roundsOf(r *root) *rounds {
	if r == nil || !r.managed || r.Removed || s.current(r) == nil {
		return nil
	}
	if s.byOwner[r] == nil {
		s.byOwner[r] = &rounds{root: r, readAt: -1, done: map[sim.Key]int{}, timed: map[string]bool{}}
	}
	of := s.byOwner[r]
	if of.readAt != r.Asks {
		of.schedules, of.readAt = schedulesIn(s.current(r)), r.Asks
	}
	of.schedules = slices.DeleteFunc(of.schedules, func(due schedule) bool { return s.isHandedOn(due, r) })
	if len(of.schedules) == 0 {
		return nil
	}
	return of
}

func (s *scheduledWork) isHandedOn(due schedule, r *root) bool {
	return slices.ContainsFunc(sim.Only[*batchv1.CronJob](s.Objects.List(kind.CronJob)), func(c *batchv1.CronJob) bool {
		return c.Spec.Schedule == due.text && s.OwnerOf(c) == r.Owner
	})
}

// notedBy returns the rounds that a change of an owner's own status or annotations keeps a record of, or nil.
func (s *scheduledWork) notedBy(c sim.Change, by sim.Identity) *rounds {
	if c.Op != sim.Modified || by.Role != sim.Subject || c.BeginsDeletion() {
		return nil
	}
	of := s.roundsOf(s.rootOf(c.New))
	if of == nil || (of.lastMade == 0 && !s.isDueNow(of)) {
		return nil
	}
	changed := fieldpath.DifferingPaths(fieldpath.FlattenAll(c.Old), fieldpath.FlattenAll(c.New))
	isAsked := func(path string) bool {
		return !strings.HasPrefix(path, ".status.") && !strings.HasPrefix(path, ".metadata.annotations.")
	}
	if slices.ContainsFunc(changed, isAsked) {
		return nil
	}
	for _, path := range changed {
		if s.isTimed(of, path) {
			of.timed[withoutItem(path)] = true
		}
	}
	return of
}

// isDueNow is for a controller that notes its first round before it makes anything.
func (s *scheduledWork) isDueNow(of *rounds) bool {
	now, created := s.world.Time(), s.current(of.root).GetCreationTimestamp().Time
	return s.world.Now() > s.lastProgress+lull && slices.ContainsFunc(of.schedules, func(due schedule) bool {
		if due.lines == nil {
			return due.cameDue(1, created, now) && !due.cameDue(1, created, now.Add(-lull))
		}
		return due.cameDue(1, now.Add(-lull), now)
	})
}

// isTimed reports whether the work is why a field changes now. A condition that a fault has set must still be cleared.
func (s *scheduledWork) isTimed(of *rounds, path string) bool {
	now := s.world.Now()
	if strings.Contains(path, ".conditions[") && now < max(s.world.FaultsEnd(), s.lastStrike)+lull {
		return false
	}
	return now < of.lastChange+lull || now > s.lastProgress+lull
}

// withoutItem cuts a path where it may name one round. A condition keeps its type.
func withoutItem(path string) string {
	if list, item, found := strings.Cut(path, ".conditions["); found {
		name, _, _ := strings.Cut(item, "]")
		return list + ".conditions[" + name + "]"
	}
	if i := strings.IndexAny(path, "[0123456789"); i >= 0 {
		return path[:i]
	}
	return path
}

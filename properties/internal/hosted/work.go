package hosted

import (
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
)

// photoFinish is the time within which a controller may miss that a Job has finished, with no fault.
const photoFinish = 2 * time.Second

// work is how an owner's Jobs have gone. Chance and faults decide that, and a controller rightly acts on it.
type work struct {
	finished, failed int
	lastFinish       time.Duration
	// runnersUp holds when each Job finished that did so just after another.
	runnersUp map[types.UID]time.Duration
	// overtaken says that once a Job had finished, the controller deleted another that it knew as unfinished.
	overtaken bool
	// halted holds the Jobs that were suspended while they ran, and are so still.
	halted map[types.UID]bool
}

func (l *ledger) followWork(c sim.Change, e sim.Event) {
	before, isJob := c.Old.(*batchv1.Job)
	if !isJob {
		return
	}
	owner := l.OwnerOf(before)
	if l.work[owner] == nil {
		l.work[owner] = &work{runnersUp: map[types.UID]time.Duration{}, halted: map[types.UID]bool{}}
	}
	w, job := l.work[owner], c.Object().(*batchv1.Job)
	if c.New == nil || !isSuspended(job) {
		delete(w.halted, job.UID)
	} else if !isSuspended(before) {
		w.halted[job.UID] = true
	}
	if workload.Outcome(before) == "" && workload.Outcome(job) != "" {
		w.finish(job, e.At)
	}
	if c.BeginsDeletion() && e.By.Role == sim.Subject && w.finished > 0 {
		at, isRunnerUp := w.runnersUp[job.UID]
		w.overtaken = w.overtaken || workload.Outcome(job) == "" || (isRunnerUp && e.At-at <= photoFinish)
	}
}

func (w *work) finish(job *batchv1.Job, now time.Duration) {
	if w.finished > 0 && now-w.lastFinish <= photoFinish {
		w.runnersUp[job.UID] = now
	}
	if workload.Outcome(job) == batchv1.JobFailed {
		w.failed++
	}
	w.finished, w.lastFinish = w.finished+1, now
}

func isSuspended(job *batchv1.Job) bool { return job.Spec.Suspend != nil && *job.Spec.Suspend }

// addWork leaves to timing how far work had come when it was stopped: which Jobs there are, and what the owner's
// status says of them.
func (e *ending) addWork() {
	w := e.work[e.OwnerOf(e.own)]
	if w == nil {
		return
	}
	e.FailedJobs = w.failed
	if len(w.halted) == 0 && !w.overtaken {
		return
	}
	status := e.nameOf(e.own) + " .status."
	e.Timed = append(e.Timed, "the number of job/", "job/")
	if len(w.halted) > 0 {
		e.Timed = append(e.Timed, status)
	}
	for path, value := range e.Fields {
		_, err := strconv.Atoi(value)
		if err == nil && strings.HasPrefix(path, status) && !strings.HasSuffix(path, "Generation") {
			e.Timed = append(e.Timed, path)
		}
	}
	slices.Sort(e.Timed)
}

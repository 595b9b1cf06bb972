package hosted

import (
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// work is how an owner's Jobs have gone. Chance and faults decide that, and a controller rightly acts on it.
type work struct {
	finished, failed int
	// overtaken holds the Jobs that the controller deleted unfinished, once another had finished.
	overtaken []kind.Object
	// halted holds the Jobs that were suspended while they ran, and are so still.
	halted map[types.UID]bool
}

func (l *ledger) followWork(c sim.Change, by sim.Identity) {
	before, isJob := c.Old.(*batchv1.Job)
	if !isJob || outcomeOf(before) != "" {
		return
	}
	owner := l.OwnerOf(before)
	if l.work[owner] == nil {
		l.work[owner] = &work{halted: map[types.UID]bool{}}
	}
	w, job := l.work[owner], c.Object().(*batchv1.Job)
	if c.New == nil || !isSuspended(job) {
		delete(w.halted, job.UID)
	} else if !isSuspended(before) {
		w.halted[job.UID] = true
	}
	switch outcome := outcomeOf(job); {
	case outcome == batchv1.JobFailed:
		w.finished++
		w.failed++
	case outcome == batchv1.JobComplete:
		w.finished++
	case c.BeginsDeletion() && by.Role == sim.Subject && w.finished > 0:
		w.overtaken = append(w.overtaken, before)
	}
}

func isSuspended(job *batchv1.Job) bool { return job.Spec.Suspend != nil && *job.Spec.Suspend }

// outcomeOf is empty for a Job that has not finished.
func outcomeOf(job *batchv1.Job) batchv1.JobConditionType {
	i := slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
	})
	if i < 0 {
		return ""
	}
	return job.Status.Conditions[i].Type
}

// addWork leaves to timing how far work had come when it was stopped: which Jobs there are, and what the owner's
// status says of them.
func (e *ending) addWork() {
	w := e.work[e.OwnerOf(e.own)]
	if w == nil {
		return
	}
	e.FailedJobs = w.failed
	status := e.nameOf(e.own) + " .status."
	if len(w.halted) > 0 {
		e.Timed = append(e.Timed, "the number of job/", "job/", status)
	}
	for _, job := range w.overtaken {
		e.Timed = append(e.Timed, "the number of "+e.nameOf(job), e.nameOf(job)+" ")
	}
	for path, value := range e.Fields {
		_, err := strconv.Atoi(value)
		isCount := err == nil && strings.HasPrefix(path, status) && !strings.HasSuffix(path, "Generation")
		if isCount && len(w.overtaken) > 0 {
			e.Timed = append(e.Timed, path)
		}
	}
	slices.Sort(e.Timed)
}

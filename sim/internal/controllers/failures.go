package controllers

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/kind"
)

const (
	failedCreate = "FailedCreate"
	// futileRetries is how many of the slowest retries may fail in a cluster at rest before the next awaits a change.
	futileRetries = 20
)

// createPod tells the pod's owner why it was refused.
func (s session) createPod(pod *corev1.Pod, owner kind.Object) error {
	err := s.create(pod)
	if err != nil && !namespaceIsGoing(err) {
		s.warn(owner, failedCreate, "Error creating: "+err.Error())
	}
	return err
}

func namespaceIsGoing(err error) bool {
	return err != nil && apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// warn records why a sync fails, once for as long as that lasts.
func (s session) warn(o kind.Object, reason, message string) {
	if key, text := sim.KeyOf(o), gist(message); s.queue.warned[key] != text {
		s.queue.warned[key] = text
		event.Warn(s.Actor, o, reason, message)
	}
}

var generatedSuffix = regexp.MustCompile(`[bcdfghjklmnpqrstvwxz2456789]{5}"`)

// gist leaves out of an error the end of a generated name, which is new with each attempt.
func gist(message string) string { return generatedSuffix.ReplaceAllString(message, `"`) }

// stalled holds the keys whose failure lasts, so that an idle week does not cost a week of retries.
type stalled struct {
	// retries counts each key's slowest retries since the cluster last changed.
	retries map[sim.Key]int
	keys    []sim.Key
}

// stall reports whether a key's next retry is put off until the cluster changes.
func (q *queue) stall(key sim.Key) bool {
	s := &q.stalled
	if s.retries == nil {
		s.retries = map[sim.Key]int{}
		q.world.Objects().Subscribe(nil, q.resumeRetries)
	}
	if q.world.Now() <= q.world.FaultsEnd()+lastRetry {
		return false
	}
	s.retries[key]++
	if s.retries[key] == futileRetries {
		s.keys = append(s.keys, key)
	}
	return s.retries[key] >= futileRetries
}

func (q *queue) resumeRetries(c sim.Change) {
	if !c.IsProgress() {
		return
	}
	for _, key := range q.stalled.keys {
		q.addAfter(key, lastRetry)
	}
	q.stalled.keys = nil
	clear(q.stalled.retries)
}

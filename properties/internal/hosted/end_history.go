package hosted

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// immutable holds fields that keep what was asked for when their object was made.
var immutable = []string{".spec.volumeClaimTemplates", ".spec.podManagementPolicy", ".spec.serviceName", ".roleRef"}

// isHistoric reports whether a field is of a sort in which a correct controller may keep something of the past.
func (e *ending) isHistoric(o kind.Object, path, value string) bool {
	switch {
	case o == e.own:
		// A status may tell how things went, but it does not miscount, or list a member that is gone.
		return !strings.HasPrefix(path, ".status.") || (!strings.HasSuffix(path, "eplicas") && !e.listsDeparted(path, value))
	case isWork(o), slices.ContainsFunc(immutable, func(prefix string) bool { return strings.HasPrefix(path, prefix) }):
		return true
	case isMark(path):
		// Counters, hashes and marks for a restart are the controller's own.
		_, err := strconv.Atoi(value)
		return err == nil || !slices.ContainsFunc(e.accepted, func(w write) bool { return w.mentions[value] })
	}
	return false
}

// isWork is true of what is run once, and may be kept as a record.
func isWork(o kind.Object) bool {
	pod, isPod := o.(*corev1.Pod)
	return kind.Of(o) == kind.Job || (isPod && kind.PodFinished(pod))
}

func (e *ending) listsDeparted(path, value string) bool {
	pod := sim.Key{Kind: kind.Pod, Namespace: e.own.GetNamespace(), Name: value}
	isItem := strings.HasSuffix(path, "]") || strings.HasSuffix(path, "].name")
	return isItem && e.seen[pod.String()][pod.Namespace] != nil && e.Objects.Get(pod) == nil
}

// addClaim adds what a twin need not share, since it depends on how far a scale got before the next one came.
func (e *ending) addClaim(claim *corev1.PersistentVolumeClaim) {
	name := e.nameOf(claim)
	e.setLasting(e.count(name))
	e.setLasting("the size of "+name, claim.Spec.Resources.Requests.Storage().String())
	if e.members.inherited[claim.UID] {
		e.setLasting("the earlier user of "+name, "a member that was scaled away")
	}
}

// addConfig says which configuration the pods were not restarted for.
func (e *ending) addConfig() {
	pathOf := func(s setting) string { return "the outdated data of " + e.general(s.config.String()+" under "+s.key) }
	for config := range e.members.usedBy(e.OwnerOf(e.own)) {
		for s := range e.members.outdated(config, e.OwnerOf(e.own)) {
			e.setLasting(pathOf(s), "in use by a pod that was not restarted")
			e.Untried[pathOf(s)] = true
		}
	}
	for s, always := range e.members.restarts {
		e.Untried[pathOf(s)] = !always
	}
}

func (e *ending) setLasting(path, value string) {
	e.Fields[path], e.Historic[path], e.NotForTwins[path] = value, true, true
}

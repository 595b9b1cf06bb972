package hosted

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/edits"
	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Why an edit that the server accepted need not come true. Squall chose the edit, so the controller is not to blame.
const (
	onHold   = "an edit has paused or stopped the object"
	emptied  = "an edit has scaled the object to nothing"
	declined = "the controller says that it refuses an edit"
	noRoom   = "the nodes have no room for what an edit asks"
)

var (
	// refusal matches a controller's own word that it will not do something.
	refusal = regexp.MustCompile(`(?i)immutable|invalid|unsupported|not ?(supported|allowed|permitted|valid)|` +
		`(cannot|can't|can not|may not|must not) (be (changed|modified|updated|less|more|greater|set|de|reduced|shrunk)|` +
		`change|shrink|decrease|reduce|downgrade)|must be |is required|mutually exclusive|validation ?(failed|error)|` +
		`no matches for kind`)
	// relayed matches what only passes on that the API server refused a write, or that the code went wrong.
	relayed = regexp.MustCompile(`is invalid:|is forbidden:|denied the request|invalid (memory|character)|panic|` +
		`Precondition failed|Operation cannot be fulfilled`)
	spoken  = regexp.MustCompile(`(?i)(message|reason|error|phase|state)s?(\[\d+\])?$`)
	crowded = regexp.MustCompile(`pod (anti-)?affinity|topology spread|free ports|Insufficient`)
)

func isRefusal(text string) bool { return refusal.MatchString(text) && !relayed.MatchString(text) }

// wishes are the edits that one owner has had.
type wishes struct {
	// standing holds those that differ from the sample, by field.
	standing map[string]edits.Edit
	// recent holds the fields that were edited with no settling between them. settled says that there has been one since.
	recent  []string
	settled bool
	// refusedAloud says that the controller has logged a refusal since, or has made an Event of one.
	refusedAloud bool
	counted      bool
}

func (w *wishes) any(test func(edits.Edit) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.standing)), test)
}

// listen hears refusals. A line of the log is taken to be about each owner that has been edited.
func (w *fieldWatch) listen(e sim.Event) {
	if len(w.wishes) == 0 || e.By.Role != sim.Subject {
		return
	}
	var text, about string
	switch fact := e.Fact.(type) {
	case sim.Log:
		if fact.Level == sim.Error {
			text = fact.Message
		}
	case sim.Change:
		if event, ok := fact.New.(*corev1.Event); ok && event.Type == corev1.EventTypeWarning {
			text, about = event.Reason+" "+event.Message, event.InvolvedObject.Name
		}
	}
	if !isRefusal(text) {
		return
	}
	for r, asked := range w.wishes {
		asked.refusedAloud = asked.refusedAloud || about == "" || about == r.key.Name
	}
}

// pardon says why a breach follows from an edit that cannot come true, or returns "".
func (w *fieldWatch) pardon(name string, b judge.Breach) string {
	if name == invariant.QuietWorkers().Name {
		return w.pardonError(b)
	}
	r := w.latestRoot(b.Owner)
	asked := w.wishes[r]
	isEnd := name == invariant.SameEndState().Name || name == invariant.AsAsked().Name
	isUnready := name == unitsConvergeName && b.Kind == "not ready"
	isLeft := name == invariant.NoLeaks().Name || (name == unitsConvergeName && b.Kind == "not gone")
	switch {
	case asked == nil:
	case (isEnd || isUnready || isLeft) && asked.any(edits.Edit.Holds):
		return onHold
	case !isEnd && !isUnready:
	case isUnready && w.subject.Ready == nil && asked.any(edits.Edit.Empties):
		return emptied
	case asked.refusedAloud || statusRefuses(w.current(r)):
		return w.decline(asked)
	case isEnd && isLeftToAutoscaler(w.current(r), b):
		return autoscaled
	case w.lacksRoom(r):
		return noRoom
	}
	return ""
}

func (w *fieldWatch) pardonError(b judge.Breach) (reason string) {
	if b.Kind != "error" || !isRefusal(b.Message) {
		return ""
	}
	for _, asked := range w.wishes {
		reason = declined
		if len(w.wishes) == 1 {
			w.decline(asked)
		}
	}
	return reason
}

// decline counts only an owner's first refusal, and only if one field can be meant.
func (w *fieldWatch) decline(asked *wishes) string {
	if !asked.counted && len(asked.recent) == 1 {
		w.facts.Count(play.FieldDeclined, asked.recent[0], 1)
	}
	asked.counted = true
	return declined
}

func statusRefuses(o kind.Object) bool {
	if o == nil {
		return false
	}
	for path, value := range fieldpath.FlattenStatus(o) {
		if spoken.MatchString(path) && isRefusal(value) {
			return true
		}
	}
	return false
}

func (w *fieldWatch) lacksRoom(r *root) bool {
	isCrowdedOut := func(c corev1.PodCondition) bool {
		return c.Reason == corev1.PodReasonUnschedulable && crowded.MatchString(c.Message)
	}
	return slices.ContainsFunc(sim.Only[*corev1.Pod](w.Objects.List(kind.Pod)), func(pod *corev1.Pod) bool {
		return w.OwnerOf(pod) == r.Owner && slices.ContainsFunc(pod.Status.Conditions, isCrowdedOut)
	})
}

package hosted

import (
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/properties/internal/edits"
	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// restTime is for how long nothing must have happened before an edit, for what follows to be its effect.
const restTime = 10 * time.Second

// bookkeeping matches the fields that a controller writes for any new spec.
var bookkeeping = regexp.MustCompile(`(?i)generation|^\.status\..*(time|stamp|hash|checksum|lastapplied)|` +
	`^\.metadata\.(annotations|labels)\..*(hash|checksum|last-?applied)`)

// fieldWatch follows the steps set and unset in one run, to tell what each field's changes came to.
type fieldWatch struct {
	*ledger
	facts play.Facts
	// lastStir is the time of the latest change or fault.
	lastStir time.Duration
	// open is the last command, if it is an edit that nothing has followed yet.
	open *trial
	// wishes holds what has been asked of each owner.
	wishes map[*root]*wishes
}

type trial struct {
	field string
	// atRest says that a write after it is its effect, and telling that no write shows it to have none.
	atRest, telling bool
}

func (h *instance) watchFields(j *judge.Judge) {
	if h.subject.hasEdits {
		h.fields = &fieldWatch{ledger: h.ledger, wishes: map[*root]*wishes{}}
		j.Follow(h.fields.observe)
	}
}

func fieldName(k *kind.Kind, path string) string { return strings.ToLower(k.Kind) + " " + path }

// noteRefusal passes over an edit that only met a fault.
func (w *fieldWatch) noteRefusal(o sample, e edits.Edit, err error) {
	isDenied := strings.Contains(err.Error(), "denied the request")
	if isDenied || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		w.facts.Count(play.FieldRefused, fieldName(o.key.Kind, e.Path.String()), 1)
	}
}

// noteChange is told of an edit that has changed an object. from is that object before.
func (w *fieldWatch) noteChange(o sample, e edits.Edit, from map[string]any, atRest bool) {
	field, stored := fieldName(o.key.Kind, e.Path.String()), w.Objects.Get(o.key)
	w.facts.Count(play.FieldChanged, field, 1)
	r := w.latestRoot(o.key.String())
	if r == nil {
		return
	}
	if w.wishes[r] == nil {
		w.wishes[r] = &wishes{standing: map[string]edits.Edit{}}
	}
	asked := w.wishes[r]
	wasHeld := asked.any(edits.Edit.Holds)
	if asked.settled {
		asked.recent, asked.settled = nil, false
	}
	asked.recent, asked.refusedAloud, asked.standing[field] = appendNew(asked.recent, field), false, e
	if e.Restores(o.content) {
		delete(asked.standing, field)
	}
	isLive := stored != nil && !r.Removed && !statusRefuses(stored) && !wasHeld && !asked.any(edits.Edit.Holds)
	w.open = &trial{field: field, atRest: atRest, telling: isLive && !e.MeansSame(from)}
}

func (w *fieldWatch) isAtRest(now time.Duration) bool {
	return now >= w.lastStir+restTime && now >= w.FaultsEnd()
}

func (w *fieldWatch) latestRoot(name string) *root {
	for _, r := range slices.Backward(w.roots) {
		if r.Name == name {
			return r
		}
	}
	return nil
}

func (w *fieldWatch) observe(e sim.Event) {
	w.listen(e)
	switch fact := e.Fact.(type) {
	case judge.Step:
		if !fact.Passive {
			w.open = nil
		}
	case sim.Strike:
		w.open, w.lastStir = nil, e.At
	case sim.Log:
		// An error may have kept the controller from the field.
		if fact.Level == sim.Error && w.open != nil {
			w.open.telling = false
		}
	case judge.Settled:
		for _, asked := range w.wishes {
			asked.settled = true
		}
		if w.open != nil && w.open.telling {
			w.facts.Count(play.FieldIgnored, w.open.field, 1)
		}
		w.open = nil
	case sim.Change:
		if !isSubstance(fact.Kind) || !fact.IsProgress() {
			return
		}
		w.lastStir = e.At
		if w.open == nil || e.By.Role != sim.Subject || !w.isEffect(fact) {
			return
		}
		if w.open.atRest {
			w.facts.Count(play.FieldActedOn, w.open.field, 1)
		}
		w.open = nil
	}
}

func (w *fieldWatch) isEffect(c sim.Change) bool {
	if c.Op != sim.Modified {
		return true
	}
	changed := fieldpath.DifferingPaths(fieldpath.FlattenAll(c.Old), fieldpath.FlattenAll(c.New))
	return slices.ContainsFunc(changed, func(path string) bool {
		return !bookkeeping.MatchString(path) && !w.subject.Ignores(path)
	})
}

// Facts implements play.Teller. Each run also says which fields there are, so that joined shards can tell what was
// not tried.
func (h *instance) Facts() (facts play.Facts) {
	h.countStandIns(&facts)
	if h.fields == nil {
		return facts
	}
	facts.Add(h.fields.facts)
	for _, o := range h.subject.objects {
		if o.editable == nil {
			continue
		}
		for _, f := range o.fields {
			facts.Count(play.FieldOffered, fieldName(o.key.Kind, f.Path.String()), 1)
		}
		for path, why := range o.leftAlone {
			facts.Count(play.FieldLeftAlone, fieldName(o.key.Kind, path)+"\n"+why, 1)
		}
	}
	return facts
}

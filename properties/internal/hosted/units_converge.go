package hosted

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const unitsConvergeName = "units-converge"

// unitsConverge is for an outside controller, whose units are its users' objects.
func unitsConverge(h *instance) judge.Invariant {
	return judge.Invariant{
		Name:    unitsConvergeName,
		Promise: "The world settles, with each of the user's objects ready, and what was deleted gone",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			return func(e sim.Event) {
				settled, ok := e.Fact.(judge.Settled)
				switch {
				case ok && settled.Restless != "":
					check.Breach("restless", "", h.ledger.names(),
						"the world was still changing after %s: %s", h.subject.Patience, settled.Restless)
				case ok:
					h.judgeObjects(check)
				}
			}
		},
	}
}

func (h *instance) judgeObjects(check *judge.Check) {
	for _, r := range h.ledger.roots {
		switch way, why := h.pendingOf(r); {
		case why != nil:
			check.BreachOf(way, r.ID, h.ledger.involved(r), "%s is %s: %v", r.Name, way, why)
		case r.managed:
			check.Held()
		}
	}
}

// anyPending reports whether one of the user's objects is not as it should be.
func (h *instance) anyPending() bool {
	return slices.ContainsFunc(h.ledger.roots, func(r *root) bool {
		_, why := h.pendingOf(r)
		return why != nil
	})
}

func (h *instance) pendingOf(r *root) (way string, why error) {
	stored := h.ledger.current(r)
	switch {
	case stored == nil || !r.managed:
		return "", nil
	case r.Removed:
		return "not gone", fmt.Errorf("it is held by the finalizers %v", stored.GetFinalizers())
	case h.subject.Ready == nil:
		return "not ready", readyByConvention(stored)
	}
	o := h.subject.empty(stored)
	o.GetObjectKind().SetGroupVersionKind(kind.Typed(stored).GetObjectKind().GroupVersionKind())
	// The user's own version need not be the stored one.
	if i := slices.IndexFunc(h.subject.objects, func(s sample) bool { return s.key.Kind == r.key.Kind }); i >= 0 {
		o = h.subject.objects[i].fresh()
	}
	if err := h.Get(context.Background(), client.ObjectKey{Namespace: r.key.Namespace, Name: r.key.Name}, o); err != nil {
		return "not readable", err
	}
	return "not ready", h.subject.Ready(h.Cluster, o)
}

func readyByConvention(o kind.Object) error {
	status := fieldpath.FlattenStatus(o)
	if observed, named := status[".status.observedGeneration"]; named && observed != strconv.FormatInt(o.GetGeneration(), 10) {
		return fmt.Errorf("its status is of generation %s, and it is at %d", observed, o.GetGeneration())
	}
	for _, name := range []string{"Ready", "Available"} {
		at := ".status.conditions[" + name + "]."
		if value, has := status[at+"status"]; has && value != "True" && !isPaused(o) {
			return fmt.Errorf("its condition %s is %s: %s %s", name, value, status[at+"reason"], status[at+"message"])
		}
	}
	return nil
}

// isPaused reports whether the user has asked that an object does not run.
func isPaused(o kind.Object) bool {
	fields := fieldpath.Flatten(o)
	return slices.ContainsFunc([]string{"suspend", "suspended", "pause", "paused"}, func(name string) bool {
		return fields[".spec."+name] == "true"
	})
}

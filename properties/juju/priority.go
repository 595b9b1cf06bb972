package juju

import (
	"strings"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/model"
	"github.com/squall/squall/sim"
)

// assumePriorityClass creates the class that a podspec names, as its cluster must have. Its pods are refused otherwise.
func (i *instance) assumePriorityClass(c model.Command) {
	if c.Charm == nil || c.Charm.Sidecar {
		return
	}
	root := c.Charm.SpecRoot()
	if firstKey(root, "priorityClassName").IsMap() { // That is the root: there is no such key.
		return
	}
	spec, err := c.Charm.Spec(c.Charm.SpecValues(c.Target, 1, c.Config))
	if err != nil || spec.Pod.PriorityClassName == "" || strings.HasPrefix(spec.Pod.PriorityClassName, "system-") {
		return
	}
	class := &schedulingv1.PriorityClass{Value: ptr.Deref(spec.Pod.Priority, 0)}
	class.Name = spec.Pod.PriorityClassName
	// It may be there already. If it is invalid, so are the pods, whose refusal is reported.
	_, _ = i.world.Do(sim.Identity{Name: "installer", Role: sim.Cluster}, sim.Write(sim.VerbCreate, class))
}

package invariant

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// CountedCauses is for a subject whose commands say what they allow. The subject records that in each
// [judge.Owner], and a cause is used up by the change that it explains.
func CountedCauses(h *judge.History) Causes {
	return &countedCauses{History: h, moving: map[*judge.Owner]bool{}, surplus: map[*judge.Owner]int{}, deleted: map[sim.Key]deletion{}}
}

type countedCauses struct {
	*judge.History
	// nodesChanged is a cause for the cluster to delete any pod, until the world settles.
	nodesChanged bool
	// moving holds the owners whose workloads have had reason to delete pods since the world last settled.
	moving map[*judge.Owner]bool
	// surplus counts the pods that the cluster has made by a late write. It may have made up for each by then.
	surplus map[*judge.Owner]int
	// deleted holds what the subject has deleted of owners that live on.
	deleted map[sim.Key]deletion
}

type deletion struct {
	owner *judge.Owner
	// asks is how many requests the owner had made when the world last settled before the deletion.
	asks int
}

// isWorkload is false of a Deployment's ReplicaSet, which only follows.
func isWorkload(o kind.Object) bool {
	return kind.Template(o) != nil && metav1.GetControllerOfNoCopy(o) == nil
}

func (c *countedCauses) Observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case judge.Settled:
		if fact.Restless == "" {
			clear(c.moving)
			clear(c.surplus)
			c.nodesChanged = false
		}
	case sim.Change:
		c.nodesChanged = c.nodesChanged || (fact.Kind == kind.Node && fact.Op != sim.Added)
		if owner := c.OwnerOf(fact.Object()); owner != nil && !owner.Removed {
			c.note(fact, e.By, owner)
		}
	}
}

func (c *countedCauses) note(change sim.Change, by sim.Identity, owner *judge.Owner) {
	o := change.Object()
	switch {
	// What a user or a fault does is a cause for putting things right.
	case by.Role == sim.User || by.Role == sim.Fault:
		c.moving[owner] = true
		if isWorkload(o) && change.BeginsDeletion() {
			owner.AskRoll(o.GetName())
		}
		if change.Op == sim.Added {
			delete(c.deleted, sim.KeyOf(o))
		}
	case change.Op == sim.Added && change.Late && change.Kind == kind.Pod && by.Role == sim.Cluster:
		c.surplus[owner]++
	case change.Op == sim.Added && isWorkload(o):
		owner.SpendRoll(o.GetName())
	}
}

func (*countedCauses) Covers(c sim.Change, by sim.Identity) bool {
	switch {
	case by.Role == sim.User || by.Role == sim.Fault:
		return false
	case c.BeginsDeletion():
		return by.Role != sim.Cluster || c.Kind == kind.Pod
	}
	return c.Op == sim.Added || isWorkload(c.Object())
}

func (c *countedCauses) MayRoll(owner *judge.Owner, workload kind.Object) bool {
	c.moving[owner] = true
	return owner.SpendRoll(workload.GetName())
}

func (c *countedCauses) MayDelete(owner *judge.Owner, o kind.Object, by sim.Identity) bool {
	key := sim.KeyOf(o)
	switch {
	case by.Role == sim.Cluster && (c.moving[owner] || c.nodesChanged || c.InDyingNamespace(o)):
	case by.Role == sim.Cluster:
		c.surplus[owner]--
		return c.surplus[owner] >= 0
	case key.Kind == kind.Pod || isWorkload(o):
		return false
	case key.Kind != kind.Claim:
		c.deleted[key] = deletion{owner: owner, asks: owner.AsksWhenSettled}
	}
	return true
}

// CameDue is false, since nothing that is counted waits for so long.
func (*countedCauses) CameDue(sim.Event) bool { return false }

// Recreated allows an object to go and come back only if one request dropped it and another brought it back.
func (c *countedCauses) Recreated(owner *judge.Owner, o kind.Object) bool {
	earlier := c.deleted[sim.KeyOf(o)]
	delete(c.deleted, sim.KeyOf(o))
	return earlier.owner == owner && owner.Asks-earlier.asks < 2
}

func (c *countedCauses) ScaleFloor(owner *judge.Owner, workload kind.Object) (floor int, named bool) {
	c.moving[owner] = true
	if workload.GetName() != owner.Name {
		return 1, true // The owner's scale is not that of a helper, such as an operator.
	}
	return owner.Floor, true
}

package host

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const electionPackage = "client-go/tools/leaderelection"

// Elected says that a process has won an election of client-go's.
type Elected struct {
	Lease sim.Key
	// Holder is its name in the Lease.
	Holder string
	// Length is for how long the Lease lasts after each renewal.
	Length time.Duration
}

// Type implements sim.Fact.
func (Elected) Type() string { return "election" }

func (e Elected) String() string { return "leads, as " + e.Holder + " in " + e.Lease.String() }

// candidacy is a process's part in the election for one Lease.
type candidacy struct {
	lease sim.Key
	// identity is what the program calls itself, which mostly has the machine's name in it. The cluster sees alias.
	identity, alias string
	renewed         time.Duration
}

// candidacyOf returns nil unless a request for a Lease is an election's.
func (h *Host) candidacyOf(request parked, lease sim.Key) *candidacy {
	p := request.from
	if p.candidacies[lease] == nil && passesThrough(request.callers, electionPackage) {
		p.candidacies[lease] = &candidacy{lease: lease}
		h.addNamespaceOnce(lease.Namespace)
	}
	return p.candidacies[lease]
}

// addNamespaceOnce makes the namespace that the program would have been installed in.
func (h *Host) addNamespaceOnce(name string) {
	if slices.Contains(h.electionNamespaces, name) {
		return
	}
	h.electionNamespaces = append(h.electionNamespaces, name)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	// It may be there already. Any other refusal shows when the Lease is made.
	_, _ = h.world.Do(sim.Identity{Name: "installer", Role: sim.Cluster}, sim.Write(sim.VerbCreate, namespace))
}

// aliasOf stays the same for an identity that outlasts a restart, as a pod's name does.
func (s *slot) aliasOf(identity string) string {
	if !slices.Contains(s.identities, identity) {
		s.identities = append(s.identities, identity)
	}
	return fmt.Sprintf("%s_%d", s.Name, 1+slices.Index(s.identities, identity))
}

// followElections is an interceptor. It gives each replica an identity of its own, which is the same on any machine.
func (h *Host) followElections(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
	if call.Kind != kind.Lease && call.Kind != kind.Event {
		return next(call)
	}
	request, hosted := h.inFlight[call.Actor]
	if !hosted {
		return next(call)
	}
	if event, ok := call.Object.(*corev1.Event); ok {
		request.from.useAlias(event)
	}
	if call.Kind == kind.Event {
		return next(call)
	}
	c := h.candidacyOf(request, call.Key())
	if c == nil {
		return next(call)
	}
	sent, _ := call.Object.(*coordinationv1.Lease)
	claims, led := holderOf(sent) != "", c.holds(h.world)
	if claims {
		c.identity = holderOf(sent)
		c.alias = request.from.slot.aliasOf(c.identity)
		sent.Spec.HolderIdentity = new(c.alias)
	}
	response, err := next(call)
	if claims && err == nil {
		if !led || c.renewed == 0 {
			h.world.Publish(call.By, Elected{Lease: c.lease, Holder: c.alias, Length: c.length(h.world)})
			h.handIn(func() { h.stirred = true })
		}
		c.renewed = h.world.Now()
	}
	return request.from.slot.withoutAlias(response), err
}

// isLostRace is true of the error that a candidate logs when another was quicker.
func isLostRace(err error) bool {
	var refusal *apierrors.StatusError
	if !errors.As(err, &refusal) || refusal.ErrStatus.Details == nil {
		return false
	}
	return refusal.ErrStatus.Code == http.StatusConflict && refusal.ErrStatus.Details.Kind == kind.Lease.Resource
}

func holderOf(lease *coordinationv1.Lease) string {
	if lease == nil {
		return ""
	}
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

// withoutAlias shows a program the identity that it, or an earlier process in its place, has given.
func (s *slot) withoutAlias(response sim.Response) sim.Response {
	lease, _ := response.Object.(*coordinationv1.Lease)
	for _, identity := range s.identities {
		if holderOf(lease) == s.aliasOf(identity) {
			shown := kind.ShallowCopy(lease)
			shown.Spec.HolderIdentity, response.Object = new(identity), shown
		}
	}
	return response
}

func (p *process) useAlias(event *corev1.Event) {
	about := event.InvolvedObject
	c := p.candidacies[sim.Key{Kind: kind.Lease, Namespace: about.Namespace, Name: about.Name}]
	if about.Kind != kind.Lease.Kind || c == nil || c.identity == "" {
		return
	}
	for _, text := range []*string{&event.Message, &event.Source.Component, &event.ReportingController} {
		*text = strings.Replace(*text, c.identity, c.alias, 1)
	}
}

func (c *candidacy) stored(w *sim.World) *coordinationv1.Lease {
	return sim.Lookup[*coordinationv1.Lease](w.Objects(), c.lease.Namespace, c.lease.Name)
}

// length returns for how long the Lease lasts after each renewal, or 0 if there is none yet.
func (c *candidacy) length(w *sim.World) time.Duration {
	lease := c.stored(w)
	if lease == nil {
		return 0
	}
	return time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
}

func (c *candidacy) holds(w *sim.World) bool {
	return c.alias != "" && holderOf(c.stored(w)) == c.alias
}

func (p *process) anyCandidacy(suits func(*candidacy) bool) bool {
	for _, c := range p.candidacies {
		if suits(c) {
			return true
		}
	}
	return false
}

// Stands reports whether any process of this name has stood for election.
func (h *Host) Stands(name string) bool {
	return slices.ContainsFunc(h.started, func(p *process) bool { return p.Name == name && len(p.candidacies) > 0 })
}

// Leads reports whether the process of this name runs, and holds a Lease.
func (h *Host) Leads(name string) bool {
	p := h.living(name)
	return p != nil && p.anyCandidacy(func(c *candidacy) bool { return c.holds(h.world) })
}

// hasLostElection is true of a process that has led, and has since been deposed or has failed to renew its lease.
func (p *process) hasLostElection() bool {
	w := p.host.world
	return p.anyCandidacy(func(c *candidacy) bool {
		if c.renewed == 0 || !c.holds(w) {
			return c.renewed > 0
		}
		return w.Now()-c.renewed > c.length(w)/2
	})
}

// interregnum returns how long the running processes may take to elect a leader, or 0 if each Lease has a living one.
func (h *Host) interregnum() (longest time.Duration) {
	isHeld := func(lease sim.Key) bool {
		return slices.ContainsFunc(h.slots, func(s *slot) bool {
			c := s.process.candidacies[lease]
			return s.process.actor.Alive() && c != nil && c.holds(h.world)
		})
	}
	for _, s := range h.slots {
		for lease, c := range s.process.candidacies {
			if s.process.actor.Alive() && !isHeld(lease) {
				longest = max(longest, 2*c.length(h.world))
			}
		}
	}
	return longest
}

package properties

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/install"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

// boot is the time that a controller gets before the first step, so that its webhooks are there.
const boot = time.Second

// venue is where a subject's runs take place.
type venue struct {
	*prepared
	t *testing.T
	// server is nil unless the subject asks for a real control plane.
	server *envtest.Server
}

func openVenue(t *testing.T, s *prepared) (v *venue, err error) {
	host.Prepare()
	if v = (&venue{prepared: s, t: t}); s.ControlPlane {
		v.server, err = envtest.Start(envtest.Options{ControlPlane: true})
	}
	return v, err
}

func (v *venue) close() error {
	if v.server == nil {
		return nil
	}
	return v.server.Stop()
}

func (v *venue) ground() play.Ground {
	if v.server == nil {
		return play.Ground{}
	}
	return play.Ground{Backend: v.server.NewWorld}
}

// stage implements play.Stage.
func (v *venue) stage(c play.Case, g play.Ground, live func(play.Subject, play.Ground)) *play.Mishap {
	with := func(h *host.Host) {
		instance := &hosted{host: h, venue: v, isReal: g.Backend != nil}
		defer instance.close()
		live(instance.start, play.Ground{Budget: g.Budget, Backend: func(o sim.Options) (*sim.World, error) {
			if instance.isReal {
				return g.Backend(h.Options(o))
			}
			return sim.New(h.Options(o)), nil
		}})
	}
	if g.Backend != nil {
		host.InRealTime(v.RealQuiet, with)
		return nil
	}
	trouble := host.InBubble(v.t, c.Seed, v.Stall, with)
	if trouble == nil {
		return nil
	}
	broken := map[host.Ailment]Invariant{host.Deadlock: noDeadlock(nil), host.HotLoop: noHotLoop(), host.Socket: noSockets, host.Leak: NoLeaks()}[trouble.Ailment]
	if !trouble.Abandoned && !v.checks(broken.Name) {
		return nil
	}
	return &play.Mishap{Abandoned: trouble.Abandoned, Violation: judge.Violation{
		Invariant: broken.Name, Promise: broken.Promise, Breach: judge.Breach{Kind: string(trouble.Ailment), Message: trouble.Message, Stack: trouble.Stack},
	}}
}

// hosted is an outside controller in one run. It implements play.Instance.
type hosted struct {
	*Cluster
	host   *host.Host
	venue  *venue
	isReal bool
	served *install.Served
	// written holds the kinds that the controller has sent writes for.
	written kind.Set
}

func (h *hosted) start(c *cluster.Cluster, panel *judge.Panel) (_ play.Instance, err error) {
	s, w := h.venue.prepared, c.World()
	h.host.Enter(w)
	if h.Cluster, err = h.connect(w, newLedger(panel.History, s), nil); err != nil {
		return nil, err
	}
	if s.seat(panel, h); len(s.Ignore) > 0 {
		w.Overlook(s.isHeartbeat)
	}
	if s.Jobs != nil {
		c.EndJobs(s.Jobs)
	}
	if err := h.install(c); err != nil {
		return nil, err
	}
	var failure error
	booting := true
	w.Observe(func(e sim.Event) {
		if call, ok := e.Fact.(host.Call); ok && call.Verb.Writes() && isSubstance(call.Key.Kind) && !slices.Contains(h.written, call.Key.Kind) {
			h.written = append(h.written, call.Key.Kind)
		}
		if worker, ok := e.Fact.(sim.Worker); ok && booting && worker.Crash != "" && !strings.HasPrefix(worker.Crash, "panic: ") {
			failure = fmt.Errorf("%s did not start: %s", worker.Name, worker.Crash)
		}
	})
	for _, p := range s.programs {
		h.host.Run(p)
	}
	w.RunFor(boot)
	booting = false
	return h, failure
}

// connect returns a user's access. inWorld is nil for one that is used on the world's own goroutine.
func (h *hosted) connect(w *sim.World, l *ledger, inWorld func(func()) error) (c *Cluster, err error) {
	c = &Cluster{world: w, subject: h.venue.prepared, ledger: l, acting: play.User}
	c.config = h.host.Direct(func(serve func(sim.Identity)) error {
		if inWorld != nil {
			return inWorld(func() { serve(c.acting) })
		}
		serve(c.acting)
		return nil
	})
	c.Client, err = client.New(c.config, client.Options{Scheme: c.subject.Scheme})
	return c, err
}

func (h *hosted) install(c *cluster.Cluster) error {
	s := h.subject
	if h.isReal {
		handler, err := h.host.WebhookHandler(h.venue.server.Config())
		if err != nil {
			return err
		}
		h.served = install.Serve(handler)
	}
	errs := []error{c.AddNamespace(s.Namespace), s.installed.Into(h.world, true, h.served)}
	for _, o := range slices.Concat(s.existing, s.objects) {
		if o.key.Namespace != "" && !slices.ContainsFunc(s.existing, func(other sample) bool { return other.key == sim.Key{Kind: kind.Namespace, Name: o.key.Namespace} }) {
			errs = append(errs, c.AddNamespace(o.key.Namespace))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	err := h.actingAs(install.Installer, func() error {
		for _, o := range s.existing {
			if err := h.Create(context.Background(), o.fresh()); err != nil && (o.key.Kind != kind.Namespace || client.IgnoreAlreadyExists(err) != nil) {
				return fmt.Errorf("creating %s of Existing: %w", o.key, err)
			}
		}
		if s.Prepare == nil {
			return nil
		}
		return s.Prepare(h.Cluster)
	})
	if err != nil {
		return err
	}
	// Webhooks come last: nothing would have answered them so far.
	return s.installed.Into(h.world, false, h.served)
}

func (h *hosted) close() {
	if h.served != nil {
		h.served.Close()
	}
}

func (h *hosted) Restart(down time.Duration) { h.host.Restart(down) }
func (h *hosted) Namespace() string          { return h.subject.Namespace }
func (h *hosted) Patience() time.Duration    { return h.subject.Patience }
func (h *hosted) End() map[string]judge.End  { return h.ledger.ends() }
func (*hosted) Reached() []string            { return nil }

func (h *hosted) QuietWindow() time.Duration {
	if h.isReal {
		return 2 * time.Minute // For the faults and the kubelet. The controller's own timers are real.
	}
	return h.subject.Quiet
}

// Kinds implements faults.Worker. Before the controller has written a kind, that it watches it is the best hint.
func (h *hosted) Kinds() kind.Set {
	kinds := slices.Clone(h.written)
	for _, w := range h.world.Watches() {
		kinds = append(kinds, w.Kind())
	}
	slices.SortFunc(kinds, func(a, b *kind.Kind) int { return sim.Key{Kind: a}.Compare(sim.Key{Kind: b}) })
	return kinds
}

func (h *hosted) Status() (string, []byte) {
	var text strings.Builder
	status := struct {
		Objects map[string]string `json:"objects"`
	}{map[string]string{}}
	for _, r := range h.ledger.roots {
		if stored := h.ledger.current(r); stored != nil && r.managed {
			if status.Objects[r.Name] = "ready"; r.Removed {
				status.Objects[r.Name] = "being deleted"
			} else if way, why := h.pendingOf(r); why != nil {
				status.Objects[r.Name] = way + ": " + why.Error()
			}
			fmt.Fprintf(&text, "%s: %s\n", r.Name, status.Objects[r.Name])
		}
	}
	data, _ := json.Marshal(status) // It holds only text.
	return text.String(), data
}

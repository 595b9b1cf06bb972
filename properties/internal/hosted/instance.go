package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/install"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

// bootTime is the time that a controller gets before the first step, so that its webhooks are there.
const bootTime = time.Second

// instance is the controller in one run. It implements play.Instance and play.Supervisor.
type instance struct {
	*Cluster
	host   *host.Host
	pods   *host.Pods
	served *install.Served
	judge  *judge.Judge
	turn   turn
	cycle  *cycle
	// inRealTime says that this run is on a real control plane. A search there still shrinks in memory.
	inRealTime bool
	// previous says that the version before the present one is installed.
	previous bool
	// written holds the kinds that the controller has sent writes for.
	written kind.Set
	// fields is nil for a subject with no changes from the CRD.
	fields *fieldWatch
	// gaps holds what the cluster has ignored.
	gaps []string
}

func (h *instance) Start(c *cluster.Cluster, j *judge.Judge) error {
	s, w := h.subject, c.World()
	// Races such as concurrent map writes need two cores, but a twin is not played to find those.
	if !h.inRealTime && (j.HistoryOnly || host.Seeded()) {
		h.turn.useOneCore()
	}
	h.host.Enter(w)
	h.pods, j.Doubts = h.host.OpenPods(c, s.Namespace, s.StandIns), h.doubt
	connected, err := h.connect(w, newLedger(j.History, s), nil)
	if err != nil {
		return err
	}
	h.Cluster, h.judge = connected, j
	h.watch(j)
	w.Overlook(h.orScheduledWork((&overlooker{s, w, map[string]bool{}}).overlooks))
	if s.Jobs != nil {
		c.EndJobs(s.Jobs)
	}
	if !j.HistoryOnly {
		w.Observe(h.noteIgnored)
	}
	if err := h.install(c); err != nil {
		return err
	}
	w.Observe(h.noteWrite)
	w.Observe(h.noteNoElection)
	h.cycle = newCycle()
	w.Observe(func(e sim.Event) { h.cycle.observe(e, w.QuietSince()) })
	return h.boot()
}

func (h *instance) noteWrite(e sim.Event) {
	call, ok := e.Fact.(host.Call)
	if ok && call.Verb.Writes() && isSubstance(call.Key.Kind) && !slices.Contains(h.written, call.Key.Kind) {
		h.written = append(h.written, call.Key.Kind)
	}
}

// boot starts the programs. One that returns an error at once has been set up wrongly.
func (h *instance) boot() (failure error) {
	booting := true
	h.world.Observe(func(e sim.Event) {
		worker, ok := e.Fact.(sim.Worker)
		if ok && booting && worker.Crash != "" && !strings.HasPrefix(worker.Crash, "panic: ") {
			failure = fmt.Errorf("%s did not start: %s", worker.Name, worker.Crash)
		}
	})
	for _, p := range h.running().programs {
		h.host.Run(p)
	}
	h.world.RunFor(bootTime)
	booting = false
	// A missing right says more than the error that it led to.
	if slices.ContainsFunc(h.judge.Violations, func(v judge.Violation) bool { return v.Invariant == rightsSufficeName }) {
		return nil
	}
	return failure
}

// connect returns a user's access. inWorld is nil for one that is used on the world's own goroutine.
func (h *instance) connect(w *sim.World, l *ledger, inWorld func(func()) error) (c *Cluster, err error) {
	c = &Cluster{world: w, subject: h.subject, ledger: l, pods: h.pods, acting: play.User}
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

func (h *instance) install(c *cluster.Cluster) error {
	s := h.subject
	if h.inRealTime {
		handler, err := h.host.WebhookHandler(s.server.Config())
		if err != nil {
			return err
		}
		h.served = install.Serve(handler)
	}
	errs := []error{c.AddNamespace(s.Namespace), h.running().installed.Into(h.world, true, h.served)}
	for _, o := range slices.Concat(s.existing, s.objects) {
		namespace := sim.Key{Kind: kind.Namespace, Name: o.key.Namespace}
		isGiven := slices.ContainsFunc(s.existing, func(other sample) bool { return other.key == namespace })
		if o.key.Namespace != "" && !isGiven {
			errs = append(errs, c.AddNamespace(o.key.Namespace))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	err := h.actingAs(install.Installer, func() error {
		for _, o := range s.existing {
			err := h.Create(context.Background(), o.created())
			if err != nil && (o.key.Kind != kind.Namespace || client.IgnoreAlreadyExists(err) != nil) {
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
	return h.running().installed.Into(h.world, false, h.served)
}

func (h *instance) close() {
	if h.served != nil {
		h.served.Close()
	}
}

func (h *instance) Restart(down time.Duration) { h.host.Restart(down) }
func (h *instance) Namespace() string          { return h.subject.Namespace }
func (h *instance) Patience() time.Duration    { return h.subject.Patience }
func (*instance) Reached() []string            { return nil }

// MergesSteps implements play.Merger.
func (*instance) MergesSteps() {}

func (h *instance) End() map[string]judge.End {
	if !h.subject.checks(invariant.SameEndState().Name) {
		return map[string]judge.End{}
	}
	return h.ledger.ends()
}

// RestartProcess implements faults.ProcessRestarter.
func (h *instance) RestartProcess(name string, down time.Duration) { h.host.RestartProcess(name, down) }

func (h *instance) QuietWindow() time.Duration {
	if h.inRealTime {
		return 2 * time.Minute // For the faults and the kubelet. The controller's own timers are real.
	}
	return h.subject.Quiet
}

// Kinds implements faults.Worker. Before the controller has written a kind, that it watches it is the best hint.
func (h *instance) Kinds() kind.Set {
	kinds := slices.Clone(h.written)
	for _, w := range h.world.Watches() {
		kinds = append(kinds, w.Kind())
	}
	slices.SortFunc(kinds, func(a, b *kind.Kind) int { return sim.Key{Kind: a}.Compare(sim.Key{Kind: b}) })
	return kinds
}

func (h *instance) Status() (string, []byte) {
	var text strings.Builder
	status := struct {
		Objects map[string]string `json:"objects"`
	}{map[string]string{}}
	for _, r := range h.ledger.roots {
		if stored := h.ledger.current(r); stored != nil && r.managed {
			title := h.ledger.title(r)
			status.Objects[title] = "ready"
			if r.Removed {
				status.Objects[title] = "being deleted"
			} else if way, why := h.pendingOf(r); why != nil {
				status.Objects[title] = way + ": " + why.Error()
			}
			fmt.Fprintf(&text, "%s: %s\n", title, status.Objects[title])
		}
	}
	data, _ := json.Marshal(status) // It holds only text.
	return text.String(), data
}

package juju

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Live is a model that takes its commands one by one, as they come. It keeps them as a scenario.
//
// Deprecated: it is exported only for Squall's own use.
type Live struct {
	controller *Controller
	loader     *loader
	run        *play.Live
	// played holds the steps as they are saved, with stand-ins for secrets. The run has the real values.
	played play.Case
	number int
	// faults is nil in a plain run.
	faults   *liveFaults
	injected []string
	// settled is the count of strikes when the world was last at rest, or -1 if a fault has been injected since.
	settled int
	// changed says that a command or a fault has come since the last comparison, and seen that the caller has looked
	// since the last command.
	changed, seen bool
	// told counts the loader's warnings that the caller has had.
	told   int
	closed bool
	// last is the result as the world closed.
	last    *play.Result
	lastErr error
}

// AddModel starts an empty model. run numbers it in reports, and every run but the first has faults. The seed is
// derived from the run and the name. The model is halted when ctx ends.
func (c *Controller) AddModel(ctx context.Context, run int, name string) (*Live, error) {
	l, err := c.options.Inputs.loader()
	if err != nil {
		return nil, err
	}
	seed := campaign.RunSeed(sim.DeriveSeed(c.options.Seed, name), run)
	m := &Live{controller: c, loader: l, number: run, played: play.Case{Subject: jujuSubject{release: c.options.Release}, Seed: seed}}
	l.known = m.known
	m.run, err = play.Open(ctx, m.played, c.backend())
	if err != nil {
		return nil, err
	}
	if run > 0 {
		m.faults = newLiveFaults(seed, c.options.Faults)
		m.inject(m.faults.opening())
	}
	return m, nil
}

// Close ends the model's world. What has happened in it can still be reported.
func (m *Live) Close() {
	if !m.closed {
		m.closed = true
		m.last, m.lastErr = m.run.Result()
		m.run.World.Close()
	}
}

// Err says why the world has stopped running, if it has.
func (m *Live) Err() error { return m.run.World.Err() }

// Wait lets time pass.
func (m *Live) Wait(d time.Duration) {
	if d > 0 && !m.closed {
		_ = m.take(play.Wait(d)) // A wait is never refused.
	}
}

// take returns why a step was refused.
func (m *Live) take(step play.Step) error {
	err := m.run.Take(step)
	m.keep(m.run.LastStep())
	return err
}

// keep joins waits, of which a caller that polls makes one each second.
func (m *Live) keep(step play.Step) {
	steps := m.played.Steps
	if length, isWait := lengthOf(step); isWait && len(steps) > 0 {
		if before, follows := lengthOf(steps[len(steps)-1]); follows {
			steps[len(steps)-1] = play.Wait(before + length)
			return
		}
	}
	m.played.Steps, m.changed = append(m.played.Steps, step), m.changed || !step.Passive
}

func lengthOf(step play.Step) (length time.Duration, isWait bool) {
	if len(step.Words) != 2 || step.Words[0] != "wait" {
		return 0, false
	}
	length, err := time.ParseDuration(step.Words[1])
	return length, err == nil
}

func (m *Live) settle() {
	_ = m.take(play.Settle()) // It is never refused.
	m.settled = m.run.Strikes()
}

// outlastFaults does not tell the caller that any time has passed: a test's timeouts allow for no fault.
func (m *Live) outlastFaults() {
	if m.settled != m.run.Strikes() {
		m.settle()
	}
}

// Version returns the model's release of Juju.
func (m *Live) Version() string {
	if l := instanceOf(m.run.Run).ledger; l.version != l.firstVersion {
		return l.version
	}
	return model.AgentVersion(m.controller.options.Release.Version())
}

// Units counts those of all applications.
func (m *Live) Units() (n int) {
	shown := instanceOf(m.run.Run).ledger.status
	for _, app := range shown.Applications() {
		n += len(shown.Units(app.Name))
	}
	return n
}

// Log returns the lines of juju debug-log.
func (m *Live) Log() (lines []string) {
	for _, e := range m.run.Events() {
		if line := instanceOf(m.run.Run).DebugLog(e); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Objects returns those of a kind in the model's cluster, once the faults are over.
func (m *Live) Objects(k *kind.Kind) []kind.Object {
	m.outlastFaults()
	m.seen = true
	return m.run.World.Objects().List(k)
}

// Owner names the pod or the Service that has an address or a DNS name. It is empty if there is none. alias is
// the caller's name for the model.
func (m *Live) Owner(host, alias string) string {
	host = strings.Replace(host, "."+alias+".svc", "."+status.ModelName+".svc", 1)
	objects := m.run.World.Objects()
	for _, o := range slices.Concat(objects.List(kind.Pod), objects.List(kind.Service)) {
		var addresses []string
		switch o := o.(type) {
		case *corev1.Pod:
			addresses = []string{o.Status.PodIP}
		case *corev1.Service:
			addresses = []string{o.Spec.ClusterIP}
			for _, ingress := range o.Status.LoadBalancer.Ingress {
				addresses = append(addresses, ingress.IP)
			}
		}
		name := o.GetName() + "." + status.ModelName + ".svc"
		if host != "" && (slices.Contains(addresses, host) || strings.Contains("."+host+".", "."+name+".")) {
			return sim.KeyOf(o).String()
		}
	}
	return ""
}

// Compare lets the model come to rest, and holds it against its twins and a fresh start. mayStrike lets a
// fault come first, in a run with faults. It does nothing if nothing has changed since the last time, or an invariant has broken.
func (m *Live) Compare(ctx context.Context, mayStrike bool) error {
	if m.closed || m.Broken() != "" {
		return nil
	}
	if mayStrike && m.Units() > 0 {
		m.inject(m.faults.between())
	}
	return m.compare(ctx)
}

func (m *Live) compare(ctx context.Context) error {
	if !m.changed || m.Broken() != "" {
		return nil
	}
	m.settle()
	m.changed = false
	if m.Broken() != "" {
		return nil
	}
	charms := map[string]string{}
	for c, folder := range m.loader.folders {
		charms[folder] = m.controller.fingerprint(c)
	}
	var key []string
	for _, folder := range slices.Sorted(maps.Keys(charms)) {
		key = append(key, folder, charms[folder])
	}
	instanceOf(m.run.Run).memo = m.controller.memo(strings.Join(key, " "))
	return m.run.Compare(ctx)
}

// Destroy takes the flags of destroy-model, and waits until nothing is left. An error is a [Failure], or a refusal.
func (m *Live) Destroy(ctx context.Context, flags []string) error {
	commands, err := model.ParseCommand(append([]string{string(model.DestroyModel)}, flags...))
	if err == nil {
		err = m.compareBefore(ctx)
	}
	if err == nil {
		err = m.take(commandStep(commands[0]))
	}
	if err == nil {
		m.settle()
	}
	return err
}

package juju

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// impactRuns is how many runs with a fault are looked into, for each input, beside those of the findings.
const impactRuns = 20

// impacts plays some of a search's runs again. A search ends each at its first violation, which would hide every other application's.
func (s *Search) impacts(ctx context.Context, c campaign.Campaign, record *report.Campaign, summary *report.Summary) (*report.Impacts, error) {
	all, byName := &report.Impacts{}, map[string]*report.Impact{}
	for _, o := range s.inputs {
		for _, deploy := range o.commands {
			if deploy.Verb == model.Deploy && byName[deploy.Target] == nil {
				byName[deploy.Target] = &report.Impact{Application: deploy.Target, ServiceChanges: []string{}, Invariants: []string{}, Assumed: append([]string{}, deploy.Charm.Assumed...)}
				all.Applications = append(all.Applications, byName[deploy.Target])
			}
		}
	}
	if len(byName) == 0 {
		return nil, nil
	}
	for i := range summary.Runs {
		run := c.First + record.Shard + i*record.Shards
		if all.Runs >= impactRuns*len(s.inputs) && !slices.ContainsFunc(summary.Violations, func(f *report.Finding) bool { return f.Run == run }) {
			continue
		}
		var result *play.Result
		played, err := c.Strategy.Next(ctx, run, campaign.RunSeed(record.Seed, run))
		if played.IsScripted() {
			continue
		}
		if err == nil {
			result, err = play.Play(ctx, played, play.Options{Backend: c.Backend, Record: true})
		}
		if err != nil && ctx.Err() != nil {
			summary.Warnings = append(summary.Warnings, "there was no time left to finish the table of applications")
			if all.Runs == 0 {
				return nil, nil
			}
			break
		}
		if err != nil {
			return nil, err
		}
		if len(result.Struck) > 0 {
			all.Runs++
			for name, e := range effectsIn(result) {
				if byName[name] != nil {
					e.worsen(byName[name], result.Broken[name])
				}
			}
		}
	}
	return all, nil
}

// effect is what one run did to an application after the world first settled.
type effect struct {
	// pods and claims hold those that it had then, and whether each has gone since.
	pods, claims  map[types.UID]bool
	before, after string
	service       []string
}

func effectsIn(result *play.Result) map[string]*effect {
	effects, objects, shown := map[string]*effect{}, sim.NewCache(), status.NewModel()
	units := func(name string) string {
		var numbers []string
		for _, u := range shown.Units(name) {
			numbers = append(numbers, strconv.Itoa(u.Number))
		}
		return strings.Join(numbers, ",")
	}
	settled := slices.IndexFunc(result.Events, func(e sim.Event) bool { return e.Fact.Type() == judge.Settled{}.Type() })
	for _, e := range result.Events[:settled+1] {
		if c, ok := e.Fact.(sim.Change); ok {
			objects.Apply(c)
		}
		shown.Apply(e.Fact)
	}
	for _, app := range shown.Applications() {
		effects[app.Name] = &effect{pods: map[types.UID]bool{}, claims: map[types.UID]bool{}, before: units(app.Name)}
	}
	for _, o := range append(objects.List(kind.Pod), objects.List(kind.Claim)...) {
		if e := effects[applicationOf(o)]; e != nil && !model.IsOperators(o) {
			e.held(o)[o.GetUID()] = false
		}
	}
	for _, event := range result.Events[settled+1:] {
		shown.Apply(event.Fact)
		if c, ok := event.Fact.(sim.Change); ok && effects[applicationOf(c.Object())] != nil {
			effects[applicationOf(c.Object())].observe(c, event.By)
		}
	}
	for name, e := range effects {
		e.after = units(name)
	}
	return effects
}

func (e *effect) held(o kind.Object) map[types.UID]bool {
	if kind.Of(o) == kind.Pod {
		return e.pods
	}
	return e.claims
}

func (e *effect) observe(c sim.Change, by sim.Identity) {
	if _, had := e.held(c.Object())[c.Object().GetUID()]; had && c.BeginsDeletion() {
		e.held(c.Object())[c.Object().GetUID()] = true
	}
	before, isService := c.Old.(*corev1.Service)
	if !isService || by.Role != sim.Subject || before.Name != applicationOf(before) {
		return
	}
	if c.BeginsDeletion() || c.New == nil {
		e.service = append(e.service, "deleted")
		return
	}
	after := c.New.(*corev1.Service)
	if before.Spec.Type != after.Spec.Type {
		e.service = append(e.service, fmt.Sprintf("type %s to %s", before.Spec.Type, after.Spec.Type))
	}
	e.notePorts(after, before, "added")
	e.notePorts(before, after, "removed")
}

func (e *effect) notePorts(in, notIn *corev1.Service, how string) {
	for _, port := range in.Spec.Ports {
		if !slices.ContainsFunc(notIn.Spec.Ports, func(other corev1.ServicePort) bool { return other.Port == port.Port }) {
			e.service = append(e.service, fmt.Sprintf("port %d %s", port.Port, how))
		}
	}
}

func (e *effect) worsen(i *report.Impact, broken []string) {
	gone := func(objects map[types.UID]bool) (n int) {
		for _, isGone := range objects {
			if isGone {
				n++
			}
		}
		return n
	}
	lost := max(i.Claims-i.ClaimsKept, gone(e.claims))
	i.Pods, i.PodsReplaced, i.Claims = max(i.Pods, len(e.pods)), max(i.PodsReplaced, gone(e.pods)), max(i.Claims, len(e.claims))
	i.ClaimsKept = i.Claims - lost
	if i.Renumbered == "" && e.before != e.after {
		i.Renumbered = cmp.Or(e.before, "none") + " to " + cmp.Or(e.after, "none")
	}
	i.ServiceChanges, i.Invariants = union(i.ServiceChanges, e.service), union(i.Invariants, broken)
}

func union(to, more []string) []string {
	for _, item := range more {
		if !slices.Contains(to, item) {
			to = append(to, item)
		}
	}
	return to
}

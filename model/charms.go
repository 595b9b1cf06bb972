package model

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/uniter"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// CodeQuietWindow is [QuietWindow] for a model in which a charm's own code runs, and so its update-status hook.
const CodeQuietWindow = uniter.IdleRounds*uniter.UpdateStatusPeriod + 2*time.Minute

// LapseLease has an application's leader fail to renew its lease. It returns that unit and how long the lease still
// lasts, or false if no unit is holding one.
func (m *Model) LapseLease(application string) (unit string, left time.Duration, ok bool) {
	app := m.state.Applications[application]
	if app == nil {
		return "", 0, false
	}
	if left, ok = m.state.LapseLease(app); ok {
		unit = app.Leader.Name()
	}
	return unit, left, ok
}

// Holdings returns all that an application's charm keeps outside itself, each once. Addresses and ids have words in
// their place, and secrets are left out, so that it can be compared with that of another world.
func (m *Model) Holdings(application string) (all []status.Holding) {
	app, seen, drawn := m.state.Applications[application], map[string]bool{}, m.drawn()
	if app == nil {
		return nil
	}
	for _, u := range app.Units {
		for _, h := range m.site.Holdings(u) {
			if h.Name, h.Value = drawn(h.Name), drawn(m.site.Redact(h.Value)); !seen[h.Name] {
				all, seen[h.Name] = append(all, h), true
			}
		}
	}
	return all
}

// drawn returns what puts a word in the place of each address that is in use, and of each id.
func (m *Model) drawn() func(text string) string {
	var ids []string
	for _, secret := range m.state.Secrets {
		ids = append(ids, secret.ID, "SECRET-ID")
	}
	addresses := map[string]string{}
	for _, pod := range sim.Only[*corev1.Pod](m.world.Objects().List(kind.Pod)) {
		addresses[pod.Status.PodIP] = "ADDRESS-OF-" + sim.KeyOf(pod).String()
	}
	for _, service := range sim.Only[*corev1.Service](m.world.Objects().List(kind.Service)) {
		addresses[service.Spec.ClusterIP] = "ADDRESS-OF-" + sim.KeyOf(service).String()
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			addresses[ingress.IP] = "OUTER-ADDRESS-OF-" + sim.KeyOf(service).String()
		}
	}
	replacer := strings.NewReplacer(ids...)
	return func(text string) string {
		return addressPattern.ReplaceAllStringFunc(replacer.Replace(text), func(found string) string { return cmp.Or(addresses[found], found) })
	}
}

var addressPattern = regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+\b`)

// Resembler returns what has another model, at its start, settle chance as this one has: who leads, and with
// withIDs which id each relation gets. Their charms' data can then be compared. Equal likenesses do the same.
func (m *Model) Resembler(withIDs bool) (likenessText string, resemble func(other *Model)) {
	likeness := state.Likeness{Leaders: map[string]int{}, RelationIDs: map[[2]status.End]int{}}
	for _, name := range slices.Sorted(maps.Keys(m.state.Applications)) {
		app := m.state.Applications[name]
		if app.Leader != nil {
			likeness.Leaders[name] = app.Leader.Number
		}
		for _, r := range slices.Concat(app.Peers, app.Relations) {
			if withIDs {
				likeness.RelationIDs[r.Ends] = r.ID
			}
		}
	}
	return fmt.Sprint(likeness), func(other *Model) { other.state.Likeness = likeness }
}

package juju

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/fixtures"
	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/scenario"
)

// This file assumes the charms that steps name and that are not at hand.

// assumptions holds those of one scenario.
type assumptions struct {
	// all is in the order in which they were made.
	all    []*charm.Assumption
	byName map[string]*charm.Assumption
}

// of returns the assumption that a charm is, or nil. The charm may be nil.
func (a *assumptions) of(c *charm.Charm) *charm.Assumption {
	if c == nil || a.byName[c.Name] == nil || a.byName[c.Name].Charm != c {
		return nil
	}
	return a.byName[c.Name]
}

var (
	inStore = regexp.MustCompile(`^(?:ch|cs|local):`)
	// packedName is what charmcraft calls a file, which is rarely kept beside the steps.
	packedName = regexp.MustCompile(`_[^/]+\.charm$`)
)

// assume returns a stand-in for the charm of a deploy or a refresh, unless its name looks like a mistake.
func (l *loader) assume(c model.Command, written scenario.Step, beside string) (*charm.Charm, error) {
	name, isPasted := charm.NameOf(c.Source), written.Form == scenario.Pasted
	isPath := !inStore.MatchString(c.Source) && strings.ContainsAny(c.Source, `./\`)
	old := l.deployed[c.Target]
	replaces := c.Verb == model.Refresh && old != nil
	if !charm.ValidName(name) && replaces {
		name = old.Name
	} else if !charm.ValidName(name) {
		name = c.Target // The source may be . or *.charm.
	}
	missing := fmt.Sprintf("no charm %q in --charms, beside the scenario, or among the bundled ones", c.Source)
	isBuilt := packedName.MatchString(c.Source) || (written.Form == scenario.Listed && strings.HasSuffix(c.Source, ".charm"))
	switch {
	case strings.HasPrefix(name, samplePrefix) || (isPath && !isPasted && !isBuilt):
		return nil, fmt.Errorf("%s (%s)", missing, strings.Join(fixtures.CharmNames(), ", "))
	case !charm.ValidName(name):
		return nil, errors.New(missing + ": write the charm's name, and it is assumed")
	}
	if known := l.assumed.byName[name]; known != nil {
		return known.Charm, nil
	}
	if replaces && name == old.Name {
		return old, nil
	}
	if len(l.assumed.all) >= charm.MaxApplications {
		return nil, fmt.Errorf("the scenario is over the limit of %d charms that are not at hand", charm.MaxApplications)
	}
	hint := ""
	atHand := l.library.Names(beside)
	if i := slices.IndexFunc(atHand, func(known string) bool { return scenario.IsSlip(name, known) }); i >= 0 {
		hint = fmt.Sprintf("; did you mean %q?", atHand[i])
	}
	if hint != "" && !isPasted && !isPath && !inStore.MatchString(c.Source) {
		return nil, fmt.Errorf("%s%s If not, write ch:%s to have it assumed", missing, hint, name)
	}
	a, err := l.library.Assume(name, l.juju)
	if err != nil {
		return nil, err
	}
	if replaces {
		a.Replace(old, l.assumed.of(old))
	}
	l.assumed.all, l.assumed.byName[name] = append(l.assumed.all, a), a
	l.warn(fmt.Sprintf("%s: no charm at hand for %s: assumed %s%s", written.Place, name, a.Description(), hint))
	return a.Charm, nil
}

// learn gives assumed charms what a command uses of them. It names the endpoints of their relations, so that those
// which later steps add make none ambiguous.
func (l *loader) learn(c model.Command) model.Command {
	switch {
	case c.Verb == model.Integrate:
		return l.learnRelation(c)
	case c.Verb == model.RemoveStorage:
		l.learnStore(c.Target)
	case c.Verb == model.ImportFilesystem:
		l.learnStore(c.Other)
	case !c.Verb.NeedsCode():
		l.assumed.teach(cmp.Or(c.Charm, l.deployed[c.Target]), c)
	}
	return c
}

// teach gives a charm the options and the stores that a command names, if it is an assumed one.
func (a *assumptions) teach(to *charm.Charm, c model.Command) {
	assumption := a.of(to)
	if assumption == nil {
		return
	}
	for _, option := range slices.Concat(slices.Collect(maps.Keys(c.Config)), c.Reset) {
		assumption.AddOption(option)
	}
	for _, store := range slices.Concat(slices.Collect(maps.Keys(c.Storage)), c.Attach) {
		assumption.AddStore(storeIn(store))
	}
}

// storeIn returns the store of an instance such as data/0.
func storeIn(id string) string {
	store, _, _ := strings.Cut(id, "/")
	return store
}

// learnStore gives the latest assumed charm a store that no charm has.
func (l *loader) learnStore(id string) {
	store, all := storeIn(id), l.assumed.all
	if len(all) == 0 {
		return
	}
	for c := range l.folders {
		if _, declared := c.Stores[store]; declared && l.assumed.of(c) == nil {
			return
		}
	}
	owner := slices.IndexFunc(all, func(a *charm.Assumption) bool { return a.HasStore(store) })
	if owner < 0 {
		owner = len(all) - 1
	}
	all[owner].AddStore(store)
}

func (l *loader) learnRelation(c model.Command) model.Command {
	first, firstEndpoint, _ := strings.Cut(c.Target, ":")
	second, secondEndpoint, _ := strings.Cut(c.Other, ":")
	charms := [2]*charm.Charm{l.deployed[first], l.deployed[second]}
	assumed := [2]bool{l.assumed.of(charms[0]) != nil, l.assumed.of(charms[1]) != nil}
	if slices.Contains(charms[:], nil) || (!assumed[0] && !assumed[1]) || first == second {
		return c
	}
	if endpoints, fit := charm.AssumeRelation(charms, [2]string{firstEndpoint, secondEndpoint}, assumed); fit {
		c.Target, c.Other = first+":"+endpoints[0], second+":"+endpoints[1]
	}
	return c
}

func (a *assumptions) complete() error {
	var errs []error
	for _, assumption := range a.all {
		errs = append(errs, assumption.Complete())
	}
	return errors.Join(errs...)
}

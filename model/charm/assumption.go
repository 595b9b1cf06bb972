package charm

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/squall/squall/fixtures"
)

// Assumption stands for a charm that steps name and that is not at hand. It takes on what they use, so its charm
// must not be deployed before [Assumption.Complete].
type Assumption struct {
	Charm *Charm

	advice *advice
	stores map[string]bool
	// kept, if set, holds the stores of the charm at hand that it replaces. It then has no others.
	kept map[string]Store
}

// Assume returns a sidecar charm, or a podspec charm for a version of Juju that has no others. The version may be
// empty.
func (l *Library) Assume(name, version string) (*Assumption, error) {
	c := assumedSidecar(name, nil)
	if given, _, ok := parseRelease(version); ok && given.before(firstWithSidecars) {
		c.Sidecar, c.Containers = false, map[string]Container{}
	}
	a := &Assumption{Charm: c, advice: l.advice, stores: map[string]bool{}}
	c.Assumed = []string{"not at hand: " + a.Description()}
	if err := l.advice.advise(c, false, true); err != nil {
		return nil, err
	}
	return a, a.Complete()
}

// Replace gives the charm what a refresh from another must keep. assumed is nil if that one is at hand.
func (a *Assumption) Replace(old *Charm, assumed *Assumption) {
	maps.Copy(a.Charm.Endpoints, old.Endpoints)
	maps.Copy(a.Charm.Options, old.Options)
	a.kept = old.Stores
	if assumed != nil {
		a.stores, a.kept = assumed.stores, assumed.kept
	}
}

// Description says what is assumed.
func (a *Assumption) Description() string {
	if a.Charm.Sidecar {
		return "a sidecar charm with storage, and what the steps use"
	}
	return "a podspec charm with storage, and what the steps use"
}

// AddOption gives the charm an option of type string, unless it has one of that name.
func (a *Assumption) AddOption(name string) {
	if _, declared := a.Charm.Options[name]; !declared {
		a.Charm.Options[name] = Option{Type: "string"}
	}
}

// AddStore gives the charm a store, if one can have that name. A charm that is given none has the store data.
func (a *Assumption) AddStore(name string) {
	if partPattern.MatchString(name) {
		a.stores[name] = true
	}
}

// HasStore reports whether the charm would have a store if it were completed now.
func (a *Assumption) HasStore(name string) bool {
	return a.stores[name] || (len(a.stores) == 0 && name == defaultStore)
}

// Complete gives the charm its stores, and a podspec charm a spec that uses its options.
func (a *Assumption) Complete() error {
	c := a.Charm
	c.Stores = a.kept
	if a.kept == nil {
		c.Stores = assumedSidecar(c.Name, sortedKeys(a.stores)).Stores
	}
	if !c.Sidecar {
		return a.advice.setTemplate(c, filepath.Join(c.Name, podspecFile), c.assumedPodspec())
	}
	for name, container := range c.Containers {
		container.Mounts = nil
		for _, store := range sortedKeys(c.Stores) {
			container.Mounts = append(container.Mounts, Mount{Storage: store})
		}
		c.Containers[name] = container
	}
	return nil
}

// AssumeRelation returns the endpoints by which two charms are related, of which at least one is assumed. An empty
// name allows any. Only an assumed charm is given an endpoint, so there may be none that fit.
func AssumeRelation(charms [2]*Charm, names [2]string, assumed [2]bool) (endpoints [2]string, fit bool) {
	if pairs := Matches(charms[0], names[0], charms[1], names[1]); len(pairs) > 0 {
		return pairs[0], true
	}
	for i, c := range charms {
		if !assumed[i] && names[i] == "" {
			names[i] = c.likeliestEndpoint(names[1-i])
		}
		e, declared := c.Endpoints[names[i]]
		if (!assumed[i] && (!declared || e.Role == Peers)) || (names[i] != "" && !partPattern.MatchString(names[i])) {
			return names, false
		}
	}
	r, apps := &resolver{added: map[*Charm][]string{}}, [2]*Application{{Charm: charms[0]}, {Charm: charms[1]}}
	if assumed[1] && !assumed[0] {
		// The second end is the one that is left as it is.
		swapped := r.assumeEndpoints([2]*Application{apps[1], apps[0]}, [2]string{names[1], names[0]})
		return [2]string{swapped[1], swapped[0]}, true
	}
	return r.assumeEndpoints(apps, names), true
}

// likeliestEndpoint returns the endpoint that has this name or interface, or else the first. It takes no peers.
func (c *Charm) likeliestEndpoint(like string) (found string) {
	for _, name := range sortedKeys(c.Endpoints) {
		switch e := c.Endpoints[name]; {
		case e.Role == Peers:
		case name == like || e.Interface == like:
			return name
		case found == "":
			found = name
		}
	}
	return found
}

// Names returns those of the charms that [Library.Find] and [Library.Bundled] can give.
func (l *Library) Names(beside string) []string {
	var names []string
	for _, dir := range slices.Concat(l.dirs, []string{beside, filepath.Join(beside, "charms")}) {
		for _, c := range l.list(dir) {
			names = append(names, c.name, filepath.Base(c.dir))
		}
	}
	return append(names, fixtures.CharmNames()...)
}

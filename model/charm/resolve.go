package charm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

// resolver completes the charms of a bundle. A bundle is often older or newer than the charm folders
// at hand, so what it uses and a charm lacks is added to a copy of the charm, with a warning.
type resolver struct {
	*Bundle
	byName map[string]*Application
	// copies holds one copy for each charm reference, so that its applications share what is added.
	copies  map[string]*Charm
	assumed map[*Charm]bool
	added   map[*Charm][]string
	related map[[2]string]bool
	// ignored holds where each thing that has no effect is given, and reasons its keys in order.
	ignored map[string][]document.Node
	reasons []string
}

func (r *resolver) ignore(why string, at ...document.Node) {
	if r.ignored[why] == nil {
		r.reasons = append(r.reasons, why)
	}
	r.ignored[why] = append(r.ignored[why], at...)
}

// warnOfIgnored gives one line to each that it has not warned of yet, with its first place.
func (r *resolver) warnOfIgnored() {
	for _, why := range r.reasons[len(r.NotModelled):] {
		places := r.ignored[why]
		line := places[0].Place() + ": " + why
		if len(places) > 1 {
			line += fmt.Sprintf(" (%d places)", len(places))
		}
		r.Warnings, r.NotModelled = append(r.Warnings, line), append(r.NotModelled, line)
	}
}

func (l *Library) resolve(d *draft, path string) (*Bundle, error) {
	r := &resolver{
		Bundle: &Bundle{}, byName: map[string]*Application{}, ignored: map[string][]document.Node{},
		copies: map[string]*Charm{}, assumed: map[*Charm]bool{}, added: map[*Charm][]string{}, related: map[[2]string]bool{},
	}
	var errs []error
	units := 0
	for _, name := range d.order {
		entry := d.applications[name]
		app, err := r.application(l, name, entry)
		if errs = append(errs, err); app == nil {
			continue
		}
		if units += min(app.Scale, MaxUnits+1); app.Scale < 0 || units > MaxUnits {
			entry.fields["scale"].Errorf("the scale must not be negative, and a bundle's units are limited to %d", MaxUnits)
			units = 0
		}
		r.Applications, r.byName[name] = append(r.Applications, app), app
	}
	if d.described != nil {
		r.JujuVersion = d.described.Version
		r.note(path, d.described.Notes)
		r.declareEndpoints(d.described.Relations)
	}
	for _, relation := range d.relations {
		r.relation(d, relation)
	}
	r.warnOfIgnored()
	r.warn(path, d.described != nil)
	for _, key := range sortedKeys(d.unmodelled) {
		r.ignore(fmt.Sprintf("%q is not modelled, and is left out", key), d.unmodelled[key]...)
	}
	r.warnOfIgnored()
	return r.Bundle, errors.Join(errs...)
}

func (r *resolver) application(l *Library, name string, entry *draftApplication) (*Application, error) {
	if !ValidName(name) {
		entry.at.Errorf("%q is not an application name: use lower-case letters, digits and hyphens", name)
	}
	reference := entry.fields["charm"].Text()
	if reference == "" {
		entry.at.Errorf("application %s has no charm", name)
		return nil, nil
	}
	// The same relative path may name different folders in a bundle and in its overlay.
	identity := reference
	if strings.HasPrefix(reference, ".") {
		identity = "path:" + Resolve(reference, entry.beside)
	}
	if entry.described.Podspec != "" {
		identity = "podspec:" + identity // Another application may run a later revision, which is a sidecar charm.
	}
	c := r.copies[identity]
	if c == nil {
		found, err := l.Find(reference, entry.beside)
		if found == nil && err == nil {
			found, err = l.Bundled(NameOf(reference))
		}
		switch {
		case err != nil:
			return nil, err
		case found != nil:
			c = found.clone()
		default:
			if c, err = r.assume(l, slugOf(NameOf(reference)), entry); err != nil {
				return nil, err
			}
		}
		r.copies[identity] = c
	}
	app := &Application{
		Name: name, Charm: c, Config: map[string]string{}, Storage: map[string]Directive{},
		Channel: entry.fields["channel"].Text(), Scale: entry.fields["scale"].Int(), Trust: entry.fields["trust"].Bool(),
		Constraints: r.constraints(entry.fields["constraints"]), Expose: entry.fields["expose"].Bool(),
	}
	for _, key := range sortedKeys(entry.options) {
		value := entry.options[key]
		switch _, declared := c.Options[key]; {
		case declared:
		case key == "trust":
			app.Trust = app.Trust || value.Bool()
			continue
		case strings.HasPrefix(key, "kubernetes-") || strings.HasPrefix(key, "juju-"):
			r.ignore("Juju's own setting "+key+" is not modelled, and is left out", value)
			continue
		default:
			c.Options[key] = Option{Type: "string"}
			r.added[c] = append(r.added[c], "option "+key)
		}
		if entry.described.Sensitive[key] {
			r.maskSensitive(l, c, key, value)
		}
		app.Config[key] = l.MaskOption(c, key, c.Options[key].read(key, value))
	}
	for _, key := range sortedKeys(entry.storage) {
		r.storage(app, document.Entry{Key: key, Node: entry.storage[key]})
	}
	return app, nil
}

func (r *resolver) constraints(n document.Node) string {
	constraints, err := ParseConstraints(n.Text())
	if err != nil {
		n.Errorf("%v", err)
	}
	for _, why := range constraints.NotModelled() {
		r.ignore(why, n)
	}
	return n.Text()
}

func (r *resolver) storage(app *Application, entry document.Entry) {
	checkPartName("storage", entry)
	directive, err := ParseDirective(entry.Text())
	if err != nil {
		entry.Errorf("%v", err)
	}
	app.Storage[entry.Key] = directive
	for _, why := range directive.NotModelled() {
		r.ignore(why, entry.Node)
	}
	if _, declared := app.Charm.Stores[entry.Key]; !declared {
		app.Charm.Stores[entry.Key] = Store{Optional: true}
		r.added[app.Charm] = append(r.added[app.Charm], "storage "+entry.Key)
	}
}

func (r *resolver) relation(d *draft, n document.Node) {
	var apps [2]*Application
	var endpoints [2]string
	for i, end := range n.Items() {
		var name string
		name, endpoints[i], _ = strings.Cut(end.Text(), ":")
		switch apps[i] = r.byName[name]; {
		case apps[i] != nil:
		case d.saas[name]:
			r.ignore("relations to other models are not modelled, so the one to "+name+" is left out", n)
			return
		case d.applications[name] == nil:
			end.Errorf("%s", document.Unknown("application", name, d.order))
			fallthrough
		default:
			return
		}
	}
	if apps[0] == apps[1] {
		n.Errorf("%s cannot be related to itself", apps[0].Name)
		return
	}
	if pairs := matches(apps, endpoints); len(pairs) > 0 {
		if endpoints = pairs[0]; len(pairs) > 1 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: the relation is ambiguous: took %s:%s and %s:%s", n.Place(), apps[0].Name, endpoints[0], apps[1].Name, endpoints[1]))
		}
	} else {
		endpoints = r.assumeEndpoints(apps, endpoints)
	}
	relation := [2]string{apps[0].Name + ":" + endpoints[0], apps[1].Name + ":" + endpoints[1]}
	if !r.related[relation] && !r.related[[2]string{relation[1], relation[0]}] {
		r.Relations, r.related[relation] = append(r.Relations, relation), true
	}
}

// matches is [Matches], which need not try every pair of endpoints if both are named.
func matches(apps [2]*Application, names [2]string) [][2]string {
	a, hasA := apps[0].Charm.Endpoints[names[0]]
	b, hasB := apps[1].Charm.Endpoints[names[1]]
	switch {
	case names[0] == "" || names[1] == "":
		return Matches(apps[0].Charm, names[0], apps[1].Charm, names[1])
	case hasA && hasB && a.fits(b):
		return [][2]string{names}
	}
	return nil
}

// assumeEndpoints makes two charms fit. An endpoint that exists is never changed, since other relations may use it.
func (r *resolver) assumeEndpoints(apps [2]*Application, names [2]string) [2]string {
	anchor := 0
	if e, declared := apps[1].Charm.Endpoints[names[1]]; declared && e.Role != Peers {
		anchor = 1
	}
	wanted, declared := apps[anchor].Charm.Endpoints[names[anchor]]
	if !declared || wanted.Role == Peers {
		wanted = Endpoint{Role: Requires, Interface: cmp.Or(names[anchor], names[1-anchor], apps[1-anchor].Charm.Name)}
		names[anchor] = r.addEndpoint(apps[anchor].Charm, cmp.Or(names[anchor], wanted.Interface), wanted)
	}
	names[1-anchor] = r.addEndpoint(apps[1-anchor].Charm, cmp.Or(names[1-anchor], wanted.Interface), wanted.counterpart())
	return names
}

// counterpart returns the endpoint that fits this one.
func (e Endpoint) counterpart() Endpoint {
	if e.Role == Requires {
		return Endpoint{Role: Provides, Interface: e.Interface}
	}
	return Endpoint{Role: Requires, Interface: e.Interface}
}

func (r *resolver) addEndpoint(c *Charm, name string, wanted Endpoint) string {
	for {
		existing, taken := c.Endpoints[name]
		if !taken {
			c.Endpoints[name] = wanted
			r.added[c] = append(r.added[c], "endpoint "+name)
		}
		if !taken || existing == wanted {
			return name
		}
		name += "-" + wanted.Interface
	}
}

func (r *resolver) warn(path string, described bool) {
	var assumed []string
	seen := map[*Charm]bool{}
	for _, app := range r.Applications {
		switch c := app.Charm; {
		case r.assumed[c] && !c.Sidecar: // It has a warning of its own.
		case r.assumed[c]:
			assumed = append(assumed, app.Name)
		case !seen[c] && len(r.added[c]) > 0:
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s uses what the charm %s does not declare: assumed %s", path, c.Name, strings.Join(r.added[c], ", ")))
		}
		seen[app.Charm] = true
	}
	storage := "the bundle's storage or else one store"
	if described {
		storage = "the storage that the file shows, or one store where it cannot tell"
	}
	if len(assumed) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"%s: no charm at hand for %s: assumed sidecar charms with one container, and %s", path, strings.Join(assumed, ", "), storage))
	}
}

// NotModelled says which parts of a directive have no effect.
func (d Directive) NotModelled() (why []string) {
	if !slices.Contains([]string{"", "kubernetes", "rootfs", "tmpfs"}, d.Pool) {
		why = append(why, "the storage pool "+d.Pool+" is not modelled: its stores use the default storage class")
	}
	if d.Count != nil && *d.Count > 1 {
		why = append(why, "more than one instance of a store is not modelled: each unit gets one")
	}
	return why
}

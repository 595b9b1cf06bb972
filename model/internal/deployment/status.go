package deployment

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/printed"
)

// fromStatus returns the newest status of each model in a text.
func fromStatus(name string, text []byte) ([]*Deployment, error) {
	all, err := printed.Read(name, text)
	if err != nil {
		return nil, err
	}
	// A piece, such as grep leaves, does not outdate a whole status.
	isPiece := func(s *printed.Status) bool { return s.Model.Line == 0 || len(s.Applications) == 0 }
	count := len(all)
	if whole := slices.DeleteFunc(slices.Clone(all), isPiece); len(whole) > 0 {
		all = whole
	}
	var models []*Deployment
	seen := map[string]bool{}
	for _, s := range slices.Backward(all) {
		name := s.Model.Controller + ":" + s.Model.Name
		if seen[name] {
			continue
		}
		seen[name] = true
		d := ofStatus(s)
		d.names = []string{s.Model.Name, name}
		if count > 1 {
			d.warn(s.Line, "the file holds %d outputs of juju status: took this one, the model's last", count)
		}
		models = append(models, d)
	}
	slices.Reverse(models)
	nameApart(models)
	return models, nil
}

// nameApart has models of one name go by their second.
func nameApart(models []*Deployment) {
	uses := map[string]int{}
	for _, d := range models {
		uses[d.names[0]]++
	}
	for _, d := range models {
		if uses[d.names[0]] > 1 && len(d.names) > 1 {
			d.names[0], d.names[1] = d.names[1], d.names[0]
		}
	}
}

func ofStatus(s *printed.Status) *Deployment {
	d := &Deployment{Line: s.Line, Version: s.Model.Release(), machinesAt: s.Model.MachinesAt}
	d.warn(s.Line, "juju status does not show config, trust or constraints: assumed the defaults, no trust and none, "+
		"unless --overlay gives them")
	var flags []string
	if s.Tabular && !s.ShowsRelations {
		flags = append(flags, "relations")
	}
	if s.Tabular && !s.ShowsStorage {
		flags = append(flags, "storage")
	}
	if len(flags) > 0 {
		d.warn(s.Line, "the tables show no %s: `juju status --format yaml` shows all that there is", strings.Join(flags, " or "))
	}
	for _, line := range s.Unread {
		d.ignore(line, "the line cannot be read as a row of its table, and is left out")
	}
	byName := map[string]*Application{}
	for _, shown := range s.Applications {
		app := d.application(s, shown)
		d.Applications, byName[app.Name] = append(d.Applications, app), app
	}
	d.storage(s, byName)
	d.relations(s, byName)
	for _, offer := range s.Offers {
		d.ignore(offer.Line, offersIgnored)
	}
	return d
}

const (
	offersIgnored    = "offers are not modelled, and are left out"
	revisionsIgnored = "charm revisions are not modelled, and are left out"
)

func (d *Deployment) application(s *printed.Status, shown *printed.Application) *Application {
	app := &Application{
		Line: shown.Line, Name: shown.Name, Charm: cmp.Or(shown.Charm, shown.Name), Channel: shown.Channel, Scale: shown.Scale,
		Expose: shown.Exposed, Podspec: shown.Podspec(), Stateless: shown.Stateless(), Storage: map[string]string{},
		// A unit's storage is listed from the moment at which the unit has a pod.
		AllStorage: s.ShowsStorage && slices.ContainsFunc(shown.Units, func(u printed.Unit) bool { return u.Address != "" }),
	}
	if shown.Charm == "" {
		d.warn(app.Line, "the status names no charm for %s: assumed one of that name", app.Name)
	}
	staying := 0
	for _, u := range shown.Units {
		app.Stateful = app.Stateful || strings.HasPrefix(u.ProviderID, app.Name+"-")
		if u.Life == "" && u.Workload.Current != "terminated" {
			staying++
		}
	}
	switch {
	case shown.Life != "":
		app.Scale = max(app.Scale, len(shown.Units))
		d.warn(app.Line, "%s is %s: it is deployed as it was before its removal", app.Name, shown.Life)
	case len(shown.SubordinateTo) > 0:
		app.Scale = max(app.Scale, staying)
		d.ignore(app.Line, "subordinates are not modelled: %s gets pods of its own", app.Name)
	case app.Scale == 0 && staying > 0 && !s.Tabular:
		app.Scale = staying
		d.warn(app.Line, "%s has units and no scale: assumed a scale of %d", app.Name, staying)
	}
	if shown.Revision > 0 {
		d.ignore(app.Line, revisionsIgnored)
	}
	return app
}

func (d *Deployment) storage(s *printed.Status, byName map[string]*Application) {
	largest := map[[2]string]int{}
	for _, instance := range s.Storage {
		owner, _, _ := strings.Cut(instance.Unit, "/")
		app := byName[owner]
		if app == nil {
			d.ignore(instance.Line, "storage that no unit of the status has is left out")
			continue
		}
		store, _, _ := strings.Cut(instance.ID, "/")
		if size, seen := largest[[2]string{owner, store}]; seen && size >= instance.MiB {
			continue
		}
		largest[[2]string{owner, store}], app.Storage[store] = instance.MiB, instance.Pool
		if instance.MiB > 0 {
			app.Storage[store] += "," + strconv.Itoa(instance.MiB) + "M"
		}
	}
}

func (d *Deployment) relations(s *printed.Status, byName map[string]*Application) {
	remote := map[string]bool{}
	for _, r := range s.Remotes {
		remote[r.Name] = true
		d.ignore(r.Line, "applications of other models are not modelled, and are left out")
	}
	for _, r := range s.Relations {
		absent := slices.IndexFunc(r.Ends[:], func(end printed.End) bool { return byName[end.Application] == nil })
		switch {
		case absent >= 0 && remote[r.Ends[absent].Application]:
			d.ignoreRemote(r.Line, r.Ends[absent].Application)
			continue
		case absent >= 0:
			d.ignore(r.Line, "%s is not in the status, so its relations are left out", r.Ends[absent].Application)
			continue
		case r.Guessed:
			d.warn(r.Line, "the status does not say which endpoints of %s and %s belong together: took %s and %s",
				r.Ends[0].Application, r.Ends[1].Application, r.Ends[0].Endpoint, r.Ends[1].Endpoint)
		}
		d.Relations = append(d.Relations, r)
	}
}

func (d *Deployment) ignoreRemote(line int, name string) {
	d.ignore(line, "relations to other models are not modelled, so the one to %s is left out", name)
}

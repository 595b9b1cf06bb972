package deployment

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/sim/document"
)

// attributes holds those of the juju provider's applications, integrations, offers and models, from 0.3 to 2.2.
type attributes struct {
	Name string `json:"name"`
	// Before 1.0, a resource gives its model by name.
	Model       string `json:"model"`
	ModelUUID   string `json:"model_uuid"`
	ModelType   string `json:"model_type"`
	Constraints string `json:"constraints"`

	Charm      []charmBlock      `json:"charm"`
	LocalCharm []charmBlock      `json:"local_charm"`
	Units      json.Number       `json:"units"`
	Trust      bool              `json:"trust"`
	Config     map[string]any    `json:"config"`
	Directives map[string]string `json:"storage_directives"`
	Storage    []struct {
		Label string `json:"label"`
		Pool  string `json:"pool"`
		Size  string `json:"size"`
		Count *int   `json:"count"`
	} `json:"storage"`
	Expose    []map[string]string `json:"expose"`
	Machines  []string            `json:"machines"`
	Placement string              `json:"placement"`

	Ends []end `json:"application"`

	ID      string `json:"id"`
	UUID    string `json:"uuid"`
	Kind    string `json:"type"`
	Version string `json:"agent_version"`
}

type charmBlock struct {
	Name     string      `json:"name"`
	Channel  string      `json:"channel"`
	Path     string      `json:"path"`
	Revision json.Number `json:"revision"`
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// sorter puts resources into their models.
type sorter struct {
	*tree
	all []*Deployment
	// byID goes by a model's UUID, its name, or the address of its resource.
	byID map[string]*Deployment
	// made holds the models that the plan makes, whose UUIDs are not known.
	made []*Deployment
	// names holds what each application is called, and taken the applications of each model by name.
	names map[*resource]string
	taken map[*Deployment]map[string]*resource
}

// mostTypes is well above the number of types that the provider has.
const mostTypes = 100

// models returns those that have an application.
func (t *tree) models() ([]*Deployment, error) {
	s := &sorter{
		tree: t, byID: map[string]*Deployment{},
		names: map[*resource]string{}, taken: map[*Deployment]map[string]*resource{},
	}
	for _, r := range t.resources {
		if r.isManaged(model) {
			s.declare(r)
		}
	}
	for _, r := range t.resources {
		if r.Type == model && !r.isManaged(model) {
			s.declare(r)
		}
	}
	var errs []error
	for _, r := range t.resources {
		if r.isManaged(application) {
			errs = append(errs, s.application(s.modelOf(r), r))
		}
	}
	models := slices.DeleteFunc(slices.Clone(s.all), func(d *Deployment) bool { return len(d.Applications) == 0 })
	noted := map[string]bool{application: true, model: true}
	for _, r := range t.resources {
		switch {
		case r.isManaged(integration):
			s.integration(s.modelOf(r), r)
		case r.isManaged(offer):
			s.modelOf(r).ignore(r.line, offersIgnored)
		case r.isManaged(r.Type) && strings.HasPrefix(r.Type, "juju_") && !noted[r.Type] && len(noted) < mostTypes:
			noted[r.Type] = true
			for _, d := range models {
				d.ignore(r.line, "%s is not modelled, and is left out", r.Type)
			}
		}
	}
	if t.steps > maxSteps {
		const cause = "following the plan's references is over the limit of 5,000,000 steps"
		return nil, &document.Error{File: t.file, Line: t.start, Cause: cause}
	}
	nameApart(models)
	return models, errors.Join(errs...)
}

func (s *sorter) model(line int, names ...string) *Deployment {
	d := &Deployment{Line: line, names: slices.DeleteFunc(names, func(name string) bool { return name == "" })}
	s.all, s.taken[d] = append(s.all, d), map[string]*resource{}
	return d
}

func (s *sorter) declare(r *resource) {
	uuid, name := cmp.Or(r.UUID, r.ID), r.attributes.Name
	d := s.byID[uuid]
	if uuid == "" && !r.isManaged(model) {
		d = s.sourceOf(r)
	}
	if d == nil {
		d = s.model(r.line, name, uuid, r.Address)
		if uuid == "" {
			s.made = append(s.made, d)
		}
	}
	for _, id := range []string{name, uuid, r.Address} {
		if id != "" {
			s.byID[id] = d
		}
	}
	d.Version = cmp.Or(d.Version, printed.Model{Version: r.Version}.Release())
	if strings.EqualFold(r.Kind, "iaas") {
		d.machinesAt = r.line
	}
	if len(r.Config) > 0 || r.Constraints != "" {
		d.ignore(r.line, "a model's own config and constraints are not modelled, and are left out")
	}
}

// sourceOf returns the model that a data source will read, if the plan makes it.
func (s *sorter) sourceOf(r *resource) *Deployment {
	if r.attributes.Name != "" {
		return s.byID[r.attributes.Name]
	}
	expressions, in := r.expressions()
	from := s.follow(in, cmp.Or(expressions["uuid"], expressions["name"]), nil, 0)
	if made := from.only(model); made != nil && s.byID[made.Address] != nil {
		return s.byID[made.Address]
	}
	if len(s.made) == 1 {
		return s.made[0]
	}
	return nil
}

func (s *sorter) modelOf(r *resource) *Deployment {
	id := cmp.Or(r.ModelUUID, r.Model)
	if id == "" {
		id = s.unknownModel(r)
	}
	if s.byID[id] == nil {
		s.byID[id] = s.model(r.line, id)
	}
	return s.byID[id]
}

// unknownModel returns what stands for a model whose UUID is not known until apply.
func (s *sorter) unknownModel(r *resource) string {
	expressions, in := r.expressions()
	from := s.follow(in, cmp.Or(expressions["model_uuid"], expressions["model"]), nil, 0)
	// A condition may also refer to a model that exists, whose UUID would be known.
	from.resources = slices.DeleteFunc(slices.Clone(from.resources), func(m *resource) bool { return m.UUID != "" })
	var models []*Deployment
	for _, m := range from.resources {
		if d := s.byID[m.Address]; m.Type == model && !slices.Contains(models[:min(len(models), 2)], d) {
			models = append(models, d)
		}
	}
	if len(models) == 0 {
		models = s.made
	}
	switch {
	case len(models) == 1:
		return models[0].names[len(models[0].names)-1]
	case len(from.lost) > 0:
		return from.lost[0]
	case len(models) > 1:
		return "the model of " + r.Address
	}
	return "unknown"
}

var machinePlacement = regexp.MustCompile(`^(\w+:)?\d+(,|/|$)`)

func (s *sorter) application(d *Deployment, r *resource) error {
	blocks := slices.Concat(r.Charm, r.LocalCharm)
	if len(blocks) == 0 || blocks[0].Name == "" {
		return s.problem(r, "its charm is not known: apply what that depends on, and plan again")
	}
	units, err := strconv.Atoi(cmp.Or(r.Units.String(), "1"))
	if err != nil {
		return s.problem(r, "units must be a whole number")
	}
	app := &Application{
		Line: r.line, Name: cmp.Or(r.attributes.Name, blocks[0].Name), Charm: blocks[0].Name, Path: blocks[0].Path,
		Channel: blocks[0].Channel, Scale: units, Trust: r.Trust, Expose: len(r.Expose) > 0, Constraints: r.Constraints,
		Config: map[string]string{}, Sensitive: map[string]bool{}, Storage: map[string]string{},
	}
	expressions, _ := r.expressions()
	if r.attributes.Name == "" && refers(expressions["name"]) && r.unknown.at("name").whole() {
		d.warn(r.line, "%s: its name is not known until apply: took its charm's", r.Address)
	}
	if other := s.taken[d][app.Name]; other != nil {
		if r.attributes.Name != "" || expressions["name"] == nil {
			return s.problem(r, "its model has an application "+app.Name+" already, in "+other.Address)
		}
		app.Name += "-n" + strconv.Itoa(len(d.Applications))
	}
	d.Applications, s.names[r], s.taken[d][app.Name] = append(d.Applications, app), app.Name, r

	for key, value := range r.Config {
		if value != nil {
			app.Config[key], app.Sensitive[key] = textOf(value), r.sensitive.at("config").at(key).whole()
		}
	}
	for _, store := range r.Storage {
		if store.Label != "" && (store.Count == nil || *store.Count > 0) {
			// The provider prints a size of nothing as 0, which a directive would take for a count.
			app.Storage[store.Label] = strings.TrimSuffix(store.Pool+","+store.Size, ",0")
		}
	}
	maps.Copy(app.Storage, r.Directives)
	onMachines := len(r.Machines) > 0 || machinePlacement.MatchString(r.Placement)
	if strings.EqualFold(r.ModelType, "iaas") || (r.ModelType == "" && onMachines) {
		d.machinesAt = cmp.Or(d.machinesAt, r.line)
	}
	d.noteGaps(r)
	return nil
}

// noteGaps says what of an application is not known, not masked or not modelled.
func (d *Deployment) noteGaps(r *resource) {
	expressions, _ := r.expressions()
	for _, key := range []string{"units", "trust", "constraints", "config", "storage_directives"} {
		// What the provider fills in by itself is not known either, and is the default.
		unknown := r.unknown.at(key)
		keys, _ := unknown.tree.(map[string]any)
		for _, inner := range sortedKeys(keys) {
			if unknown.at(inner).whole() {
				d.ignore(r.line, "%s: %s.%s is not known until apply, and is left out", r.Address, key, inner)
			}
		}
		if unknown.whole() && refers(expressions[key]) {
			d.ignore(r.line, "%s: %s is not known until apply, so the default is taken", r.Address, key)
		}
	}
	for _, key := range []string{"name", "charm", "constraints", "storage_directives"} {
		if r.sensitive.at(key).anywhere() {
			d.warn(r.line, "%s: %s is sensitive, and is not masked: the cluster reads it", r.Address, key)
		}
	}
	for _, key := range []string{"resources", "endpoint_bindings", "registry_credentials"} {
		given, _ := json.Marshal(r.AttributeValues[key]) // It was decoded from JSON.
		if !slices.Contains([]string{"null", "{}", "[]"}, string(given)) {
			d.ignore(r.line, "%q is not modelled, and is left out", key)
		}
	}
	if len(r.Charm) > 0 && r.Charm[0].Revision != "" {
		d.ignore(r.line, revisionsIgnored)
	}
	for _, block := range r.Expose {
		if block["endpoints"]+block["cidrs"]+block["spaces"] != "" {
			d.ignore(r.line, "the endpoints, cidrs and spaces of expose are not modelled: the whole application is exposed")
		}
	}
}

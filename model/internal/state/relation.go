package state

import (
	"slices"

	"github.com/squall/squall/model/status"
)

// Relation joins two applications.
type Relation struct {
	status.Relation
	apps [2]*Application
}

// Endpoint returns the relation's endpoint on one application's side.
func (r *Relation) Endpoint(app *Application) string {
	return r.Ends[slices.Index(r.apps[:], app)].Endpoint
}

// RelationsBetween returns the relations of two applications. An empty endpoint allows any.
func RelationsBetween(a *Application, aEndpoint string, b *Application, bEndpoint string) []*Relation {
	return slices.DeleteFunc(slices.Clone(a.Relations), func(r *Relation) bool {
		return !slices.Contains(r.apps[:], b) || (aEndpoint != "" && r.Endpoint(a) != aEndpoint) || (bEndpoint != "" && r.Endpoint(b) != bEndpoint)
	})
}

// Relate adds a relation.
func (s *State) Relate(a *Application, aEndpoint string, b *Application, bEndpoint string) {
	if b.Name < a.Name {
		a, aEndpoint, b, bEndpoint = b, bEndpoint, a, aEndpoint
	}
	r := &Relation{apps: [2]*Application{a, b}}
	r.Ends = [2]status.End{{Application: a.Name, Endpoint: aEndpoint}, {Application: b.Name, Endpoint: bEndpoint}}
	a.Relations, b.Relations = append(a.Relations, r), append(b.Relations, r)
	s.setRelationLife(r, status.Alive)
}

// DestroyRelation has the units on both sides leave a relation.
func (s *State) DestroyRelation(r *Relation) {
	if r.Life == status.Alive {
		s.setRelationLife(r, status.Dying)
	}
}

func (s *State) removeRelation(r *Relation) {
	for _, app := range r.apps {
		app.Relations = slices.DeleteFunc(slices.Clone(app.Relations), func(other *Relation) bool { return other == r })
	}
	s.setRelationLife(r, status.Removed)
}

func (s *State) setRelationLife(r *Relation, life status.Life) {
	r.Life = life
	s.publish(r.Relation)
	for _, app := range r.apps {
		s.touch(app)
		app.Intent.Fire()
	}
}

// hasUnitsInScope does not wait for a unit with no agent: that one leaves when its agent is back.
func (r *Relation) hasUnitsInScope() bool {
	inScope := func(u *Unit) bool { return u.Agent != nil && slices.Contains(u.Joined, r) }
	return slices.ContainsFunc(r.apps[0].Units, inScope) || slices.ContainsFunc(r.apps[1].Units, inScope)
}

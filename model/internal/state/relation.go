package state

import (
	"maps"
	"slices"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
)

// Relation joins two applications, or the units of one.
type Relation struct {
	status.Relation
	ID int
	// sides are one and the same among peers.
	sides [2]*Side
}

// Side is one application's part of a relation.
type Side struct {
	App      *Application
	Endpoint string
	Data     Bag
	// Members holds every unit that has entered, by name. It is kept only where some charm's code can read it.
	Members map[string]*Member
}

// Member is a unit's place in a relation. Its data stays readable after it has left.
type Member struct {
	Data Bag
	unit *Unit
	left bool
}

// Present reports whether the other side counts the unit in. One that is dying is departing already.
func (m *Member) Present() bool { return m != nil && !m.left && m.unit.Alive() }

// Bag is the relation data of a unit or an application.
type Bag struct {
	// Values is replaced, never written through.
	Values map[string]string
	// Version is zero until the first write.
	Version int
}

// Own returns an application's side.
func (r *Relation) Own(app *Application) *Side {
	if r.sides[0].App == app {
		return r.sides[0]
	}
	return r.sides[1]
}

// Other returns the side that an application sees.
func (r *Relation) Other(app *Application) *Side {
	if r.sides[0].App == app {
		return r.sides[1]
	}
	return r.sides[0]
}

// IsPeer reports whether the relation is among the units of one application.
func (r *Relation) IsPeer() bool { return r.sides[0] == r.sides[1] }

// Endpoint returns the relation's endpoint on one application's side.
func (r *Relation) Endpoint(app *Application) string { return r.Own(app).Endpoint }

// RelationsBetween returns the relations of two applications. An empty endpoint allows any.
func RelationsBetween(a *Application, aEndpoint string, b *Application, bEndpoint string) []*Relation {
	return slices.DeleteFunc(slices.Clone(a.Relations), func(r *Relation) bool {
		return r.Other(a).App != b || (aEndpoint != "" && r.Endpoint(a) != aEndpoint) || (bEndpoint != "" && r.Endpoint(b) != bEndpoint)
	})
}

// Relate adds a relation.
func (s *State) Relate(a *Application, aEndpoint string, b *Application, bEndpoint string) {
	if b.Name < a.Name {
		a, aEndpoint, b, bEndpoint = b, bEndpoint, a, aEndpoint
	}
	r := s.newRelation(&Side{App: a, Endpoint: aEndpoint}, &Side{App: b, Endpoint: bEndpoint})
	a.Relations, b.Relations = append(a.Relations, r), append(b.Relations, r)
	s.setRelationLife(r, status.Alive)
}

// addPeers gives an application a relation for each peer endpoint that has none.
func (s *State) addPeers(app *Application) {
	if !app.Charm.RunsCode() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(app.Charm.Endpoints)) {
		isIt := func(r *Relation) bool { return r.Endpoint(app) == name }
		if app.Charm.Endpoints[name].Role == charm.Peers && !slices.ContainsFunc(app.Peers, isIt) {
			side := &Side{App: app, Endpoint: name}
			app.Peers = append(app.Peers, s.newRelation(side, side))
		}
	}
}

func (s *State) newRelation(a, b *Side) *Relation {
	r := &Relation{ID: s.relationCount, sides: [2]*Side{a, b}}
	r.Life = status.Alive
	s.relationCount++
	for i, side := range r.sides {
		r.Ends[i] = status.End{Application: side.App.Name, Endpoint: side.Endpoint}
		if a.App.Charm.RunsCode() || b.App.Charm.RunsCode() {
			side.Members = map[string]*Member{}
		}
	}
	if id, drawn := s.Likeness.RelationIDs[r.Ends]; drawn {
		r.ID = id
	}
	return r
}

// DestroyRelation has the units on both sides leave a relation.
func (s *State) DestroyRelation(r *Relation) {
	if r.Life == status.Alive {
		s.setRelationLife(r, status.Dying)
	}
}

func (s *State) removeRelation(r *Relation) {
	for _, side := range r.sides {
		side.App.Relations = slices.DeleteFunc(slices.Clone(side.App.Relations), func(other *Relation) bool { return other == r })
	}
	s.setRelationLife(r, status.Removed)
}

func (s *State) setRelationLife(r *Relation, life status.Life) {
	r.Life = life
	s.publish(r.Relation)
	for _, side := range r.sides {
		s.touch(side.App)
		side.App.Intent.Fire()
	}
}

// hasUnitsInScope does not wait for a unit with no agent: that one leaves when its agent is back.
func (r *Relation) hasUnitsInScope() bool {
	inScope := func(u *Unit) bool { return u.Agent != nil && u.Membership(r) != nil }
	return slices.ContainsFunc(r.sides[0].App.Units, inScope) || slices.ContainsFunc(r.sides[1].App.Units, inScope)
}

// Enter puts a unit into a relation, with the data that Juju gives every unit.
func (s *State) Enter(u *Unit, r *Relation) {
	u.Memberships = append(u.Memberships, &Membership{Relation: r})
	own := r.Own(u.App)
	if own.Members == nil {
		return
	}
	own.Members[u.Name()] = &Member{unit: u}
	s.Write(u.App, r, &own.Members[u.Name()].Data, u.AddressData())
}

// AddressData returns the keys that Juju itself keeps in a unit's relation data.
func (u *Unit) AddressData() map[string]string {
	address := u.IngressAddress()
	return map[string]string{"ingress-address": address, "private-address": address, "egress-subnets": address + "/32"}
}

// Leave takes a unit out of a relation.
func (s *State) Leave(u *Unit, r *Relation) {
	u.Memberships = slices.DeleteFunc(slices.Clone(u.Memberships), func(m *Membership) bool { return m.Relation == r })
	if member := r.Own(u.App).Members[u.Name()]; member != nil {
		member.left = true
	}
}

// Write changes one of an application's bags in a relation. An empty value deletes its key.
func (s *State) Write(app *Application, r *Relation, bag *Bag, changes map[string]string) {
	values := WithChanges(bag.Values, changes)
	if !maps.Equal(values, bag.Values) {
		s.bagWrites++
		*bag = Bag{Values: values, Version: s.bagWrites}
		r.tellOthers(app)
	}
}

// WithChanges returns a copy of some values with others set, and those that are set to nothing left out.
func WithChanges(values, changes map[string]string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, values)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, value string) bool { return value == "" })
	return changed
}

func (r *Relation) tellOthers(app *Application) {
	if other := r.Other(app).App; other.Charm.RunsCode() {
		other.Intent.Fire()
	}
}

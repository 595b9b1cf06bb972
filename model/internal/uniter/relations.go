package uniter

import (
	"maps"
	"slices"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
)

// unentered returns the relations that the unit has yet to enter. In Juju a relation lasts until every unit has left
// it, so none is entered while the unit is still in one that has gone without it.
func (u *uniter) unentered() (relations []*state.Relation) {
	if !u.Alive() || slices.ContainsFunc(u.Memberships, func(m *state.Membership) bool { return m.Life == status.Removed }) {
		return nil
	}
	for _, some := range [][]*state.Relation{u.App.Peers, u.App.Relations} {
		for _, r := range some {
			if r.Life == status.Alive && u.Membership(r) == nil && u.knows(r) {
				relations = append(relations, r)
			}
		}
	}
	return relations
}

// knows is false of a relation that only a later revision of the charm has an endpoint for.
func (u *uniter) knows(r *state.Relation) bool {
	if u.Pod == nil {
		return true
	}
	_, declared := u.Pod.Charm.Endpoints[r.Endpoint(u.App)]
	return declared
}

func (u *uniter) isEnding(m *state.Membership) bool { return m.Life != status.Alive || !u.Alive() }

// finished returns the relations that the unit leaves with no relation-broken: its peers', and those that its charm
// never heard of.
func (u *uniter) finished() (relations []*state.Relation) {
	for _, m := range u.Memberships {
		if u.isEnding(m) && (!m.Created || (m.IsPeer() && len(m.Units) == 0)) {
			relations = append(relations, m.Relation)
		}
	}
	return relations
}

func (u *uniter) enterAndLeave() {
	for _, r := range u.finished() {
		u.st.Leave(u.Unit, r)
	}
	for _, r := range u.unentered() {
		u.st.Enter(u.Unit, r)
	}
}

// anyRelation returns a hook of one of the relations that have one. Juju keeps them in a map.
func (u *uniter) anyRelation(next func(*state.Membership) *state.Hook) *state.Hook {
	var hooks []*state.Hook
	for _, m := range u.Memberships {
		if hook := next(m); hook != nil {
			hook.Relation, hook.Of = m, m.Endpoint(u.App)
			hooks = append(hooks, hook)
		}
	}
	if len(hooks) == 0 {
		return nil
	}
	return hooks[u.actor.Rand().IntN(len(hooks))]
}

func (u *uniter) created() *state.Hook {
	return u.anyRelation(func(m *state.Membership) *state.Hook {
		if m.Created || u.isEnding(m) {
			return nil
		}
		return &state.Hook{Kind: state.RelationCreated}
	})
}

func (u *uniter) relations() *state.Hook { return u.anyRelation(u.nextInRelation) }

func (u *uniter) nextInRelation(m *state.Membership) *state.Hook {
	other, ending := m.Other(u.App), u.isEnding(m)
	changed := func(name string) *state.Hook {
		return &state.Hook{Kind: state.RelationChanged, Remote: name, Version: other.Members[name].Data.Version}
	}
	if m.Owed != "" {
		return changed(m.Owed)
	}
	known := slices.Sorted(maps.Keys(m.Units))
	for _, name := range known {
		if !ending && other.Members[name].Present() {
			continue
		}
		hook := &state.Hook{Kind: state.RelationDeparted, Remote: name, Departing: name}
		if !u.Alive() || (!u.App.Alive() && other.App.Alive()) {
			hook.Departing = u.Name()
		}
		return hook
	}
	switch {
	case ending:
		return &state.Hook{Kind: state.RelationBroken}
	case !u.has(state.RelationChanged):
		return nil
	case other.Data.Version != m.AppVersion:
		return &state.Hook{Kind: state.RelationChanged, Version: other.Data.Version}
	}
	for _, name := range slices.Sorted(maps.Keys(other.Members)) {
		if _, joined := m.Units[name]; !joined && name != u.Name() && other.Members[name].Present() {
			return &state.Hook{Kind: state.RelationJoined, Remote: name}
		}
	}
	for _, name := range known {
		if other.Members[name].Data.Version != m.Units[name] {
			return changed(name)
		}
	}
	return nil
}

func (u *uniter) finishRelationHook(h *state.Hook) {
	switch m := h.Relation; {
	case h.Kind == state.RelationCreated:
		m.Created, m.Units = true, map[string]int{}
	case h.Kind == state.RelationJoined:
		m.Units[h.Remote], m.Owed = 0, h.Remote
	case h.Kind == state.RelationChanged && h.Remote == "":
		m.AppVersion = h.Version
	case h.Kind == state.RelationChanged:
		m.Units[h.Remote], m.Owed = h.Version, ""
	case h.Kind == state.RelationDeparted:
		delete(m.Units, h.Remote)
	default:
		u.st.Leave(u.Unit, m.Relation)
	}
}

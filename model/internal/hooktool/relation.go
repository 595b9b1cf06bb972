package hooktool

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/state"
)

// Cache holds remote units' data from one hook to the next. It is in the agent's memory.
type Cache map[cacheKey]map[string]string

type cacheKey struct {
	relation *state.Relation
	unit     string
}

// relation is a relation as one hook sees it.
type relation struct {
	*state.Relation
	members []string
	// breaking says that this is its relation-broken hook.
	breaking bool
	// fetched holds the data that is kept only until the hook ends, by unit or application.
	fetched               map[string]map[string]string
	unitWrites, appWrites map[string]string
}

func (c *Context) view(m *state.Membership) *relation {
	r := &relation{
		Relation: m.Relation, members: slices.Sorted(maps.Keys(m.Units)),
		fetched: map[string]map[string]string{}, unitWrites: map[string]string{}, appWrites: map[string]string{},
	}
	h := c.Hook
	if h.Relation != m {
		return r
	}
	delete(c.Cache, cacheKey{m.Relation, h.Remote})
	switch i, known := slices.BinarySearch(r.members, h.Remote); {
	case h.Kind == state.RelationJoined && !known:
		r.members = slices.Insert(r.members, i, h.Remote)
	case h.Kind == state.RelationDeparted && known:
		r.members = slices.Delete(r.members, i, i+1)
	}
	r.breaking = h.Kind == state.RelationBroken
	return r
}

// parseRelation is [call.parse] for a tool that takes -r, which is the hook's own relation unless it is given.
func (c *Context) parseRelation(t *call, most int) (*relation, []string, error) {
	given := t.StringP("relation", "r", "", "")
	args, err := t.parse(0, most)
	if err != nil {
		return nil, nil, err
	}
	r, err := c.relation(*given)
	return r, args, err
}

func (c *Context) relation(given string) (*relation, error) {
	if given == "" && c.Hook.Relation == nil {
		return nil, misuse("no relation id specified")
	}
	if given == "" {
		given = strconv.Itoa(c.Hook.Relation.ID)
	}
	id, err := strconv.Atoi(given[strings.LastIndexByte(given, ':')+1:])
	if err != nil {
		return nil, misuse("invalid value %q for option -r: invalid relation id", given)
	}
	i := slices.IndexFunc(c.relations, func(r *relation) bool { return r.ID == id })
	if i < 0 {
		return nil, misuse("invalid value %q for option -r: relation not found", given)
	}
	return c.relations[i], nil
}

func (c *Context) relationIDs(t *call) error {
	args, err := t.parse(0, 1)
	if err != nil {
		return err
	}
	if args[0] == "" && c.Hook.Relation == nil {
		return misuse("no endpoint name specified")
	}
	endpoint, ids := cmp.Or(args[0], c.Hook.Of), []string{}
	for _, r := range c.relations {
		if r.Endpoint(c.Unit.App) == endpoint && !r.breaking {
			ids = append(ids, endpoint+":"+strconv.Itoa(r.ID))
		}
	}
	slices.Sort(ids)
	return emit(t, ids)
}

func (c *Context) relationList(t *call) error {
	app := t.Bool("app", false, "")
	r, _, err := c.parseRelation(t, 0)
	switch {
	case err != nil:
		return err
	case *app:
		return emit(t, r.Other(c.Unit.App).App.Name)
	}
	return emit(t, append([]string{}, r.members...))
}

func (c *Context) relationModelGet(t *call) error {
	if _, _, err := c.parseRelation(t, 0); err != nil {
		return err
	}
	return emit(t, map[string]string{"uuid": c.State.UUID})
}

func (c *Context) relationGet(t *call) error {
	app := t.Bool("app", false, "")
	r, args, err := c.parseRelation(t, 2)
	if err != nil {
		return err
	}
	var values map[string]string
	switch whose := cmp.Or(args[1], c.Hook.Remote); {
	case *app && whose == "" && c.Hook.Relation != nil:
		values, err = c.applicationData(r, c.Hook.Relation.Other(c.Unit.App).App.Name)
	case whose == "":
		err = misuse("no unit or application specified")
	case *app:
		name, _, _ := strings.Cut(whose, "/")
		values, err = c.applicationData(r, name)
	default:
		values, err = c.unitData(r, whose)
	}
	if err != nil {
		return err
	}
	return emitKey(t, values, args[0])
}

var errDenied = errors.New("permission denied")

func (c *Context) applicationData(r *relation, name string) (map[string]string, error) {
	own, other := r.Own(c.Unit.App), r.Other(c.Unit.App)
	switch {
	case name == own.App.Name && (r.IsPeer() || c.isLeader()):
		return state.WithChanges(r.fetch(name, own.Data), r.appWrites), nil
	case name == other.App.Name && !r.IsPeer():
		return r.fetch(name, other.Data), nil
	}
	return nil, errDenied
}

func (r *relation) fetch(whose string, bag state.Bag) map[string]string {
	if _, fetched := r.fetched[whose]; !fetched {
		r.fetched[whose] = bag.Values
	}
	return r.fetched[whose]
}

func (c *Context) unitData(r *relation, name string) (map[string]string, error) {
	other := r.Other(c.Unit.App)
	member, key := other.Members[name], cacheKey{r.Relation, name}
	switch {
	case name == c.Unit.Name():
		return state.WithChanges(r.Own(c.Unit.App).Members[name].Data.Values, r.unitWrites), nil
	case !strings.Contains(name, "/"):
		return nil, misuse("expected unit name, got application name %q", name)
	case !strings.HasPrefix(name, other.App.Name+"/"):
		return nil, errDenied
	case member == nil:
		return nil, fmt.Errorf("cannot read settings for unit %q in relation %q: settings not found", name, r.Ends[0].String()+" "+r.Ends[1].String())
	case !slices.Contains(r.members, name):
		return r.fetch(name, member.Data), nil
	}
	if c.Cache[key] == nil {
		c.Cache[key] = member.Data.Values
	}
	return c.Cache[key], nil
}

func (c *Context) relationSet(t *call) error {
	app, file := t.Bool("app", false, ""), t.String("file", "", "")
	r, args, err := c.parseRelation(t, -1)
	if err != nil {
		return err
	}
	values, err := t.settings(*file, args)
	switch {
	case err != nil:
		return err
	case *app && !c.isLeader():
		return errors.New("cannot write relation settings")
	case *app:
		maps.Copy(r.appWrites, values)
	default:
		maps.Copy(r.unitWrites, values)
	}
	return nil
}

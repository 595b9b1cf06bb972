package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
)

// relation is integrate and remove-relation.
func (c *command) relation() (Call, error) {
	removes, flag := c.Name() == "remove-relation", "via"
	if removes {
		flag = "force"
		c.switches("force", "no-wait")
	} else {
		c.values("via")
	}
	ends, err := c.parse(2, "an integration must involve two applications")
	if err == nil && len(ends) == 1 {
		ends, err = c.endsOfID(ends[0])
	}
	if err != nil {
		return Call{}, err
	}
	if strings.ContainsAny(ends[0]+ends[1], "./") {
		return Call{}, Lack("relations between models")
	}
	call, err := c.change(nil, c.step(ends, flag))
	reply := call.Reply
	call.Reply = func(refusal error) Reply {
		if refusal != nil {
			refusal = c.whyNot(ends, removes, refusal)
		}
		return reply(refusal)
	}
	return call, err
}

func (c *command) endsOfID(id string) ([]string, error) {
	if c.Name() != "remove-relation" || strings.Trim(id, "0123456789") != "" {
		return nil, misuse("an integration must involve two applications")
	}
	for _, app := range c.State.Applications {
		for _, r := range app.Relations {
			if fmt.Sprint(r.ID) == id {
				return []string{r.Ends[0].String(), r.Ends[1].String()}, nil
			}
		}
	}
	return nil, fmt.Errorf("relation %s not found", id)
}

// whyNot words a refusal as Juju does.
func (c *command) whyNot(ends []string, removes bool, refusal error) error {
	var apps [2]*state.Application
	var endpoints [2]string
	for i, end := range ends {
		name, endpoint, _ := strings.Cut(end, ":")
		app := c.State.Applications[name]
		if app == nil || !app.Alive() {
			return refusal
		}
		if _, declared := app.Charm.Endpoints[endpoint]; endpoint != "" && !declared {
			return fmt.Errorf("application %q has no %q relation", name, endpoint)
		}
		apps[i], endpoints[i] = app, endpoint
	}
	var keys []string
	for _, pair := range charm.Matches(apps[0].Charm, endpoints[0], apps[1].Charm, endpoints[1]) {
		// The requirer comes first.
		first, second := apps[0].Name+":"+pair[0], apps[1].Name+":"+pair[1]
		if apps[0].Charm.Endpoints[pair[0]].Role == charm.Provides {
			first, second = second, first
		}
		keys = append(keys, first+" "+second)
	}
	switch existing := state.RelationsBetween(apps[0], endpoints[0], apps[1], endpoints[1]); {
	case len(keys) == 0 || apps[0] == apps[1]:
		return errors.New("no relations found")
	case len(keys) > 1 && (!removes || len(existing) > 1):
		return fmt.Errorf(`ambiguous relation: "%s" could refer to "%s"`, strings.Join(ends, " "), strings.Join(keys, `"; "`))
	case removes:
		return fmt.Errorf("relation %q not found", keys[0])
	case len(existing) > 0 && existing[0].Life != status.Alive:
		return fmt.Errorf("cannot add relation %q: relation %[1]s is dying, but not yet removed (already exists)", keys[0])
	case len(existing) > 0:
		return fmt.Errorf("cannot add relation %q: relation %[1]s (already exists)", keys[0])
	}
	return fmt.Errorf("cannot add relation %q: %w", keys[0], refusal)
}

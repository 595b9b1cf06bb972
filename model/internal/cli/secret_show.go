package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

type secretInfo struct {
	Revision    int       `json:"revision"`
	Checksum    string    `json:"checksum,omitempty"`
	Expires     time.Time `json:"expires,omitzero"`
	Rotation    string    `json:"rotation,omitempty"`
	Rotates     time.Time `json:"rotates,omitzero"`
	Owner       string    `json:"owner"`
	Description string    `json:"description,omitempty"`
	Name        string    `json:"name,omitempty"`
	Label       string    `json:"label,omitempty"`
	Created     time.Time `json:"created"`
	Updated     time.Time `json:"updated"`
	// Content is under "Data" in JSON, and not in YAML, as in Juju.
	Content   object         `json:"content,omitempty"`
	Revisions []revisionInfo `json:"revisions,omitempty"`
	Access    []accessInfo   `json:"access,omitempty"`
}

type revisionInfo struct {
	Revision int       `json:"revision"`
	Backend  string    `json:"backend"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
}

type accessInfo struct {
	Target string `json:"target"`
	Scope  string `json:"scope"`
	Role   string `json:"role"`
}

func tagOf(name string) string {
	if strings.Contains(name, "/") {
		return "unit-" + strings.ReplaceAll(name, "/", "-")
	}
	return "application-" + name
}

func ownerOf(s *state.Secret) string {
	switch {
	case s.Unit != nil:
		return s.Unit.Name()
	case s.App != nil:
		return s.App.Name
	}
	return "<model>"
}

// date turns one of the world's calendar into the caller's.
func (c *command) date(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	return c.at(t.Sub(sim.Epoch()))
}

func (c *command) describeSecret(s *state.Secret) secretInfo {
	shown := secretInfo{
		Revision: s.Latest, Expires: c.date(s.Expire), Rotation: s.Rotate, Rotates: c.date(s.NextRotation), Owner: ownerOf(s),
		Description: s.Description, Label: s.Label, Created: c.at(s.Made[1]), Updated: c.at(s.Updated),
	}
	if s.App == nil {
		shown.Name, shown.Label = s.Label, ""
	}
	for _, g := range s.Grants {
		access := accessInfo{Target: tagOf(cmp.Or(g.Unit, g.App.Name)), Scope: "model-" + c.caller.UUID, Role: "view"}
		if r := g.Relation; r != nil {
			access.Scope = strings.ReplaceAll("relation-"+r.Ends[0].String()+"#"+r.Ends[1].String(), ":", ".")
		}
		if g.App.Life != status.Removed && (g.Relation == nil || g.Relation.Life != status.Removed) {
			shown.Access = append(shown.Access, access)
		}
	}
	return shown
}

func (c *command) revisionsOf(s *state.Secret) (all []revisionInfo) {
	for _, revision := range slices.Sorted(maps.Keys(s.Revisions)) {
		all = append(all, revisionInfo{revision, c.caller.Model + "-local", c.at(s.Made[revision]), c.at(s.Made[revision])})
	}
	return all
}

func (c *command) secrets() (Call, error) {
	c.prints(tabular)
	c.utc = true
	owner := c.String("owner", "", "")
	c.switches("revisions")
	if _, err := c.parse(0); err != nil {
		return Call{}, err
	}
	all, rows := map[string]secretInfo{}, table{{"ID", "Name", "Owner", "Rotation", "Revision", "Last updated"}}
	for _, s := range c.State.Secrets {
		isModels := s.App == nil && strings.HasPrefix(*owner, "model-")
		if !slices.Contains([]string{"", ownerOf(s), tagOf(ownerOf(s))}, *owner) && !isModels {
			continue
		}
		shown := c.describeSecret(s)
		if c.isOn("revisions") {
			shown.Revisions = c.revisionsOf(s)
		}
		all[s.ID] = shown
		rows.add(s.ID, cmp.Or(shown.Name, "-"), shown.Owner, cmp.Or(s.Rotate, "never"), strconv.Itoa(s.Latest), shown.Updated.Format(time.DateTime))
	}
	if c.isStructured() {
		return c.print(encode(c.format, all))
	}
	return c.print(rows.String())
}

func (c *command) showSecret() (Call, error) {
	c.prints(asYAML)
	c.utc = true
	revision := c.IntP("revision", "r", 0, "")
	c.switches("reveal", "revisions")
	args, err := c.parse(1, "secret ID is required")
	switch {
	case err != nil:
		return Call{}, err
	case c.isOn("revisions") && c.isOn("reveal"):
		return Call{}, misuse("specify either --revisions or --reveal but not both")
	case c.isOn("revisions") && *revision > 0:
		return Call{}, misuse("specify either --revisions or --revision but not both")
	}
	s := cmp.Or(c.State.UserSecret(args[0]), c.State.FindSecret(func(s *state.Secret) bool { return s.ID == state.SecretID(args[0]) }))
	if s == nil {
		return Call{}, fmt.Errorf("secret %q not found", args[0])
	}
	shown, content := c.describeSecret(s), s.Revisions[cmp.Or(*revision, s.Latest)]
	if content == nil {
		return Call{}, fmt.Errorf("revision %d of secret %q not found", *revision, args[0])
	}
	if c.isOn("revisions") {
		shown.Revisions = c.revisionsOf(s)
	}
	if c.isOn("reveal") {
		shown.Checksum, shown.Content = fmt.Sprintf("%x", sha256.Sum256(raw(s.Revisions[s.Latest]))), object{}
		for key, value := range content {
			shown.Content[key] = raw(value)
		}
		if c.format == asJSON {
			shown.Content = object{"Data": raw(shown.Content)}
		}
	}
	return c.print(encode(c.format, map[string]secretInfo{s.ID: shown}))
}

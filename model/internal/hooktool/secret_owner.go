package hooktool

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/state"
)

// secretFlags are those that secret-add and secret-set share.
type secretFlags struct{ label, description, rotate, expire, owner, file *string }

func defineSecretFlags(t *call) secretFlags {
	return secretFlags{
		label: t.String("label", "", ""), description: t.String("description", "", ""), rotate: t.String("rotate", "", ""),
		expire: t.String("expire", "", ""), owner: t.String("owner", "application", ""), file: t.String("file", "", ""),
	}
}

// amend holds a secret with what the flags and the arguments say, if all of that is valid.
func (c *Context) amend(secret *secretChange, t *call, f secretFlags, args []string) error {
	content, err := secretContent(t, *f.file, args)
	if err != nil {
		return err
	}
	info := secret.info
	info.Label, info.Description = cmp.Or(*f.label, info.Label), cmp.Or(*f.description, info.Description)
	info.Rotate = cmp.Or(*f.rotate, info.Rotate)
	if after, err := time.ParseDuration(*f.expire); err == nil {
		info.Expire = c.Actor.World().Time().Add(after)
	} else if *f.expire != "" {
		info.Expire, err = parseDate(*f.expire)
		if err != nil {
			return misuse("expire time or duration %q not valid", *f.expire)
		}
	}
	takesLabel := func(other *secretChange) bool {
		return other.Secret != secret.Secret && other.OwnedBy(c.Unit) && other.info.Label == info.Label
	}
	switch _, known := state.RotatePolicies[info.Rotate]; {
	case info.Rotate != "" && !known:
		return misuse("rotate policy %q not valid", info.Rotate)
	case secret.isNew && secret.content == nil && content == nil:
		return misuse("missing secret value or filename")
	case info.Label != "" && slices.ContainsFunc(c.visibleSecrets(), takesLabel):
		return fmt.Errorf("secret with label %q already exists", info.Label)
	case content != nil:
		secret.content = content
	}
	secret.info = info
	c.hold(secret)
	return nil
}

// parseDate takes a date with no zone, as ops writes a naive one, for UTC.
func parseDate(text string) (time.Time, error) {
	date, err := time.Parse(time.RFC3339, text)
	if err != nil {
		date, err = time.Parse("2006-01-02T15:04:05", text)
	}
	return date.UTC().Truncate(time.Second), err
}

// secretContent returns nil if none is given.
func secretContent(t *call, file string, args []string) (map[string]string, error) {
	given, err := t.settings(file, args)
	if err != nil || len(given) == 0 {
		return nil, err
	}
	content := map[string]string{}
	for written, value := range given {
		key, form, _ := strings.Cut(written, "#")
		data, readable := []byte(value), form == ""
		switch form {
		case "file":
			data, readable = t.Files[value]
		case "base64":
			data, err = base64.StdEncoding.DecodeString(value)
			readable = err == nil
		}
		if !readable {
			return nil, misuse("a value of the secret cannot be read")
		}
		content[key] = string(data)
	}
	if err := state.CheckSecretContent(content); err != nil {
		return nil, usageError{err}
	}
	return content, nil
}

func (c *Context) secretAdd(t *call) error {
	flags := defineSecretFlags(t)
	args, err := t.parse(0, -1)
	if err != nil {
		return err
	}
	secret := &state.Secret{ID: state.NewSecretID(c.Actor.Rand()), App: c.Unit.App}
	switch {
	case *flags.owner == "unit":
		secret.Unit = c.Unit
	case *flags.owner != "application":
		return misuse("secret owner %q not valid", *flags.owner)
	case !c.isLeader():
		return errNotLeader
	}
	if err := c.amend(&secretChange{Secret: secret, isNew: true}, t, flags, args); err != nil {
		return err
	}
	return emit(t, c.State.URI(secret))
}

// parseOwned is [call.parse] for a tool whose first argument is a secret that the unit manages.
func (c *Context) parseOwned(t *call, most int) (*secretChange, []string, error) {
	args, err := t.parse(1, most)
	if err != nil {
		return nil, nil, err
	}
	secret, err := c.findSecret(args[0], "")
	switch {
	case err != nil:
		return nil, nil, err
	case !secret.OwnedBy(c.Unit):
		return nil, nil, errDenied
	case !c.manages(secret.Secret):
		return nil, nil, errNotLeader
	}
	return secret, args[1:], nil
}

func (c *Context) secretSet(t *call) error {
	flags := defineSecretFlags(t)
	secret, args, err := c.parseOwned(t, -1)
	if err != nil {
		return err
	}
	return c.amend(secret, t, flags, args)
}

func (c *Context) secretRemove(t *call) error {
	revision := t.Int("revision", 0, "")
	secret, _, err := c.parseOwned(t, 1)
	if err == nil {
		secret.removals = append(secret.removals, *revision)
		c.hold(secret)
	}
	return err
}

func (c *Context) secretGrant(t *call) error {
	given, unit := t.StringP("relation", "r", "", ""), t.String("unit", "", "")
	secret, _, err := c.parseOwned(t, 1)
	if err != nil {
		return err
	}
	r, err := c.relation(*given)
	if err != nil {
		return err
	}
	if grant := (state.Grant{App: r.Other(c.Unit.App).App, Unit: *unit, Relation: r.Relation}); !slices.Contains(secret.grants, grant) {
		secret.grants = append(secret.grants, grant)
		c.hold(secret)
	}
	return nil
}

func (c *Context) secretRevoke(t *call) error {
	given, unit, app := t.StringP("relation", "r", "", ""), t.String("unit", "", ""), t.String("app", "", "")
	t.StringVar(app, "application", "", "")
	secret, _, err := c.parseOwned(t, 1)
	if err != nil {
		return err
	}
	if *app != "" && *unit != "" {
		return usageError{errors.New("specify only one of application or unit")}
	}
	if *app == "" && *unit == "" {
		r, err := c.relation(*given)
		if err != nil {
			return err
		}
		*app = r.Other(c.Unit.App).App.Name
	}
	secret.grants = slices.DeleteFunc(secret.grants, func(g state.Grant) bool {
		return g.Unit == *unit && (*unit != "" || g.App.Name == *app)
	})
	c.hold(secret)
	return nil
}

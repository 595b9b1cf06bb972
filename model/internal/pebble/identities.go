package pebble

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/pebble/internal/plan"
)

// identity is only stored. It gives and takes no access.
type identity struct {
	Access string `json:"access"`
	Local  *struct {
		UserID *uint32 `json:"user-id"`
	} `json:"local,omitempty"`
	Basic *struct {
		Password string `json:"password"`
	} `json:"basic,omitempty"`
}

var identityName = regexp.MustCompile(`^[A-Za-z][-\w]*$`)

func (i *identity) validate(name string) error {
	const levels = `"admin", "read", "metrics", or "untrusted"`
	switch {
	case i == nil:
		return nil
	case i.Local != nil && i.Local.UserID == nil:
		return errors.New("local identity must specify user-id")
	case !identityName.MatchString(name):
		return errors.New(`identity name "" invalid: must start with an alphabetic character and only contain ` +
			"alphanumeric characters, underscore, and hyphen")
	case i.Access == "":
		return fmt.Errorf("access value must be specified (%s)", levels)
	case !slices.Contains([]string{"admin", "read", "metrics", "untrusted"}, i.Access):
		return fmt.Errorf("invalid access value %q, must be %s", i.Access, levels)
	case i.Basic != nil && i.Basic.Password == "":
		return errors.New("basic identity must specify password (hashed)")
	case i.Local == nil && i.Basic == nil:
		return errors.New(`identity must have at least one type ("local", "basic", or "cert")`)
	}
	return nil
}

func (s *Server) getIdentities(request) reply { return success(s.records.copyIdentities()) }

func (r *Records) copyIdentities() map[string]*identity {
	all := map[string]*identity{}
	maps.Copy(all, r.identities)
	return all
}

func (s *Server) postIdentities(r request) reply {
	var body struct {
		Action     string
		Identities map[string]*identity
	}
	if err := decode(r.Body, &body); err != nil {
		return badBody(err)
	}
	for name, i := range plan.Sorted(body.Identities) {
		if err := i.validate(name); err != nil {
			return badRequest("invalid identity for %q: %v", name, err)
		}
	}
	if err := s.records.changeIdentities(body.Action, body.Identities); err != nil {
		return badRequest("%v", err)
	}
	return success(struct{}{})
}

func (r *Records) changeIdentities(action string, given map[string]*identity) error {
	if !slices.Contains([]string{"add", "update", "replace", "remove"}, action) {
		return fmt.Errorf(`invalid action %q, must be "add", "update", "replace", or "remove"`, action)
	}
	all := r.copyIdentities()
	var existing, absent []string
	for name, i := range plan.Sorted(given) {
		switch {
		case i != nil && action == "remove":
			return fmt.Errorf("identity value for %q must be null for remove operation", name)
		case i == nil && (action == "add" || action == "update"):
			return fmt.Errorf("identity value for %q must not be null for %s operation", name, action)
		case all[name] == nil:
			absent = append(absent, name)
		default:
			existing = append(existing, name)
		}
		if i != nil && i.Basic != nil {
			i.Basic.Password = "*****"
		}
		all[name] = i
	}
	if action == "add" && existing != nil {
		return fmt.Errorf("identities already exist: %s", strings.Join(existing, ", "))
	}
	if (action == "update" || action == "remove") && absent != nil {
		return fmt.Errorf("identities do not exist: %s", strings.Join(absent, ", "))
	}
	maps.DeleteFunc(all, func(_ string, i *identity) bool { return i == nil })
	byUser := map[uint32][]string{}
	for name, i := range plan.Sorted(all) {
		if i.Local != nil {
			byUser[*i.Local.UserID] = append(byUser[*i.Local.UserID], name)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byUser)) {
		if names := byUser[id]; len(names) > 1 {
			return fmt.Errorf("cannot have multiple identities with user ID %d (%s)", id, strings.Join(names, ", "))
		}
	}
	r.identities = all
	return nil
}

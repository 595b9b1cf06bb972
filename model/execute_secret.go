package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/squall/squall/model/internal/state"
)

// secretChange holds the flags of the commands for a user's secret.
type secretChange struct {
	// description and autoPrune are nil unless they are given.
	description *string
	autoPrune   *bool
	name        string
	revision    int
}

func (m *Model) planSecret(c Command) (func(), error) {
	st := m.state
	secret := st.UserSecret(c.Target)
	switch {
	case c.Verb == AddSecret:
		added := &state.Secret{ID: st.FreeUserSecretID(c.Target)}
		info := c.secret.applyTo(state.SecretInfo{Label: c.Target})
		return func() { st.AddSecret(added, info, c.Config) }, cmp.Or(m.checkSecretName(added, c.Target), state.CheckSecretContent(c.Config))
	case secret == nil:
		return nil, fmt.Errorf("secret %q not found", c.Target)
	case c.Verb == UpdateSecret:
		info := c.secret.applyTo(secret.SecretInfo)
		return func() { st.UpdateSecret(secret, info, c.Config) }, cmp.Or(m.checkSecretName(secret, info.Label), state.CheckSecretContent(c.Config))
	case c.Verb == RemoveSecret && c.secret.revision != 0 && secret.Revisions[c.secret.revision] == nil:
		return nil, fmt.Errorf("revision %d of secret %q not found", c.secret.revision, c.Target)
	case c.Verb == RemoveSecret:
		return func() { st.RemoveSecret(secret, c.secret.revision) }, nil
	}
	app, err := m.alive(c.Other)
	return func() {
		secret.Grants = slices.DeleteFunc(secret.Grants, func(g state.Grant) bool { return g.App == app })
		if c.Verb == GrantSecret {
			secret.Grants = append(secret.Grants, state.Grant{App: app})
		}
	}, err
}

func (m *Model) checkSecretName(own *state.Secret, name string) error {
	if m.state.FindSecret(func(s *state.Secret) bool { return s != own && s.App == nil && s.Label == name }) != nil {
		return fmt.Errorf("secret with name %q already exists", name)
	}
	return nil
}

func (s secretChange) applyTo(info state.SecretInfo) state.SecretInfo {
	info.Label = cmp.Or(s.name, info.Label)
	info.Description, info.AutoPrune = *cmp.Or(s.description, &info.Description), *cmp.Or(s.autoPrune, &info.AutoPrune)
	return info
}

func (s secretChange) words() (words []string) {
	if s.description != nil {
		words = append(words, "--info", *s.description)
	}
	if s.name != "" {
		words = append(words, "--name", s.name)
	}
	if s.autoPrune != nil {
		words = append(words, fmt.Sprint("--auto-prune=", *s.autoPrune))
	}
	if s.revision != 0 {
		words = append(words, "--revision", fmt.Sprint(s.revision))
	}
	return words
}

package hooktool

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/model/internal/state"
)

// secretChange is all that a hook has asked of one secret.
type secretChange struct {
	*state.Secret
	isNew   bool
	info    state.SecretInfo
	content map[string]string
	grants  []state.Grant
	// removals holds revisions, or 0 for all.
	removals []int
	// refreshed says that the unit is to read the new content from now on.
	refreshed bool
}

func (change *secretChange) commit(st *state.State, u *state.Unit) {
	switch secret := change.Secret; {
	case change.isNew:
		st.AddSecret(secret, change.info, change.content)
	case slices.Contains(st.Secrets, secret):
		st.UpdateSecret(secret, change.info, change.content)
	}
	change.Grants = change.grants
	if change.refreshed {
		st.Track(change.Secret, u, change.Latest)
	}
	for _, revision := range change.removals {
		st.RemoveSecret(change.Secret, revision)
	}
}

// pending returns a secret as the hook sees it. The change is held only once it has been given to hold.
func (c *Context) pending(secret *state.Secret) *secretChange {
	if i := slices.IndexFunc(c.secrets, func(change *secretChange) bool { return change.Secret == secret }); i >= 0 {
		return c.secrets[i]
	}
	return &secretChange{Secret: secret, info: secret.SecretInfo, grants: slices.Clone(secret.Grants)}
}

func (c *Context) hold(change *secretChange) {
	if !slices.Contains(c.secrets, change) {
		c.secrets = append(c.secrets, change)
	}
}

// visibleSecrets returns those that there are, as the hook has left them.
func (c *Context) visibleSecrets() (all []*secretChange) {
	for _, secret := range c.State.Secrets {
		all = append(all, c.pending(secret))
	}
	for _, change := range c.secrets {
		if change.isNew {
			all = append(all, change)
		}
	}
	return slices.DeleteFunc(all, func(change *secretChange) bool { return slices.Contains(change.removals, 0) })
}

func (c *Context) labelOf(secret *state.Secret) string {
	if label := c.pending(secret).info.Label; label != "" && secret.OwnedBy(c.Unit) {
		return label
	}
	if reader := secret.Reader(c.Unit); reader != nil {
		return reader.Label
	}
	return ""
}

// findSecret goes by the URI or, with none, by the label.
func (c *Context) findSecret(uri, label string) (*secretChange, error) {
	if uri == "" && label == "" {
		return nil, misuse("require either a secret URI or label")
	}
	for _, change := range c.visibleSecrets() {
		if (uri != "" && change.ID == state.SecretID(uri)) || (uri == "" && c.labelOf(change.Secret) == label) {
			return change, nil
		}
	}
	return nil, fmt.Errorf("secret %q not found", cmp.Or(state.SecretID(uri), label))
}

func (c *Context) manages(secret *state.Secret) bool {
	return secret.OwnedBy(c.Unit) && (secret.Unit != nil || c.isLeader())
}

func (c *Context) secretGet(t *call) error {
	label, refresh, peek := t.String("label", "", ""), t.Bool("refresh", false, ""), t.Bool("peek", false, "")
	args, err := t.parse(0, 2)
	if err != nil {
		return err
	}
	if *refresh && *peek {
		return misuse("specify one of --peek or --refresh but not both")
	}
	secret, err := c.findSecret(args[0], *label)
	switch {
	case err != nil:
		return err
	case !secret.ReadableBy(c.Unit):
		return errDenied
	case secret.content != nil && (secret.isNew || *refresh || *peek):
		secret.refreshed = secret.refreshed || *refresh
		return emitKey(t, secret.content, args[1])
	}
	reader := secret.Reader(c.Unit)
	if reader == nil || *refresh {
		reader = c.State.Track(secret.Secret, c.Unit, secret.Latest)
	}
	reader.Label = cmp.Or(*label, reader.Label)
	revision := reader.Revision
	if *peek {
		revision = secret.Latest
	}
	if secret.Revisions[revision] == nil {
		return fmt.Errorf("secret revision %q not found", fmt.Sprint(secret.ID, "/", revision))
	}
	return emitKey(t, secret.Revisions[revision], args[1])
}

func (c *Context) secretIDs(t *call) error {
	if _, err := t.parse(0, 0); err != nil {
		return err
	}
	ids := []string{}
	for _, secret := range c.visibleSecrets() {
		if c.manages(secret.Secret) {
			ids = append(ids, secret.ID)
		}
	}
	return emit(t, ids)
}

type secretInfoJSON struct {
	Revision    int       `json:"revision"`
	Label       string    `json:"label"`
	Owner       string    `json:"owner"`
	Description string    `json:"description,omitempty"`
	Rotation    string    `json:"rotation,omitempty"`
	Expiry      time.Time `json:"expiry,omitzero"`
	Rotates     time.Time `json:"rotates,omitzero"`
}

func (c *Context) secretInfoGet(t *call) error {
	label := t.String("label", "", "")
	args, err := t.parse(0, 1)
	if err != nil {
		return err
	}
	if args[0] != "" && *label != "" {
		return misuse("specify either a secret URI or label but not both")
	}
	secret, err := c.findSecret(args[0], *label)
	if err != nil {
		return err
	}
	if !c.manages(secret.Secret) {
		return fmt.Errorf("secret %q not found", secret.ID)
	}
	info := secretInfoJSON{
		Revision: max(secret.Latest, 1), Label: secret.info.Label, Owner: "application", Description: secret.info.Description,
		Rotation: secret.info.Rotate, Expiry: secret.info.Expire, Rotates: secret.NextRotation,
	}
	if secret.Unit != nil {
		info.Owner = "unit"
	}
	return emit(t, map[string]secretInfoJSON{secret.ID: info})
}

package podspec

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

// maskSecrets puts stand-ins for the secrets that a template spells out, and reports whether there
// were any. path holds the keys that lead to n.
func (t *Template) maskSecrets(n document.Node, path ...string) (changed bool) {
	switch {
	case n.IsMap():
		for _, entry := range n.Entries() {
			changed = t.maskSecrets(entry.Node, append(slices.Clip(path), strings.ToLower(entry.Key))...) || changed
		}
	case n.IsList():
		for _, item := range n.Items() {
			changed = t.maskSecrets(item, path...) || changed
		}
	default:
		changed = n.Rewrite(func(text string) string { return t.mask(text, path) })
	}
	return changed
}

func (t *Template) mask(text string, path []string) string {
	inSecret := len(path) == 4 && path[0] == "kubernetesresources" && path[1] == "secrets"
	switch {
	case inSecret && path[2] == "data":
		// What is not base64 is left for the reader to refuse.
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			return text
		}
		return t.standIn(text)
	case inSecret && path[2] == "stringdata", len(path) == 3 && path[1] == "imagedetails" && path[2] == "password":
		return t.standIn(text)
	case len(path) == 3 && (path[1] == "config" || path[1] == "envconfig" || path[0] == "configmaps"):
		return secret.MaskWith(path[2], text, t.standIn)
	}
	return secret.MaskWith("", text, t.standIn)
}

// standIn leaves a placeholder alone: config must still reach it, and its value is masked where it is
// given. But a dollar sign is as likely to be part of a password, unless it has a name that has a value.
func (t *Template) standIn(text string) string {
	isTemplate := false
	written := t.fill(text, func(s slot, found string) string {
		isTemplate = isTemplate || s.written[0] != '$' || slices.Contains(t.names, s.name) || (found == text && strings.Contains(s.name, "_") && !s.isShellVariable(true))
		return s.written
	})
	if isTemplate {
		return text
	}
	return secret.StandIn(written)
}

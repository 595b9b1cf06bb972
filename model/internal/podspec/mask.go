package podspec

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

// maskSecrets puts stand-ins for the registry passwords, Secret data and passwords in URLs that a
// template spells out, and reports whether there were any. path holds the keys that lead to n.
func maskSecrets(n document.Node, path ...string) (changed bool) {
	switch {
	case n.IsMap():
		for _, entry := range n.Entries() {
			changed = maskSecrets(entry.Node, append(slices.Clip(path), strings.ToLower(entry.Key))...) || changed
		}
	case n.IsList():
		for _, item := range n.Items() {
			changed = maskSecrets(item, path...) || changed
		}
	default:
		changed = n.Rewrite(func(text string) string { return mask(text, path) })
	}
	return changed
}

func mask(text string, path []string) string {
	inSecret := len(path) == 4 && path[0] == "kubernetesresources" && path[1] == "secrets"
	switch {
	case inSecret && path[2] == "data":
		// What is not base64 is left for the reader to refuse.
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			return text
		}
		return literalStandIn(text)
	case inSecret && path[2] == "stringdata", len(path) == 3 && path[1] == "imagedetails" && path[2] == "password":
		text = literalStandIn(text)
	}
	return document.ReplaceURLPasswords(text, literalStandIn)
}

// literalStandIn leaves a placeholder alone: config must still reach it, and its value is masked where it is given.
func literalStandIn(secret string) string {
	if token.MatchString(secret) {
		return secret
	}
	return document.StandIn(secret)
}

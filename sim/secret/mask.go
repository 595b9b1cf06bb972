// Package secret replaces the secrets in users' files with stand-ins, so that no output holds them.
// It is exported for Squall's own folders, which all need it.
package secret

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
)

var (
	standInPattern = regexp.MustCompile(`^redacted-[0-9a-f]{4}$`)
	// The host starts after the last @, since people leave those in passwords unescaped.
	urlPassword = regexp.MustCompile(`(://[^/:\s]*:)([^/\s]+)@`)
	privateKey  = regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----\s*)(.+?)(\s*-----END |\s*$)`)
	secretName  = regexp.MustCompile(`(?i)passw(or)?d|secret|token|[-_]key|[-_]pass$`)
	// secretSetting is a flag or an assignment, such as --db-password=VALUE.
	secretSetting = regexp.MustCompile(`(?i)((?:passw(?:or)?d|secret|token|[-_]key)=["']?)([^\s"'&;$][^\s"'&;]*)`)
)

// StandIn returns what takes a secret's place, or the same stand-in if it is given one. It is kept
// short, so that it tells two values apart but cannot confirm a guess.
func StandIn(secret string) string {
	if secret == "" || standInPattern.MatchString(secret) {
		return secret
	}
	h := fnv.New32a()
	_, _ = h.Write([]byte(secret))
	return fmt.Sprintf("redacted-%04x", h.Sum32()>>16^h.Sum32()&0xffff)
}

// Mask returns a stand-in for a value whose name suggests a secret. In any other, it replaces what shows
// itself to be one: a password in a URL, a private key, and the value of a setting such as --token=VALUE.
func Mask(name, value string) string { return MaskWith(name, value, StandIn) }

// MaskWith is [Mask] with stand-ins of the caller's making.
func MaskWith(name, value string, standIn func(secret string) string) string {
	if secretName.MatchString(name) {
		return standIn(value)
	}
	for hint, pattern := range [...]*regexp.Regexp{urlPassword, privateKey, secretSetting} {
		if !strings.Contains(value, [...]string{"://", "-----BEGIN", "="}[hint]) {
			continue
		}
		value = pattern.ReplaceAllStringFunc(value, func(found string) string {
			at := pattern.FindStringSubmatchIndex(found)
			return found[:at[4]] + standIn(found[at[4]:at[5]]) + found[at[5]:]
		})
	}
	return value
}

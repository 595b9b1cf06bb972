package document

import (
	"fmt"
	"hash/fnv"
	"regexp"
)

var (
	standInPattern = regexp.MustCompile(`^redacted-[0-9a-f]{4}$`)
	// The host starts after the last @, since people leave those in passwords unescaped.
	urlPassword = regexp.MustCompile(`(://[^/:\s]*:)([^/\s]+)@`)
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

// MaskURLs returns a text with a stand-in for each password inside a URL.
func MaskURLs(text string) string { return ReplaceURLPasswords(text, StandIn) }

// ReplaceURLPasswords returns a text with each password inside a URL replaced.
func ReplaceURLPasswords(text string, replace func(password string) string) string {
	return urlPassword.ReplaceAllStringFunc(text, func(found string) string {
		parts := urlPassword.FindStringSubmatch(found)
		return parts[1] + replace(parts[2]) + "@"
	})
}

package document

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/secret"
)

// StandIn returns what takes a secret's place.
//
// Deprecated: use [secret.StandIn].
func StandIn(value string) string { return secret.StandIn(value) }

// Mask replaces the secrets in a value.
//
// Deprecated: use [secret.Mask].
func Mask(name, value string) string { return secret.Mask(name, value) }

// MaskWith is Mask with stand-ins of the caller's making.
//
// Deprecated: use [secret.MaskWith].
func MaskWith(name, value string, standIn func(secret string) string) string {
	return secret.MaskWith(name, value, standIn)
}

// MaskObject replaces the secrets in a Kubernetes object.
//
// Deprecated: use [secret.MaskObject].
func (n Node) MaskObject() { secret.MaskObject(n) }

// ParseDuration reads a length of virtual time.
//
// Deprecated: use [argument.ParseDuration].
func ParseDuration(text string) (time.Duration, error) { return argument.ParseDuration(text) }

// FormatDuration writes a duration as a person would.
//
// Deprecated: use [argument.FormatDuration].
func FormatDuration(d time.Duration) string { return argument.FormatDuration(d) }

// Kind returns the kind that a user names.
//
// Deprecated: use [argument.Kind].
func Kind(name string, custom ...*kind.Kind) (*kind.Kind, error) {
	return argument.Kind(name, custom...)
}

// FlagError rewords an error from parsing flags.
//
// Deprecated: use [argument.FlagError].
func FlagError(flags *pflag.FlagSet, err error) error { return argument.FlagError(flags, err) }

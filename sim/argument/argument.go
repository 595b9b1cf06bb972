// Package argument reads the arguments of steps and commands: durations, kinds and flags.
// It is exported for Squall's own folders, which all need it.
package argument

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/squall/squall/sim/internal/suggest"
	"github.com/squall/squall/sim/kind"
)

// maxDuration keeps the sum of a scenario's waits within what a time.Duration holds.
const maxDuration = 365 * 24 * time.Hour

// ParseDuration reads a length of virtual time, such as "90s" or "1h30m".
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	switch {
	case err != nil || d < 0:
		return 0, fmt.Errorf("%q is not a duration: write it as 500ms, 90s, 5m or 2h", text)
	case d > maxDuration:
		return 0, fmt.Errorf("%s is over the limit of a year", text)
	}
	return d, nil
}

// FormatDuration writes a duration as a person would: "5m", not "5m0s".
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Kind returns the built-in or custom kind that a user names, as kubectl would read the name.
func Kind(name string, custom ...*kind.Kind) (*kind.Kind, error) {
	all := append(kind.All(), custom...)
	if k := all.Named(name); k != nil {
		return k, nil
	}
	var known []string
	for _, k := range all {
		known = append(known, k.String(), k.Resource)
	}
	return nil, errors.New(suggest.Unknown("kind", name, known))
}

// FlagError rewords an error from parsing flags, so that an unknown flag names the nearest one.
func FlagError(flags *pflag.FlagSet, err error) error {
	var unknown *pflag.NotExistError
	if errors.Is(err, pflag.ErrHelp) {
		return errors.New("--help is not accepted here")
	}
	if !errors.As(err, &unknown) || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var known []string
	flags.VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
	return errors.New(suggest.Unknown("flag", "--"+unknown.GetSpecifiedName(), known))
}

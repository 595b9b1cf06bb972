// Package plan parses Pebble's layers and combines them into a plan. Its errors have Pebble's wording, which names the
// Go types of a layer, so those types have Pebble's names.
package plan

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"
)

// Layer is one layer, or several combined. Nothing in it changes once it is made, so layers share their parts.
type Layer struct {
	Label      string                `yaml:"-"`
	Services   map[string]*Service   `yaml:"services,omitempty"`
	Checks     map[string]*Check     `yaml:"checks,omitempty"`
	LogTargets map[string]*LogTarget `yaml:"log-targets,omitempty"`
}

// Service is an entry of the services section.
type Service struct {
	Summary        string            `yaml:"summary,omitempty"`
	Description    string            `yaml:"description,omitempty"`
	Startup        string            `yaml:"startup,omitempty"`
	Override       string            `yaml:"override,omitempty"`
	Command        string            `yaml:"command,omitempty"`
	After          []string          `yaml:"after,omitempty"`
	Before         []string          `yaml:"before,omitempty"`
	Requires       []string          `yaml:"requires,omitempty"`
	Context        Context           `yaml:",inline"`
	OnSuccess      string            `yaml:"on-success,omitempty"`
	OnFailure      string            `yaml:"on-failure,omitempty"`
	OnCheckFailure map[string]string `yaml:"on-check-failure,omitempty"`
	BackoffDelay   *Duration         `yaml:"backoff-delay,omitempty"`
	BackoffFactor  *Number           `yaml:"backoff-factor,omitempty"`
	BackoffLimit   *Duration         `yaml:"backoff-limit,omitempty"`
	KillDelay      *Duration         `yaml:"kill-delay,omitempty"`
}

// Context says where and as whom a command runs.
type Context struct {
	Environment map[string]string `yaml:"environment,omitempty" json:"environment"`
	UserID      *int              `yaml:"user-id,omitempty" json:"user-id"`
	User        string            `yaml:"user,omitempty" json:"user"`
	GroupID     *int              `yaml:"group-id,omitempty" json:"group-id"`
	Group       string            `yaml:"group,omitempty" json:"group"`
	WorkingDir  string            `yaml:"working-dir,omitempty" json:"working-dir"`
}

// Check is an entry of the checks section.
type Check struct {
	Override  string     `yaml:"override,omitempty"`
	Level     string     `yaml:"level,omitempty"`
	Startup   string     `yaml:"startup,omitempty"`
	Period    *Duration  `yaml:"period,omitempty"`
	Timeout   *Duration  `yaml:"timeout,omitempty"`
	Threshold int        `yaml:"threshold,omitempty"`
	HTTP      *HTTPCheck `yaml:"http,omitempty"`
	TCP       *TCPCheck  `yaml:"tcp,omitempty"`
	Exec      *ExecCheck `yaml:"exec,omitempty"`
}

// Interval returns the time between two runs of the check.
func (c *Check) Interval() time.Duration { return c.Period.Or(10 * time.Second) }

// HTTPCheck gets a URL.
type HTTPCheck struct {
	URL     string            `yaml:"url,omitempty"`
	Headers map[string]string `yaml:"headers,omitempty"`
}

// TCPCheck connects to a port.
type TCPCheck struct {
	Port int    `yaml:"port,omitempty"`
	Host string `yaml:"host,omitempty"`
}

// ExecCheck runs a command.
type ExecCheck struct {
	Command        string  `yaml:"command,omitempty"`
	ServiceContext string  `yaml:"service-context,omitempty"`
	Context        Context `yaml:",inline"`
}

// LogTarget is an entry of the log-targets section.
type LogTarget struct {
	Type     string            `yaml:"type"`
	Location string            `yaml:"location"`
	Services []string          `yaml:"services"`
	Override string            `yaml:"override,omitempty"`
	Labels   map[string]string `yaml:"labels,omitempty"`
}

// Duration is a duration in Go's notation.
type Duration time.Duration

// Or returns the duration, or a default if it is not set.
func (d *Duration) Or(unset time.Duration) time.Duration {
	if d == nil {
		return unset
	}
	return time.Duration(*d)
}

// MarshalYAML implements yaml.Marshaler.
func (d Duration) MarshalYAML() (any, error) { return time.Duration(d).String(), nil }

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := time.ParseDuration(node.Value)
	switch {
	case node.Kind != yaml.ScalarNode:
		return errors.New("duration must be a YAML string")
	case err != nil:
		return fmt.Errorf("invalid duration %q", node.Value)
	}
	*d = Duration(parsed)
	return nil
}

// Number is a number that may be in quotes.
type Number float64

// UnmarshalYAML implements yaml.Unmarshaler.
func (n *Number) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := strconv.ParseFloat(node.Value, 64)
	switch {
	case node.Kind != yaml.ScalarNode:
		return errors.New("value must be a YAML number")
	case err != nil:
		return fmt.Errorf("invalid floating-point number %q", node.Value)
	}
	*n = Number(parsed)
	return nil
}

// Parse reads a layer, and refuses what is wrong whatever the other layers say. account judges a check's user.
func Parse(label string, text []byte, account func(Context) error) (*Layer, error) {
	var sections map[string]yaml.Node
	if err := yaml.Unmarshal(text, &sections); err != nil {
		return nil, fmt.Errorf("cannot parse layer %q: %w", label, err)
	}
	layer := &Layer{Label: label}
	for name, section := range Sorted(sections) {
		var err error
		switch name {
		case "summary", "description":
			_, err = decode[string](section)
		case "services":
			layer.Services, err = decode[map[string]*Service](section)
		case "checks":
			layer.Checks, err = decode[map[string]*Check](section)
		case "log-targets":
			layer.LogTargets, err = decode[map[string]*LogTarget](section)
		default:
			return nil, fmt.Errorf("cannot parse layer %q: unknown section %q", label, name)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot parse layer %q section %q: %w", label, name, err)
		}
	}
	return layer, layer.checkEntries(account)
}

// decode goes through text, because only a Decoder can refuse unknown fields.
func decode[T any](section yaml.Node) (value T, err error) {
	text, err := yaml.Marshal(&section)
	if err != nil {
		return value, fmt.Errorf("cannot marshal YAML: %w", err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err = decoder.Decode(&value)
	return value, err
}

// YAML returns a plan or an entry as Pebble prints it.
func YAML[T Layer | Service | Check](value *T) string {
	// These types hold nothing that YAML cannot express.
	text, _ := yaml.Marshal(value)
	return string(text)
}

// Sorted yields a map's entries by key.
func Sorted[V any](entries map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if !yield(name, entries[name]) {
				return
			}
		}
	}
}

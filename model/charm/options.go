package charm

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

// Option is a config option.
type Option struct {
	// Type is string, int, float, boolean or secret.
	Type    string  `yaml:"type"`
	Default *string `yaml:"default,omitempty"`

	// use is what the charm's podspec does with the value, where the option's name does not tell.
	use podspec.Use
}

// CheckConfig returns settings in their canonical form, if the charm has such options.
func (c *Charm) CheckConfig(settings map[string]string) (map[string]string, error) {
	checked := map[string]string{}
	for _, key := range sortedKeys(settings) {
		option, declared := c.Options[key]
		if !declared {
			return nil, errors.New(document.Unknown("option", key, sortedKeys(c.Options)))
		}
		value, err := option.check(settings[key])
		if err != nil {
			return nil, fmt.Errorf("option %q: %w", key, err)
		}
		checked[key] = value
	}
	return checked, nil
}

func (o Option) check(value string) (string, error) {
	var err error
	switch o.Type {
	case "int":
		_, err = strconv.ParseInt(value, 10, 64)
	case "float":
		_, err = strconv.ParseFloat(value, 64)
	case "boolean":
		var truth bool
		if truth, err = strconv.ParseBool(value); err == nil {
			value = strconv.FormatBool(truth)
		}
	}
	if err != nil {
		return "", fmt.Errorf("expected %s, got %q", o.Type, value)
	}
	return value, nil
}

// read returns a value from a file, for an option of this name.
func (o Option) read(name string, n document.Node) string {
	text := n.Text()
	// Juju reads a number as YAML 1.1 does, unless it is quoted.
	if (o.Type == "int" || o.Type == "float") && !isQuoted(n) {
		text = decimal(text)
	}
	value, err := o.check(text)
	switch {
	case err != nil && o.Type == "boolean":
		return strconv.FormatBool(n.Bool())
	case err != nil:
		n.Errorf("option %s: %v", name, o.refusal(name, n.Text()))
	}
	return value
}

// readDefault differs from read in that Juju takes a quoted whole number in any base too.
func (o Option) readDefault(name string, n document.Node) string {
	if o.Type == "int" {
		if number, err := strconv.ParseInt(n.Text(), 0, 64); err == nil {
			return strconv.FormatInt(number, 10)
		}
	}
	return o.read(name, n)
}

func isQuoted(n document.Node) bool {
	return !n.Missing() && strings.ContainsAny(string(n.YAML()[:1]), `"'`)
}

// decimal rewrites a number of YAML 1.1, such as 0x10, 010, 1_000.5 or .inf, as [strconv] reads it.
func decimal(text string) string {
	if strings.HasPrefix(text, "_") {
		return text
	}
	digits := strings.ReplaceAll(text, "_", "")
	if number, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return strconv.FormatInt(number, 10)
	}
	if unsigned := strings.ToLower(strings.TrimLeft(text, "+-")); unsigned == ".inf" || unsigned == ".nan" {
		return strings.Replace(text, ".", "", 1)
	}
	return digits
}

// refusal says why a value is not of the option's type, without showing a secret.
func (o Option) refusal(name, value string) error {
	_, err := o.check(secret.Mask(name, value))
	return err
}

func (c *Charm) readConfig(root document.Node) {
	// Other keys may hold anchors, but without this one every option would be lost.
	if !root.Has("options") {
		root.OnlyKeys("options")
	}
	c.readOptions(root.Get("options"))
}

func (c *Charm) readOptions(options document.Node) {
	for _, entry := range options.Entries() {
		option := Option{Type: entry.Get("type").OneOf("string", "int", "float", "boolean", "secret")}
		if option.Type == "" {
			option.Type = "string"
		}
		if value := entry.Get("default"); !value.Missing() {
			option.Default = new(option.readDefault(entry.Key, value))
		}
		c.Options[entry.Key] = option
	}
}

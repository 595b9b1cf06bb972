package charm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/squall/squall/sim/document"
)

// Action is something that a user can have a unit run.
type Action struct {
	Parameters map[string]Parameter
	Required   []string
	// closed says that it takes no parameters but those.
	closed bool
}

// Parameter is one of an action's.
type Parameter struct {
	// Type is JSON Schema's, and is empty if it is not one alone.
	Type string
	Enum []string
	// preset is its default, as JSON.
	preset json.RawMessage
}

func (c *Charm) readActions(actions document.Node) {
	c.Actions = map[string]Action{}
	for name, n := range actions.All() {
		action := Action{Parameters: map[string]Parameter{}, Required: n.Get("required").Texts()}
		if more := n.Get("additionalProperties"); !more.Missing() && !more.IsMap() {
			action.closed = !more.Bool()
		}
		for key, declared := range n.Get("params").All() {
			action.Parameters[key] = readParameter(declared)
		}
		c.Actions[name] = action
	}
}

func readParameter(n document.Node) (p Parameter) {
	if !n.IsMap() {
		return p
	}
	if !n.Get("type").IsList() {
		p.Type = n.Get("type").Text()
	}
	if preset := n.Get("default"); !preset.Missing() {
		p.preset = preset.JSON()
	}
	for _, choice := range n.Get("enum").Items() {
		if !choice.IsMap() && !choice.IsList() {
			p.Enum = append(p.Enum, choice.Text())
		}
	}
	return p
}

// CheckAction returns an action's parameters as a JSON object, with the defaults filled in.
func (c *Charm) CheckAction(name string, given map[string]string) ([]byte, error) {
	action, declared := c.Actions[name]
	if !declared {
		return nil, errors.New(document.Unknown("action", name, sortedKeys(c.Actions)))
	}
	values := map[string]json.RawMessage{}
	for key, p := range action.Parameters {
		if p.preset != nil {
			values[key] = p.preset
		}
	}
	for _, key := range sortedKeys(given) {
		p, declared := action.Parameters[key]
		if !declared && action.closed {
			return nil, errors.New(document.Unknown("parameter", key, sortedKeys(action.Parameters)))
		}
		value, ok := p.encode(given[key])
		if !ok {
			return nil, fmt.Errorf("validation failed: %s is not a value of the parameter %s", strconv.Quote(given[key]), key)
		}
		values[key] = value
	}
	for _, key := range action.Required {
		if values[key] == nil {
			return nil, fmt.Errorf("validation failed: the parameter %s is required", key)
		}
	}
	return json.Marshal(values)
}

// encode reads a value as the juju command does, which is as YAML.
func (p Parameter) encode(text string) (value json.RawMessage, ok bool) {
	value, _ = json.Marshal(text) // A string always encodes.
	if file, err := document.Parse("", []byte(text)); err == nil && p.Type != "string" && len(file.Documents) > 0 {
		value = file.Root().JSON()
	}
	_, whole := strconv.ParseInt(string(value), 10, 64)
	_, number := strconv.ParseFloat(string(value), 64)
	fits, typed := map[string]bool{
		"integer": whole == nil, "number": number == nil, "boolean": string(value) == "true" || string(value) == "false",
		"array": bytes.HasPrefix(value, []byte("[")), "object": bytes.HasPrefix(value, []byte("{")),
	}[p.Type]
	return value, (fits || !typed) && (len(p.Enum) == 0 || slices.Contains(p.Enum, text))
}

package cli

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
)

const asConstraints = "constraints"

func (c *command) constraints() (Call, error) {
	c.prints(asConstraints)
	args, err := c.parse(1, "no application name specified")
	if err != nil {
		return Call{}, err
	}
	app, err := c.application(args[0])
	if err != nil {
		return Call{}, err
	}
	return c.printConstraints(constraintsOf(app))
}

func (c *command) modelConstraints() (Call, error) {
	c.prints(asConstraints)
	if _, err := c.parse(0); err != nil {
		return Call{}, err
	}
	return c.printConstraints(c.State.Constraints)
}

func (c *command) printConstraints(text string) (Call, error) {
	if c.isStructured() {
		return c.print(encode(c.format, typedConstraints(text)))
	}
	return c.print(text + "\n")
}

// constraintsOf has the architecture that Juju gives every application.
func constraintsOf(app *state.Application) string {
	constraints := app.Constraints
	constraints.Arch = cmp.Or(constraints.Arch, "amd64")
	return constraints.String()
}

func typedConstraints(text string) map[string]json.RawMessage {
	typed := map[string]json.RawMessage{}
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		typed[name] = raw(value)
		switch name {
		case "mem", "root-disk":
			if size, err := charm.ParseConstraints("mem=" + value); err == nil {
				typed[name] = raw(size.MemoryMiB)
			}
		case "cores", "cpu-cores", "cpu-power":
			delete(typed, name)
			typed[strings.Replace(name, "cpu-cores", "cores", 1)] = typedAs("int", value)
		case "allocate-public-ip":
			typed[name] = typedAs("boolean", value)
		case "spaces", "tags", "zones":
			typed[name] = raw(strings.Split(value, ","))
		}
	}
	return typed
}

func raw[T any](value T) json.RawMessage {
	return json.RawMessage(strings.TrimSpace(encode(asJSON, value)))
}

// typedAs takes the name of an option's type. What is not of that type stays text.
func typedAs(kind, text string) json.RawMessage {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && kind == "int" {
		return raw(number)
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && kind == "float" && !math.IsInf(number, 0) && !math.IsNaN(number) {
		return raw(number)
	}
	if truth, err := strconv.ParseBool(text); err == nil && kind == "boolean" {
		return raw(truth)
	}
	return raw(text)
}

package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	openapi "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	sigsjson "sigs.k8s.io/json"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim/document"
)

// parameters are those that a user gives an action.
type parameters object

func (c *command) parameters(args []string) (parameters, error) {
	given := object{}
	for _, name := range c.given("params") {
		err := c.readMap(name, func(root document.Node) {
			for key, value := range root.All() {
				given[key] = value.JSON()
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, arg := range args {
		key, text, ok := strings.Cut(arg, "=")
		if !ok || key == "" {
			return nil, misuse("argument %q must be of the form key.key.key...=value", arg)
		}
		value := raw(text)
		if !c.isOn("string-args") {
			value = fromYAML(text)
		}
		given.put(strings.Split(key, "."), value)
	}
	return parameters(given), nil
}

// fromYAML reads a value as a step does, unless its parameter is declared as a string.
func fromYAML(text string) json.RawMessage {
	if file, err := document.Parse("", []byte(text)); err == nil && len(file.Documents) > 0 {
		return raw(json.RawMessage(file.Root().JSON()))
	}
	return raw(text)
}

// wordsFor returns the words from which a step reads the same values, if the action takes them.
func (p parameters) wordsFor(u *state.Unit, action string) ([]string, error) {
	declared, isDefined := u.App.Charm.Actions[action]
	switch {
	case !u.App.Charm.RunsCode():
		return nil, needsCode(u.App, "juju run")
	case len(u.App.Charm.Actions) == 0:
		return nil, fmt.Errorf("no actions defined on charm %q", u.App.Charm.Name)
	case !isDefined:
		return nil, fmt.Errorf("action %q not defined on unit %q", action, u.Name())
	}
	if err := p.check(schemaOf(action, charmFile(u.App.Charm, "actions.yaml").At(action))); err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for key, value := range p {
		if strings.Contains(key, "=") || key == "" || key[0] == '-' {
			return nil, Lack(fmt.Sprintf("a parameter with the name %q", key))
		}
		texts[key] = string(value)
		if text := plain(value); declared.Parameters[key].Type == "string" || slices.Equal(fromYAML(text), raw(value)) {
			texts[key] = text
		}
	}
	return pairs(texts), nil
}

// schemaOf returns the JSON Schema of an action's parameters.
func schemaOf(name string, action document.Node) object {
	schema := object{"title": raw(name), "type": raw("object"), "description": raw("No description"), "properties": raw(object{})}
	if !action.IsMap() {
		return schema
	}
	for key, value := range action.All() {
		switch {
		case value.Missing(), key == "parallel", key == "execution-group":
		case key == "params":
			schema["properties"] = value.JSON()
		default:
			schema[key] = value.JSON()
		}
	}
	return schema
}

// check comes before the defaults are filled in, as in Juju. A schema that cannot be read is left to the step's simpler check.
func (p parameters) check(schema object) error {
	var read spec.Schema
	var values any
	text := raw(schema)
	if json.Unmarshal(text, &read) != nil || strings.Contains(string(text), `"$ref"`) {
		return nil
	}
	if err := sigsjson.UnmarshalCaseSensitivePreserveInts(raw(p), &values); err != nil {
		return err
	}
	var problems []string
	for _, err := range validate.NewSchemaValidator(&read, nil, "", strfmt.Default).Validate(values).Errors {
		problems = append(problems, p.problem(err))
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	return errors.New("validation failed: " + strings.Join(problems, "; "))
}

func (p parameters) problem(err error) string {
	var invalid *openapi.Validation
	if !errors.As(err, &invalid) {
		return err.Error()
	}
	name := strings.TrimPrefix(invalid.Name, ".")
	switch invalid.Code() {
	case openapi.RequiredFailCode:
		return fmt.Sprintf("(root) : %q property is missing and required, given %s", name, raw(p))
	case openapi.UnallowedPropertyCode:
		return fmt.Sprintf("(root) : additional property %q is not allowed, given %s", invalid.Value, raw(p))
	}
	if why, _, isType := strings.Cut(err.Error(), `: "`); isType && p[name] != nil && invalid.Code() == openapi.InvalidTypeCode {
		err = fmt.Errorf("%s, given %s", why, p[name])
	}
	_, why, _ := strings.Cut(err.Error(), " in body ")
	return fmt.Sprintf("(root).%s : %s", name, cmp.Or(why, err.Error()))
}

func (c *command) actions() (Call, error) {
	c.prints("default", tabular)
	c.switches("schema")
	args, err := c.parse(1, "no application name specified")
	if err != nil {
		return Call{}, err
	}
	app, err := c.application(args[0])
	if err == nil {
		err = needsCode(app, "juju actions")
	}
	if err != nil {
		return Call{}, err
	}
	declared := charmFile(app.Charm, "actions.yaml")
	schemas, descriptions, rows := map[string]object{}, map[string]string{}, table{{"Action", "Description"}}
	for _, name := range slices.Sorted(maps.Keys(app.Charm.Actions)) {
		schemas[name] = schemaOf(name, declared.At(name))
		descriptions[name] = plain(schemas[name]["description"])
		rows.add(name, strings.TrimSpace(descriptions[name]))
	}
	switch {
	case c.isOn("schema") && c.format == tabular:
		return Call{}, misuse("full schema not compatible with tabular output")
	case c.isOn("schema"):
		return c.print(encode(c.format, schemas))
	case c.isStructured():
		return c.print(encode(c.format, descriptions))
	case len(schemas) == 0:
		return c.printWith("", c.progress("No actions defined for %s.", app.Name))
	}
	return c.print(rows.String())
}

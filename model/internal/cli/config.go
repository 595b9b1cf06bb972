package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim/document"
)

const trustKey = "trust"

type setting struct {
	Default     json.RawMessage `json:"default,omitempty"`
	Description string          `json:"description"`
	Source      string          `json:"source"`
	Type        string          `json:"type"`
	Value       json.RawMessage `json:"value,omitempty"`
}

type allSettings struct {
	Application string             `json:"application"`
	Jujus       map[string]setting `json:"application-config"`
	Charm       string             `json:"charm"`
	Settings    map[string]setting `json:"settings"`
}

// request is what config and model-config are asked: to get one key or all, or to set and reset some.
type request struct {
	key   string
	set   map[string]string
	reset []string
}

func (r request) changes() bool { return len(r.set)+len(r.reset) > 0 }

func (r request) words() []string {
	words := pairs(r.set)
	if len(r.reset) > 0 {
		words = append(words, "--reset", strings.Join(r.reset, ","))
	}
	return words
}

func pairs(values map[string]string) (words []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		words = append(words, key+"="+values[key])
	}
	return words
}

// readRequest has readFile put the keys of a --file into its map. Those of the arguments win.
func (c *command) readRequest(args []string, readFile func(document.Node, map[string]string)) (request, error) {
	r, spelt := request{set: map[string]string{}}, map[string]bool{}
	for _, name := range c.given("file") {
		if err := c.readMap(name, func(root document.Node) { readFile(root, r.set) }); err != nil {
			return r, err
		}
	}
	for _, keys := range c.given("reset") {
		r.reset = append(r.reset, strings.Split(keys, ",")...)
	}
	for _, arg := range args {
		key, value, sets := strings.Cut(arg, "=")
		switch {
		case !sets && (len(args) > 1 || c.Changed("file") || c.Changed("reset")):
			return r, misuse("cannot get the key %q together with others, or while keys are set or reset", key)
		case !sets:
			r.key = key
		case spelt[key]:
			return r, misuse("key %q specified more than once", key)
		case slices.Contains(r.reset, key):
			return r, misuse("cannot set and reset key %q simultaneously", key)
		default:
			r.set[key], spelt[key] = value, true
		}
	}
	maps.DeleteFunc(r.set, func(key, _ string) bool { return slices.Contains(r.reset, key) })
	return r, nil
}

// inline puts a file's content in the place of each KEY=@FILE among some arguments.
func (c *command) inline(args []string) ([]string, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		if key, value, _ := strings.Cut(arg, "="); strings.HasPrefix(value, "@") && value != "@" {
			content, err := document.ReadBytes(c.path(value[1:]))
			if err != nil {
				return nil, fmt.Errorf("cannot read option from file %q: %w", value[1:], err)
			}
			args[i] = key + "=" + string(content)
		}
	}
	return args, nil
}

// optionsIn reads a file with options under an application's name, or one that juju config has printed.
func optionsIn(application string) func(document.Node, map[string]string) {
	return func(root document.Node, into map[string]string) {
		if !root.Has(application) && !root.Has("settings") {
			root.Errorf("no settings found for %q", application)
		}
		for key, value := range root.Get(application).All() {
			into[key] = value.Text()
		}
		for key, printed := range root.Get("settings").All() {
			if value := printed.At("value"); !value.Missing() && !root.Has(application) {
				into[key] = value.Text()
			}
		}
	}
}

func (c *command) config() (Call, error) {
	c.prints(asYAML)
	c.values("file", "reset")
	args, err := c.parse(-1, "no application name specified")
	if err == nil {
		args, err = c.inline(args)
	}
	if err != nil {
		return Call{}, err
	}
	app, missing := c.application(args[0])
	r, err := c.readRequest(args[1:], optionsIn(args[0]))
	switch err = cmp.Or(err, missing); {
	case err != nil:
		return Call{}, err
	case r.changes() || c.Changed("file"):
		return c.setConfig(app, r)
	}
	all := settingsOf(app)
	if r.key == "" {
		return c.print(encode(c.format, all))
	}
	found, known := all.Settings[r.key]
	if !known {
		found, known = all.Jujus[r.key]
	}
	if !known {
		return Call{}, fmt.Errorf("key %q not found in %q application config or charm settings", r.key, app.Name)
	}
	return c.print(plain(found.Value) + "\n")
}

// plain returns a text without its quotes, and any other value as it is.
func plain(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (c *command) setConfig(app *state.Application, r request) (Call, error) {
	trust, setsTrust := app.Trust, false
	if _, isCharms := app.Charm.Options[trustKey]; !isCharms {
		given, sets := r.set[trustKey]
		var err error
		trust, err = strconv.ParseBool(cmp.Or(given, "false"))
		if err != nil {
			return Call{}, fmt.Errorf("parsing settings for application: trust: expected bool, got string(%q)", given)
		}
		setsTrust = sets || slices.Contains(r.reset, trustKey)
		r.reset = slices.DeleteFunc(r.reset, func(key string) bool { return key == trustKey })
		delete(r.set, trustKey)
	}
	if err := checkOptions(app.Charm, r.set); err != nil {
		return Call{}, err
	}
	var steps [][]string
	if r.changes() {
		steps = append(steps, append([]string{"config", app.Name}, r.words()...))
	}
	if setsTrust {
		steps = append(steps, []string{trustKey, app.Name, "--remove=" + strconv.FormatBool(!trust)})
	}
	return c.change(nil, steps...)
}

// checkOptions adds to the model's checks, which take any text for a secret.
func checkOptions(of *charm.Charm, set map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		option, isCharms := of.Options[key]
		switch value := set[key]; {
		case option.Type == "secret" && value != "" && !strings.HasPrefix(value, "secret:"):
			return fmt.Errorf("parsing settings for application: option %q expected secret, got %q", key, value)
		case !isCharms && (strings.HasPrefix(key, "kubernetes-") || key == "juju-application-path"):
			return Lack("the application setting " + key)
		}
	}
	return nil
}

func settingsOf(app *state.Application) allSettings {
	trust := setting{Default: raw(false), Description: "Whether the application is trusted", Source: "default", Type: "bool", Value: raw(app.Trust)}
	if app.Trust {
		trust.Source = "user"
	}
	all := allSettings{Application: app.Name, Charm: app.Charm.Name, Jujus: map[string]setting{trustKey: trust}, Settings: map[string]setting{}}
	declared := charmFile(app.Charm, "config.yaml")
	for name, option := range app.Charm.Options {
		s := setting{Description: declared.TextAt("options", name, "description"), Source: "unset", Type: option.Type}
		if option.Default != nil {
			s.Default, s.Source = typedAs(option.Type, *option.Default), "default"
		}
		s.Value = s.Default
		if value, isSet := app.Config[name]; isSet && !slices.Equal(typedAs(option.Type, value), s.Default) {
			s.Value, s.Source = typedAs(option.Type, value), "user"
		}
		all.Settings[name] = s
	}
	return all
}

// charmFile returns a missing node unless the charm's code runs, and it has the file.
func charmFile(of *charm.Charm, name string) document.Node {
	var data []byte
	if of.RunsCode() && of.Program().Folder.Get(name) != nil {
		data = of.Program().Folder.Get(name).Data
	}
	file, err := document.Parse(name, data)
	if err != nil {
		file, _ = document.Parse(name, nil) // Whoever read the charm would have refused it.
	}
	return file.Root()
}

func (c *command) trust() (Call, error) {
	scope := c.String("scope", "", "")
	c.switches("remove")
	args, err := c.parse(1, "no application name specified")
	switch {
	case err != nil:
		return Call{}, err
	case c.isOn("remove"):
	case *scope == "":
		return Call{}, fmt.Errorf("trust gives %s access to the whole cluster: confirm that with --scope=cluster", args[0])
	case *scope != "cluster":
		return Call{}, fmt.Errorf("scope %q not valid", *scope)
	}
	return c.change(nil, c.step(args, "remove"))
}

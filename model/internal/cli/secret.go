package cli

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/squall/squall/sim/document"
)

// secretContent reads KEY=VALUE, KEY#base64=VALUE and KEY#file=PATH, from a --file and from the arguments.
func (c *command) secretContent(args []string) (words []string, err error) {
	given := map[string]string{}
	for _, name := range c.given("file") {
		err := c.readMap(name, func(root document.Node) {
			for key, value := range root.All() {
				given[key] = value.Text()
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, arg := range args {
		key, value, ok := strings.Cut(arg, "=")
		if !ok {
			return nil, misuse("a secret's content is given as KEY=VALUE")
		}
		given[key] = value
	}
	content := map[string]string{}
	for _, pair := range pairs(given) {
		written, value, _ := strings.Cut(pair, "=")
		key, form, _ := strings.Cut(written, "#")
		data := []byte(value)
		switch form {
		case "":
		case "base64":
			data, err = base64.StdEncoding.DecodeString(value)
		case "file":
			data, err = document.ReadBytes(c.path(value))
		default:
			return nil, misuse("key %q not valid", written)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the value of %q: %w", key, err)
		}
		content[key] = string(data)
	}
	return pairs(content), nil
}

func (c *command) addSecret() (Call, error) {
	c.values("file", "info")
	args, err := c.parse(-1, "secret name needs to be supplied as the first argument")
	if err != nil {
		return Call{}, err
	}
	content, err := c.secretContent(args[1:])
	if err == nil && len(content) == 0 {
		err = misuse("missing secret value or filename")
	}
	if err != nil {
		return Call{}, err
	}
	return c.change(func() Reply {
		return Reply{Stdout: "secret:" + c.State.UserSecret(args[0]).ID + "\n"}
	}, c.step(append(args[:1:1], content...), "info"))
}

func (c *command) updateSecret() (Call, error) {
	c.values("file", "info", "name")
	c.switches("auto-prune")
	args, err := c.parse(-1, "missing secret URI")
	if err != nil {
		return Call{}, err
	}
	content, err := c.secretContent(args[1:])
	if err != nil {
		return Call{}, err
	}
	step := c.step(append(args[:1:1], content...), "info", "name", "auto-prune")
	if len(step) == 2 {
		return Call{}, fmt.Errorf("at least one attribute to update must be specified for secret %q", args[0])
	}
	return c.change(nil, step)
}

func (c *command) removeSecret() (Call, error) {
	c.Int("revision", 0, "")
	args, err := c.parse(1, "missing secret URI")
	if err != nil {
		return Call{}, err
	}
	return c.change(nil, c.step(args, "revision"))
}

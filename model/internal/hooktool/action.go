package hooktool

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
)

var (
	resultKey    = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
	reservedKeys = []string{"stdout", "stdout-encoding", "stderr", "stderr-encoding"}
)

// parseAction is [call.parse] for a tool that only an action has.
func (c *Context) parseAction(t *call, least, most int) ([]string, error) {
	args, err := t.parse(least, most)
	if err == nil && (c.Task == nil || c.Task.Action == "") {
		err = errors.New("not running an action")
	}
	return args, err
}

func (c *Context) actionGet(t *call) error {
	args, err := c.parseAction(t, 0, 1)
	if err != nil {
		return err
	}
	value := json.RawMessage(c.Task.Parameters)
	for _, key := range strings.FieldsFunc(args[0], func(r rune) bool { return r == '.' }) {
		var inner map[string]json.RawMessage
		_ = json.Unmarshal(value, &inner) // What is not a map has no keys.
		value = inner[key]
	}
	return emit(t, value)
}

func (c *Context) actionSet(t *call) error {
	args, err := c.parseAction(t, 0, -1)
	if err != nil {
		return err
	}
	results, err := t.settings("", args)
	for _, key := range slices.Sorted(maps.Keys(results)) {
		for part := range strings.SplitSeq(key, ".") {
			if !resultKey.MatchString(part) {
				return misuse("key %q must start and end with lowercase alphanumeric, and contain only lowercase alphanumeric and hyphens", part)
			}
			if slices.Contains(reservedKeys, part) {
				return misuse("cannot set reserved action key %q", part)
			}
		}
	}
	maps.Copy(c.Outcome.Results, results)
	return err
}

func (c *Context) actionFail(t *call) error {
	args, err := c.parseAction(t, 0, 1)
	if err == nil {
		c.Outcome.Failed, c.Outcome.Message = true, cmp.Or(args[0], "action failed without reason given, check action for errors")
	}
	return err
}

func (c *Context) actionLog(t *call) error {
	args, err := c.parseAction(t, 1, -1)
	if err == nil {
		c.Log(sim.Info, strings.Join(args, " "))
		c.Task.Log = append(c.Task.Log, state.TaskLine{At: c.Actor.World().Now(), Text: strings.Join(args, " ")})
	}
	return err
}

package hooktool

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
)

// mostStored is Juju's max-charm-state-size.
const mostStored = 2 << 20

func (c *Context) configGet(t *call) error {
	all := t.BoolP("all", "a", false, "")
	args, err := t.parse(0, 1)
	if err != nil {
		return err
	}
	if c.config == nil {
		c.config = maps.Clone(c.Unit.App.Config)
	}
	values := map[string]json.RawMessage{}
	for name, option := range c.Charm.Options {
		switch value, set := c.config[name]; {
		case set:
			values[name] = encodeOption(option.Type, value)
		case option.Default != nil:
			values[name] = encodeOption(option.Type, *option.Default)
		case *all:
			values[name] = json.RawMessage("null")
		}
	}
	return emitKey(t, values, args[0])
}

// encodeOption falls back on text for a value that was set under a charm with another type for it.
func encodeOption(optionType, value string) json.RawMessage {
	if number, err := strconv.ParseInt(value, 10, 64); err == nil && optionType == "int" {
		return strconv.AppendInt(nil, number, 10)
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil && optionType == "float" && !math.IsInf(number, 0) && !math.IsNaN(number) {
		return strconv.AppendFloat(nil, number, 'f', -1, 64)
	}
	if truth, err := strconv.ParseBool(value); err == nil && optionType == "boolean" {
		return strconv.AppendBool(nil, truth)
	}
	if strings.HasPrefix(value, "secret:") && optionType == "secret" {
		value = "secret:" + state.UserSecretID(value)
	}
	text, _ := json.Marshal(value) // A string always encodes.
	return text
}

func (c *Context) stateGet(t *call) error {
	strict := t.Bool("strict", false, "")
	args, err := t.parse(0, 1)
	if err != nil {
		return err
	}
	values := state.WithChanges(c.Unit.Stored, c.stored)
	switch _, has := values[args[0]]; {
	case args[0] == "" || args[0] == "-":
		return emit(t, values)
	case !has && *strict:
		return fmt.Errorf("%q not found", args[0])
	}
	return emit(t, values[args[0]])
}

func (c *Context) stateSet(t *call) error {
	file := t.String("file", "", "")
	args, err := t.parse(0, -1)
	if err != nil {
		return err
	}
	values, err := t.settings(*file, args)
	size := 0
	for key, value := range state.WithChanges(state.WithChanges(c.Unit.Stored, c.stored), values) {
		size += len(key) + len(value)
	}
	if size > mostStored {
		return fmt.Errorf("max allowed size (%d) exceeded", mostStored)
	}
	maps.Copy(c.stored, values)
	return err
}

func (c *Context) stateDelete(t *call) error {
	args, err := t.parse(1, 1)
	if err == nil {
		c.stored[args[0]] = ""
	}
	return err
}

func (c *Context) isLeaderTool(t *call) error {
	if _, err := t.parse(0, 0); err != nil {
		return err
	}
	return emit(t, c.isLeader())
}

func (c *Context) leaderGet(t *call) error {
	args, err := t.parse(0, 1)
	if err != nil {
		return err
	}
	return emitKey(t, c.Unit.App.LeaderSettings.Values, args[0])
}

func (c *Context) leaderSet(t *call) error {
	args, err := t.parse(0, -1)
	if err != nil {
		return err
	}
	values, err := t.settings("", args)
	if err != nil {
		return err
	}
	if !c.isLeader() {
		return errors.New("cannot write leadership settings: cannot write settings: not the leader")
	}
	c.State.SetLeaderSettings(c.Unit.App, values)
	return nil
}

func (c *Context) jujuLog(t *call) error {
	level, debug := t.StringP("log-level", "l", "INFO", ""), t.Bool("debug", false, "")
	args, err := t.parse(1, -1)
	if err != nil {
		return err
	}
	switch name := strings.ToUpper(*level); {
	case *debug || name == "DEBUG" || name == "TRACE": // Juju's own default leaves these out too.
	case strings.HasPrefix(args[0], "Uncaught exception while in charm code"): // The hook's end has the traceback.
	case name == "ERROR" || name == "CRITICAL":
		c.Log(sim.Error, strings.Join(args, " "))
	case name == "WARNING" || name == "WARN":
		c.Log(sim.Warning, strings.Join(args, " "))
	default:
		c.Log(sim.Info, strings.Join(args, " "))
	}
	return nil
}

// Log adds a line of the charm's to the model's log.
func (c *Context) Log(level sim.Level, message string) {
	c.Actor.Publish(sim.Log{Level: level, Owner: c.Unit.App.Name, Message: c.Unit.Name() + ": " + message, Loose: true})
}

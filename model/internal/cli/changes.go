package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// chattyFlag matches those of every command, which change only how much it says.
var chattyFlag = regexp.MustCompile(`^(?:--(?:debug|show-log|verbose|quiet|no-browser-login|(?:no-)?color|logging-config=.*)|-[vqB])$`)

// asItIs is for a command that a scenario takes in the same words, and that prints nothing.
func (c *command) asItIs() (Call, error) {
	return c.change(nil, c.step(slices.DeleteFunc(slices.Clone(c.words), chattyFlag.MatchString)))
}

var errOnlyNumber = errors.New("k8s models only support --num-units")

func (c *command) addUnit() (Call, error) {
	c.IntP("num-units", "n", 1, "")
	c.values("attach-storage", "to")
	args, err := c.parse(1, "no application specified")
	if err == nil && c.Changed("to") {
		err = Misuse{errOnlyNumber}
	}
	if err != nil {
		return Call{}, err
	}
	return c.change(nil, c.step(args, "num-units", "attach-storage"))
}

func (c *command) removeUnit() (Call, error) {
	count := c.Int("num-units", 0, "")
	c.switches("no-prompt", "force", "no-wait", "destroy-storage", "dry-run")
	args, err := c.parse(-1, "no application specified")
	switch {
	case err != nil:
		return Call{}, err
	case c.isOn("dry-run"):
		return Call{}, misuse("--dry-run is not supported for kubernetes units")
	case c.isOn("destroy-storage"):
		return Call{}, Misuse{errOnlyNumber}
	case len(args) > 1:
		return Call{}, misuse("only single application supported")
	case strings.Contains(args[0], "/"):
		return Call{}, misuse("k8s models do not support removing named units: give an application and --num-units")
	case *count <= 0:
		return Call{}, misuse("specify the number of units (> 0) to remove using --num-units")
	}
	return c.change(func() Reply {
		return Reply{Stderr: c.progress("scaling down to %d units", c.State.Applications[args[0]].Scale)}
	}, c.step(args, "num-units", "force", "no-wait"))
}

func (c *command) scale() (Call, error) {
	args, err := c.parse(2, "no application specified", "no scale specified")
	if err != nil {
		return Call{}, err
	}
	return c.change(func() Reply { return Reply{Stderr: c.progress("%s scaled to %s units", args[0], args[1])} }, c.step(args))
}

func (c *command) removeApplication() (Call, error) {
	c.switches("no-prompt", "force", "no-wait", "destroy-storage", "dry-run")
	names, err := c.parse(-1, "no application specified")
	if err = cmp.Or(err, c.lacks("dry-run")); err != nil {
		return Call{}, err
	}
	// Juju removes those that it finds.
	var reply Reply
	var steps [][]string
	for _, name := range names {
		if _, err := c.application(name); err != nil {
			reply.Stderr, reply.Code = reply.Stderr+fmt.Sprintf("ERROR removing application %s failed: %v\n", name, err), 1
			continue
		}
		steps = append(steps, c.step([]string{name}, "force", "no-wait", "destroy-storage"))
		reply.Stdout += "will remove application " + name + "\n"
	}
	return c.change(func() Reply { return reply }, steps...)
}

func (c *command) resolved() (Call, error) {
	c.switches("no-retry", "all")
	units, err := c.parse(-1)
	switch {
	case err != nil:
		return Call{}, err
	case c.isOn("all") && len(units) > 0:
		return Call{}, misuse("cannot specify unit names with --all")
	case !c.isOn("all") && len(units) == 0:
		return Call{}, misuse("no unit specified")
	}
	for _, name := range slices.Sorted(maps.Keys(c.State.Applications)) {
		for _, u := range c.State.Applications[name].Units {
			if u.HookError != "" && c.isOn("all") {
				units = append(units, u.Name())
			}
		}
	}
	var steps [][]string
	for _, unit := range units {
		steps = append(steps, c.step([]string{unit}, "no-retry"))
	}
	return c.change(nil, steps...)
}

// rewordings turn the model's refusals, which are worded for scenarios, into Juju's.
var rewordings = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`(?s)^(unknown option "[^"]*").*`), "parsing settings for application: $1"},
	{regexp.MustCompile(`(?s)^(option "[^"]*"): (expected .*)`), "parsing settings for application: $1 $2"},
	{regexp.MustCompile(`^cannot remove \d+ units: .*`), "cannot remove more units than currently exist not valid"},
}

func reworded(refusal error) error {
	for _, r := range rewordings {
		if r.from.MatchString(refusal.Error()) {
			return errors.New(r.from.ReplaceAllString(refusal.Error(), r.to))
		}
	}
	return refusal
}

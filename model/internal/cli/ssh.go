package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/internal/state"
)

// visitLimit is how long a visit waits for the unit's agent, and for its own command.
const visitLimit = 10 * time.Minute

func (c *command) defineVisitFlags() (container *string) {
	// Kubernetes' exec has no keys to check, no proxy and, here, no terminal.
	c.switches("no-host-key-checks", "proxy", "remote", "pty")
	return c.String("container", script.CharmContainer, "")
}

// visited returns the unit of a target, if its container can be entered. A user's name makes no difference there.
func (c *command) visited(target, container string) (name string, u *state.Unit, err error) {
	name = target[strings.IndexByte(target, '@')+1:]
	if !UnitName.MatchString(name) {
		return "", nil, fmt.Errorf("invalid unit name %q", name)
	}
	u, err = c.unit(name)
	if err != nil {
		return "", nil, err
	}
	if err := needsCode(u.App, "juju "+c.Name()); err != nil {
		return "", nil, err
	}
	containers := []string{script.CharmContainer}
	for _, declared := range slices.Sorted(maps.Keys(u.App.Charm.Containers)) {
		containers = append(containers, charmpod.ContainerName(declared))
	}
	switch {
	case !slices.Contains(containers, charmpod.ContainerName(container)):
		return "", nil, fmt.Errorf("container %q must be one of %s", container, strings.Join(containers, ", "))
	case u.ProviderID == "":
		return "", nil, fmt.Errorf("container for unit %q is not ready yet", u.Name())
	}
	return name, u, nil
}

func (c *command) ssh() (Call, error) {
	container := c.defineVisitFlags()
	c.SetInterspersed(false)
	args, err := c.parse(-1, "no target name specified")
	if err != nil {
		return Call{}, err
	}
	name, _, err := c.visited(args[0], *container)
	line := args[1:]
	if len(line) > 0 && line[0] == "--" {
		line = line[1:]
	}
	if err == nil && strings.TrimSpace(strings.Join(line, "")) == "" {
		err = Lack("juju ssh with no command")
	}
	if err != nil {
		return Call{}, err
	}
	step := c.step(nil, "container")
	if len(c.caller.Stdin) > 0 {
		step = append(step, "--text="+string(c.caller.Stdin))
	}
	// The words are joined as they are, and a shell parts them again.
	return c.visit(append(step, name, strings.Join(line, " ")))
}

// visit takes steps of ssh or scp, and prints what they do.
func (c *command) visit(steps ...[]string) (Call, error) {
	o := &operation{command: c, first: len(c.State.Tasks), count: len(steps)}
	call, err := c.change(func() (reply Reply) {
		for _, task := range o.tasks() {
			switch r := task.Result; {
			case r.Lack != "":
				return Failure(Lack(r.Lack))
			case task.Ended == 0:
				return Failure(fmt.Errorf("timed out waiting for unit %s", task.Unit.Name()))
			case r.Failed:
				return Failure(errors.New(r.Message))
			default:
				reply = Reply{Stdout: r.Stdout, Stderr: r.Stderr, Code: cmp.Or(reply.Code, r.Code)}
			}
		}
		if reply.Code != 0 {
			reply.Stderr += fmt.Sprintf("ERROR command terminated with exit code %d\n", reply.Code)
		}
		return reply
	}, steps...)
	call.Done, call.Limit = o.isOver, visitLimit
	return call, err
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/state"
)

const asPlain = "plain"

// longestWait stands for a wait with no end.
const longestWait = 24 * time.Hour

// operation is the tasks of one run or exec.
type operation struct {
	*command
	steps [][]string
	// count is how many tasks the steps add, after the first that there were.
	first, count int
	// unscheduled says why some units get none.
	unscheduled []string
	limit       time.Duration
}

func (c *command) newOperation(wait time.Duration) *operation {
	o := &operation{command: c, first: len(c.State.Tasks)}
	c.prints(asPlain)
	c.BoolVar(&c.utc, "utc", false, "")
	c.DurationVar(&o.limit, "wait", wait, "")
	c.switches("background")
	return o
}

func (o *operation) add(tasks int, step ...string) {
	o.steps, o.count = append(o.steps, step), o.count+tasks
}

func (o *operation) tasks() []*state.Task {
	return o.State.Tasks[o.first:min(o.first+o.count, len(o.State.Tasks))]
}

func (o *operation) unfinished() (units []string) {
	for _, task := range o.tasks() {
		if !task.Over() {
			units = append(units, "unit "+task.Unit.Name())
		}
	}
	return units
}

func (o *operation) isOver() bool { return len(o.unfinished()) == 0 }

var actionName = regexp.MustCompile(`^[a-z0-9](?:[a-z0-9_-]*[a-z0-9])?$`)

func (c *command) run() (Call, error) {
	o := c.newOperation(time.Minute)
	c.values("params")
	c.switches("string-args")
	args, err := c.parse(-1, "no unit specified")
	if err != nil {
		return Call{}, err
	}
	at := slices.IndexFunc(args, func(arg string) bool { return !UnitName.MatchString(arg) })
	switch {
	case at < 0:
		return Call{}, misuse("no action specified")
	case !actionName.MatchString(args[at]):
		return Call{}, misuse("invalid unit or action name %q", args[at])
	case at == 0:
		return Call{}, misuse("no unit specified")
	}
	given, err := c.parameters(args[at+1:])
	if err != nil {
		return Call{}, err
	}
	for _, name := range args[:at] {
		var words []string
		u, err := c.unit(name)
		if err == nil {
			words, err = given.wordsFor(u, args[at])
		}
		switch {
		case errors.As(err, new(Lack)):
			return Call{}, err
		case err != nil:
			o.unscheduled = append(o.unscheduled, err.Error())
		default:
			o.add(1, append([]string{"run", name, args[at]}, words...)...)
		}
	}
	return o.call()
}

var onlyPorts = regexp.MustCompile(`^(?:\s*(?:open|close)-port +[^\s;&]+\s*(?:;|&&|$))+$`)

// commandLine quotes as little as Juju does, so that a pipe or a wildcard among several words is the shell's.
func commandLine(args []string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if len(words) > 1 && strings.ContainsAny(word, " \t\n\"$\\") {
			words[i] = `"` + strings.NewReplacer(`"`, `\"`, `$`, `\$`, `\`, `\\`).Replace(word) + `"`
		}
	}
	return strings.Join(words, " ")
}

func (c *command) exec() (Call, error) {
	o := c.newOperation(5 * time.Minute)
	units, apps := c.StringSliceP("unit", "u", nil, ""), c.StringSliceP("application", "a", nil, "")
	moreApps := c.StringSlice("app", nil, "")
	c.values("machine", "execution-group")
	c.switches("all", "operator", "parallel") // A sidecar has no operator, and its agent runs one task at a time.
	args, err := c.parse(-1, "no commands specified")
	line := commandLine(args)
	switch {
	case err != nil:
		return Call{}, err
	case c.Changed("machine"):
		return Call{}, errors.New("unable to target machines with a k8s controller")
	case c.isOn("all"):
		return Call{}, Lack("juju exec --all")
	case len(*units)+len(*apps)+len(*moreApps) == 0:
		return Call{}, misuse("You must specify a target, either through --all, --machine, --application or --unit")
	}
	aim := func(app *state.Application, tasks int, flag, name string) {
		if !onlyPorts.MatchString(line) {
			err = cmp.Or(err, needsCode(app, "juju exec"))
		}
		o.add(tasks, "exec", flag, name, "--", line)
	}
	for _, name := range *units {
		if !UnitName.MatchString(name) {
			return Call{}, misuse("%q is not a valid unit name", name)
		}
		if u, missing := c.unit(name); missing != nil {
			o.unscheduled = append(o.unscheduled, missing.Error())
		} else {
			aim(u.App, 1, "--unit", name)
		}
	}
	for _, name := range slices.Concat(*apps, *moreApps) {
		app, missing := c.application(name)
		if missing != nil {
			return Call{}, missing
		}
		aim(app, len(app.Units), "--application", name)
	}
	if err != nil {
		return Call{}, err
	}
	return o.call()
}

func (o *operation) call() (Call, error) {
	switch background := o.isOn("background"); {
	case background && o.Changed("wait"):
		return Call{}, misuse("cannot specify both --wait and --background")
	case o.count == 0:
		// Juju 3.6 exits with 0 here.
		return o.printWith("", o.progress("Operation %d failed to schedule any tasks:\n%s", o.State.NextOperation(), strings.Join(o.unscheduled, "\n")))
	case background:
		return o.change(o.scheduled, o.steps...)
	case o.limit == 0:
		o.limit, _ = time.ParseDuration(o.Lookup("wait").DefValue)
	case o.limit < 0 || o.limit > longestWait:
		o.limit = longestWait
	}
	call, err := o.change(o.reply, o.steps...)
	call.Done, call.Limit = o.isOver, o.limit
	return call, err
}

func (o *operation) skipped() string {
	if len(o.unscheduled) == 0 {
		return ""
	}
	return o.progress("Some actions could not be scheduled:\n%s\n", strings.Join(o.unscheduled, "\n"))
}

// scheduled has a line for each unit: a step, and so an operation, is for one.
func (o *operation) scheduled() Reply {
	reply := Reply{Stderr: o.skipped()}
	for _, task := range o.tasks() {
		reply.Stderr += o.progress("Scheduled operation %d with task %d\nCheck operation status with 'juju show-operation %[1]d'\n"+
			"Check task status with 'juju show-task %[2]d'", task.Operation, task.ID)
	}
	return reply
}

func plural(count int) string { return strings.Repeat("s", min(count-1, 1)) }

// story is what juju run says while it waits.
func (o *operation) story() string {
	tasks := o.tasks()
	if o.Name() == "exec" {
		return o.skipped()
	}
	text := o.progress("Running operation %d with %d task%s", tasks[0].Operation, len(tasks), plural(len(tasks)))
	for _, task := range tasks {
		text += o.progress("  - task %d on %s", task.ID, tagOf(task.Unit.Name()))
	}
	text += o.progress("") + o.skipped()
	for _, task := range tasks {
		text += o.progress("Waiting for task %d...", task.ID)
		for _, line := range task.Log {
			text += o.progress("%s %s", o.at(line.At).Format(time.TimeOnly), line.Text)
		}
	}
	return text
}

func (o *operation) reply() Reply {
	reply := Failure(fmt.Errorf("timed out waiting for results from: %s", strings.Join(o.unfinished(), ", ")))
	if o.isOver() {
		reply = o.results()
	}
	reply.Stderr = o.story() + reply.Stderr
	return reply
}

func (o *operation) results() Reply {
	var failures []string
	for _, task := range o.tasks() {
		if task.Result.Lack != "" {
			return Failure(Lack(task.Result.Lack))
		}
		if task.Result.Code != 0 {
			failures = append(failures, fmt.Sprintf(" - id \"%d\" with return code %d", task.ID, task.Result.Code))
		}
	}
	reply := o.emit(o.describeTasks(o.tasks()))
	if len(failures) > 0 {
		reply.Stderr += fmt.Sprintf("ERROR the following task%s failed:\n%s\n\nuse 'juju show-task' to inspect the failure%[1]s\n\n",
			plural(len(failures)), strings.Join(failures, "\n"))
		reply.Code = 1
	}
	return reply
}

package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/state"
)

const (
	completed = "completed"
	failed    = "failed"
)

type taskInfo struct {
	ID      string            `json:"id"`
	Log     []string          `json:"log,omitempty"`
	Message string            `json:"message,omitempty"`
	Results object            `json:"results,omitempty"`
	Status  string            `json:"status"`
	Timing  map[string]string `json:"timing"`
	Unit    string            `json:"unit"`
}

// object is one of JSON.
type object map[string]json.RawMessage

// put sets a value below some keys. What is in the way, and is no object, is replaced.
func (o object) put(keys []string, value json.RawMessage) {
	if len(keys) > 1 {
		var inner object
		if json.Unmarshal(o[keys[0]], &inner) != nil || inner == nil {
			inner = object{}
		}
		inner.put(keys[1:], value)
		value = raw(inner)
	}
	o[keys[0]] = value
}

func valuesOf(task *state.Task) object {
	values := object{}
	for _, key := range slices.Sorted(maps.Keys(task.Result.Values)) {
		values.put(strings.Split(key, "."), raw(task.Result.Values[key]))
	}
	return values
}

func stageOf(task *state.Task) string {
	switch {
	case task.Result.Failed:
		return failed
	case task.Ended > 0:
		return completed
	case task.Over():
		return "cancelled"
	case task.Started > 0:
		return "running"
	}
	return "pending"
}

func (c *command) describeTask(task *state.Task) taskInfo {
	result := task.Result
	shown := taskInfo{ID: strconv.Itoa(task.ID), Message: result.Message, Status: stageOf(task), Timing: map[string]string{}, Unit: task.Unit.Name()}
	for _, line := range task.Log {
		shown.Log = append(shown.Log, c.at(line.At).String()+" "+line.Text)
	}
	for name, at := range map[string]time.Duration{"enqueued": task.Enqueued, "started": task.Started, completed: task.Ended} {
		if at > 0 || name == "enqueued" {
			shown.Timing[name] = c.at(at).String()
		}
	}
	if task.Ended == 0 {
		return shown
	}
	shown.Results = valuesOf(task)
	shown.Results["return-code"] = raw(result.Code)
	for name, text := range map[string]string{"stdout": result.Stdout, "stderr": result.Stderr} {
		if text != "" {
			shown.Results[name] = raw(strings.ReplaceAll(text, "\r\n", "\n"))
		}
	}
	return shown
}

func (c *command) describeTasks(tasks []*state.Task) (text string) {
	if c.isStructured() || (len(tasks) > 1 && c.Name() != "exec") {
		byUnit := map[string]taskInfo{}
		for _, task := range tasks {
			byUnit[task.Unit.Name()] = c.describeTask(task)
		}
		return encode(c.format, byUnit)
	}
	for _, task := range tasks {
		output := whole(task.Result.Stdout) + whole(task.Result.Stderr)
		switch {
		case len(tasks) > 1:
			text += task.Unit.Name() + ":\n" + output + "\n"
		case c.Name() == "exec":
			text += output
		default:
			text += plainResult(task) + "\n" + output
		}
	}
	return text
}

func plainResult(task *state.Task) (text string) {
	if task.Ended == 0 {
		return fmt.Sprintf("Task %d %s\n", task.ID, stageOf(task))
	}
	if task.Result.Failed {
		text = fmt.Sprintf("Action id %d failed: %s\n", task.ID, task.Result.Message)
	}
	if len(task.Result.Values) > 0 {
		text += encode(asYAML, valuesOf(task))
	}
	return text
}

// whole ends a text's last line.
func whole(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

// lookBack prints the tasks that have an id, once they are over if the command says to wait.
func (c *command) lookBack(noun string, idOf func(*state.Task) int, describe func([]*state.Task) string) (Call, error) {
	c.BoolVar(&c.utc, "utc", false, "")
	wait := c.Duration("wait", 0, "")
	c.switches("watch")
	args, err := c.parse(1, "no "+noun+" ID specified")
	if err != nil {
		return Call{}, err
	}
	tasks := slices.DeleteFunc(slices.Clone(c.State.Tasks), func(t *state.Task) bool { return t.Visit != nil || strconv.Itoa(idOf(t)) != args[0] })
	if len(tasks) == 0 {
		return Call{}, fmt.Errorf("%s %s not found", noun, args[0])
	}
	isOver := func() bool { return !slices.ContainsFunc(tasks, func(t *state.Task) bool { return !t.Over() }) }
	call := Call{Reply: func(error) Reply {
		for _, task := range tasks {
			if task.Result.Lack != "" {
				return Failure(Lack(task.Result.Lack))
			}
		}
		if *wait > 0 && !isOver() {
			return Failure(fmt.Errorf("maximum wait time reached: timed out waiting for %s %s", noun, args[0]))
		}
		return c.emit(describe(tasks))
	}}
	if *wait > 0 || c.isOn("watch") {
		call.Done, call.Limit = isOver, min(cmp.Or(max(*wait, 0), longestWait), longestWait)
	}
	return call, nil
}

func (c *command) showTask() (Call, error) {
	c.prints(asPlain)
	return c.lookBack("task", func(t *state.Task) int { return t.ID }, func(tasks []*state.Task) string {
		if c.isStructured() {
			return encode(c.format, c.describeTask(tasks[0]))
		}
		return c.describeTasks(tasks)
	})
}

type operationInfo struct {
	Summary string              `json:"summary"`
	Status  string              `json:"status"`
	Tasks   map[string]hostInfo `json:"tasks"`
}

type hostInfo struct {
	Host string `json:"host"`
	taskInfo
}

func (c *command) showOperation() (Call, error) {
	c.prints(asYAML)
	return c.lookBack("operation", func(t *state.Task) int { return t.Operation }, func(tasks []*state.Task) string {
		shown, hosts := operationInfo{Status: completed, Tasks: map[string]hostInfo{}}, []string{}
		for _, task := range tasks {
			shown.Tasks[strconv.Itoa(task.ID)] = hostInfo{task.Unit.Name(), c.describeTask(task)}
			hosts = append(hosts, tagOf(task.Unit.Name()))
			if shown.Status == completed || !task.Over() {
				shown.Status = stageOf(task)
			}
		}
		shown.Summary = cmp.Or(tasks[0].Action, "juju-exec") + " run on " + strings.Join(hosts, ",")
		return encode(c.format, shown)
	})
}

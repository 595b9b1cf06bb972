package pebble

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

type status string

const (
	todo   status = "Do"
	doing  status = "Doing"
	done   status = "Done"
	failed status = "Error"
	hold   status = "Hold"
)

func (s status) ready() bool { return s != todo && s != doing }

// progress is what changes and tasks have in common.
type progress struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	Summary   string    `json:"summary"`
	Status    status    `json:"status"`
	SpawnTime time.Time `json:"spawn-time"`
	ReadyTime time.Time `json:"ready-time,omitzero"`
}

type change struct {
	progress
	Tasks []*task `json:"tasks,omitempty"`
	Ready bool    `json:"ready"`
	Err   string  `json:"err,omitempty"`

	services []string
	check    string
	pruned   bool
}

type task struct {
	progress
	Log   []string `json:"log,omitempty"`
	Steps struct {
		Label string `json:"label"`
		Done  int    `json:"done"`
		Total int    `json:"total"`
	} `json:"progress"`
	Data map[string]int `json:"data,omitempty"`

	change  *change
	service string
	// after are the tasks that must be done first.
	after []*task
	// errors has for each line of Log its message if it is an error, and else "".
	errors []string
}

// maxLog is how many lines a task keeps.
const maxLog = 10

func (r *Records) newTask(kind, summary string) *task {
	r.lastTask++
	t := &task{progress: progress{strconv.Itoa(r.lastTask), kind, summary, todo, r.now(), time.Time{}}}
	t.Steps.Total = 1
	return t
}

// open numbers a change and records it. One without tasks is done at once.
func (r *Records) open(kind, summary string, c *change) *change {
	r.prune()
	r.lastChange++
	c.progress = progress{strconv.Itoa(r.lastChange), kind, summary, todo, r.now(), time.Time{}}
	for _, t := range c.Tasks {
		t.change = c
	}
	r.changes = append(r.changes, c)
	r.noteChange(c)
	r.sumUp(c)
	return c
}

func (r *Records) log(t *task, level, message string) {
	t.Log = append(t.Log, r.now().Format(time.RFC3339)+" "+level+" "+message)
	t.errors = append(t.errors, map[string]string{"ERROR": message}[level])
	if len(t.Log) > maxLog {
		t.Log, t.errors = t.Log[1:], t.errors[1:]
	}
}

func (r *Records) fail(t *task, message string) {
	r.log(t, "ERROR", message)
	r.setStatus(t, failed)
}

func (r *Records) setStatus(t *task, to status) {
	t.Status, t.Steps.Done = to, 1
	if to.ready() {
		t.ReadyTime, t.after = r.now(), nil
	}
	r.sumUp(t.change)
}

// sumUp gives a change the status that its tasks make.
func (r *Records) sumUp(c *change) {
	before := c.Status
	c.Status = done
	for _, s := range []status{doing, todo, failed, done, hold} {
		if slices.ContainsFunc(c.Tasks, func(t *task) bool { return t.Status == s }) {
			c.Status = s
			break
		}
	}
	// A change that has begun does not go back between two tasks.
	if c.Status == todo {
		c.Status = before
	}
	if c.Status == before {
		return
	}
	if c.Status.ready() {
		c.Ready, c.ReadyTime = true, r.now()
	}
	if c.Status == failed {
		c.Err = c.describeErrors()
	}
	r.noteChange(c)
}

func (c *change) describeErrors() string {
	text := "cannot perform the following tasks:"
	for _, t := range c.Tasks {
		for _, message := range t.errors {
			if t.Status == failed && message != "" {
				text += fmt.Sprintf("\n- %s (%s)", t.Summary, message)
			}
		}
	}
	return text
}

func (s *Server) getChanges(r request) reply {
	selected, service := cmp.Or(r.query.Get("select"), "in-progress"), r.query.Get("for")
	if !slices.Contains([]string{"all", "in-progress", "ready"}, selected) {
		return badRequest("select should be one of: all,in-progress,ready")
	}
	found := []*change{}
	for _, c := range s.records.changes {
		wanted := selected == "all" || c.Ready == (selected == "ready")
		if wanted && (service == "" || slices.Contains(c.services, service)) {
			found = append(found, c)
		}
	}
	return success(found)
}

// withChange answers a request about the change that its path names.
func (s *Server) withChange(r request, answer func(*change) reply) reply {
	id := r.id()
	for _, c := range slices.Backward(s.records.changes) {
		if c.ID == id {
			return answer(c)
		}
	}
	return failure(http.StatusNotFound, "cannot find change with id %q", id)
}

func (s *Server) getChange(r request) reply { return s.withChange(r, success) }

func (s *Server) waitForChange(r request) reply {
	return s.withChange(r, func(c *change) reply {
		timeout, err := optionalDuration(r.query.Get("timeout"))
		if err != nil {
			return badRequest("invalid timeout: %v", err)
		}
		s.await(r.sleep, timeout, func() bool { return c.Ready })
		if !c.Ready {
			return failure(http.StatusGatewayTimeout, "timed out waiting for change after %s", timeout)
		}
		return success(c)
	})
}

func (s *Server) abortChange(r request) reply {
	return s.withChange(r, func(c *change) reply {
		var body struct{ Action string }
		switch err := decode(r.Body, &body); {
		case err != nil:
			return badData(err)
		case body.Action != "abort":
			return badAction(body.Action)
		case c.Ready:
			return badRequest("cannot abort change %s with nothing pending", c.ID)
		case c.check != "":
			s.endChange(c)
		default:
			s.abortTasks(c)
		}
		return success(c)
	})
}

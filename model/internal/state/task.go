package state

import (
	"time"

	"github.com/squall/squall/model/status"
)

// Task is an action, a command of juju exec, or a visit.
type Task struct {
	// ID and Operation are drawn from one counter, as in Juju. A visit has neither.
	ID, Operation int
	Action        string
	// Parameters is a JSON object.
	Parameters []byte
	Command    string
	// Ports says which ports the command opens and closes, for a charm whose code does not run.
	Ports map[string]bool
	Visit *Visit

	Unit *Unit
	// Enqueued, Started and Ended are times of the world. The last two are zero until then.
	Enqueued, Started, Ended time.Duration
	Log                      []TaskLine
	Result                   TaskResult
}

// Visit is what juju ssh or scp does in a container. It has no hook context.
type Visit struct {
	Container string
	// Path is the file that Data is written to. With none, Data is the standard input of the task's command.
	Path string
	Data []byte
}

// TaskLine is a line of action-log.
type TaskLine struct {
	At   time.Duration
	Text string
}

// TaskResult is how a task has ended.
type TaskResult struct {
	Failed  bool
	Message string
	// Values holds what action-set was given, by dotted key.
	Values         map[string]string
	Stdout, Stderr string
	Code           int
	// Lack names what the task needed and Squall does not model. The rest of the result is then not to be believed.
	Lack string
}

// Over reports whether nothing more will come of a task.
func (t *Task) Over() bool { return t.Ended > 0 || t.Unit.Finished() }

// Enqueue gives each unit a copy of a task, as one operation.
func (s *State) Enqueue(units []*Unit, task Task) {
	task.Enqueued = s.world.Now()
	if task.Visit == nil {
		task.Operation = s.NextOperation()
		s.taskCount++
	}
	for _, u := range units {
		own := task
		own.Unit = u
		if task.Visit == nil {
			s.taskCount++
			own.ID = s.taskCount
		}
		s.Tasks, u.Tasks = append(s.Tasks, &own), append(u.Tasks, &own)
		u.Changed.Fire()
	}
}

// NextOperation returns the id that the next one will have.
func (s *State) NextOperation() int { return s.taskCount + 1 }

// BeginTask takes a unit's next task from its queue.
func (s *State) BeginTask(u *Unit) {
	u.Running, u.Tasks = u.Tasks[0], u.Tasks[1:]
	u.Running.Started = s.world.Now()
}

// EndTask records the result of the task that a unit is running, if there is one.
func (s *State) EndTask(u *Unit, result TaskResult) {
	if u.Running != nil {
		u.Running.Ended, u.Running.Result = s.world.Now(), result
		u.Running = nil
	}
}

// Agent returns the status of the agent that runs the task.
func (t *Task) Agent() status.Info {
	name := t.Action
	if name == "" {
		name = "juju-exec"
	}
	return status.Info{Current: status.Executing, Message: "running action " + name}
}

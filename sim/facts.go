package sim

import "fmt"

// Level is the weight of a log line.
type Level string

// The levels.
const (
	Info    Level = "info"
	Warning Level = "warning"
	Error   Level = "error"
)

// Log is a line of the subject's log.
type Log struct {
	Level Level
	// Owner names the application that the line is about, if there is one.
	Owner   string
	Message string
	// Loose lines stay out of the digest: an outside program may log addresses and the like.
	Loose bool
}

// Type implements [Fact].
func (Log) Type() string { return "log" }

func (l Log) String() string { return string(l.Level) + ": " + l.Message }

// Worker says that one of the subject's workers started or ended.
type Worker struct {
	Name string
	// Owner names the application that the worker serves, if it serves one.
	Owner   string
	Running bool
	// Crash is the error that ended the worker. It is empty if the worker finished or was stopped.
	Crash string
}

// Type implements [Fact].
func (Worker) Type() string { return "worker" }

func (w Worker) String() string {
	switch {
	case w.Running:
		return w.Name + " started"
	case w.Crash != "":
		return w.Name + " crashed: " + w.Crash
	}
	return w.Name + " stopped"
}

// Job says that the subject queued work for later, or that the work has run or was cancelled.
type Job struct {
	// Name is unique within a run.
	Name   string
	Owner  string
	Queued bool
}

// Type implements [Fact].
func (Job) Type() string { return "job" }

// IsProgress implements [Progress].
func (Job) IsProgress() bool { return true }

func (j Job) String() string {
	if j.Queued {
		return j.Name + " queued"
	}
	return j.Name + " ended"
}

// Strike says that a fault did something.
type Strike struct {
	Fault string
	// Args tells apart the injections of one fault. It holds their arguments, with spaces between.
	Args   string
	Effect string
	// Again is false for the first effect of each injection.
	Again bool
	// Needs says what a real cluster must have for it to happen, such as "several API servers". It is mostly empty.
	Needs string
}

// Type implements [Fact].
func (Strike) Type() string { return "fault" }

// IsProgress implements [Progress].
func (Strike) IsProgress() bool { return true }

func (s Strike) String() string { return s.Fault + ": " + s.Effect }

// Mounts says that a container's start changed the size of its node's mount table.
type Mounts struct {
	Node           string
	Entries        int
	Pod, Container string
	// Restart says that the container has run on the node before, since the node last booted.
	Restart bool
}

// Type implements [Fact].
func (Mounts) Type() string { return "mounts" }

// IsProgress implements [Progress].
func (Mounts) IsProgress() bool { return true }

func (m Mounts) String() string {
	start := "start"
	if m.Restart {
		start = "restart"
	}
	return fmt.Sprintf("node %s has %d mounts after a %s of %s/%s", m.Node, m.Entries, start, m.Pod, m.Container)
}

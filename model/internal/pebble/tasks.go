package pebble

import (
	"fmt"
	"slices"
	"strings"
)

// serviceTasks returns a task for each service of some lanes. Each waits for the one before it in its lane, and for
// all of first.
func (s *Server) serviceTasks(kind string, lanes [][]string, first []*task) (tasks []*task) {
	for _, lane := range lanes {
		after := first
		for _, name := range lane {
			t := s.records.newTask(kind, fmt.Sprintf("%s service %q", title(kind), name))
			t.service, t.after = name, after
			after = []*task{t}
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func title(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// runTasks takes the changes to services as far as they can go now.
func (s *Server) runTasks() {
	for _, v := range s.services {
		if v.starting != nil && !v.due.After(s.now()) {
			s.finish(v.starting, "")
			v.starting = nil
		}
	}
	// A task can fail one of an earlier change, so this goes round until nothing moves.
	for moved := true; moved; {
		moved = false
		for _, c := range s.working {
			for _, t := range c.Tasks {
				if t.Status == todo && s.runTask(t) {
					moved = true
				}
			}
		}
	}
	s.working = slices.DeleteFunc(s.working, func(c *change) bool { return c.Ready })
}

// runTask begins or gives up a task, unless it must wait.
func (s *Server) runTask(t *task) (moved bool) {
	switch {
	case slices.ContainsFunc(t.after, func(before *task) bool { return !before.Status.ready() }):
		return false
	case slices.ContainsFunc(t.after, func(before *task) bool { return before.Status != done }):
		s.records.setStatus(t, hold)
		return true
	}
	s.records.setStatus(t, doing)
	if t.Kind == "start" {
		s.start(s.service(t.service), t)
	} else {
		s.stop(s.service(t.service), t)
	}
	return true
}

func (s *Server) abortTasks(c *change) {
	for _, t := range c.Tasks {
		switch t.Status {
		case todo:
			s.records.setStatus(t, hold)
		case doing:
			s.enter(s.service(t.service), inactive, "start aborted, sent SIGKILL to process")
		}
	}
}

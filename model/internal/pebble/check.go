package pebble

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/pebble/internal/plan"
)

// The kinds of change that run a check while it is up, and while it is down.
const (
	performCheck = "perform-check"
	recoverCheck = "recover-check"
)

// check is a health check. Its runs are counted after the fact, since their result changes only when the server acts.
type check struct {
	name   string
	config *plan.Check
	// text tells whether the definition has changed.
	text string
	// change is nil while the check is stopped.
	change              *change
	successes, failures int
	// next is when the first run that is not yet counted takes place.
	next time.Time
	// problem is why runs fail, or "".
	problem string
}

func (c *check) down() bool { return c.change != nil && c.change.Kind == recoverCheck }

// runsToTurn returns how many runs will take the check down or up, or 0 if it stays as it is.
func (c *check) runsToTurn() int {
	switch {
	case c.change == nil || c.change.Ready || c.down() == (c.problem != ""):
		return 0
	case c.down():
		return 1
	}
	return max(1, c.config.Threshold-c.failures)
}

// turnsAt returns when the check will go down or up, or zero.
func (c *check) turnsAt() time.Time {
	runs, period := time.Duration(c.runsToTurn()), c.config.Interval()
	if runs == 0 || runs > math.MaxInt64/period {
		return time.Time{}
	}
	return c.next.Add((runs - 1) * period)
}

// count takes in the runs up to now.
func (s *Server) count(c *check) {
	for c.change != nil && !c.change.Ready && !c.next.After(s.now()) {
		period, toTurn := c.config.Interval(), c.runsToTurn()
		runs := int(s.now().Sub(c.next)/period) + 1
		if toTurn > 0 {
			runs = min(runs, toTurn)
		}
		c.next = c.next.Add(time.Duration(runs) * period)
		s.tally(c, runs)
		if runs == toTurn {
			s.turn(c)
		}
	}
}

func (s *Server) tally(c *check, runs int) {
	t := c.change.Tasks[0]
	if c.problem != "" {
		c.failures += runs
		for range min(runs, maxLog) {
			s.records.log(t, "ERROR", c.problem)
		}
		return
	}
	switch {
	case c.down():
		c.successes = 0
	case c.failures == 1:
		s.records.log(t, "INFO", "succeeded after 1 failure")
	case c.failures > 1:
		s.records.log(t, "INFO", fmt.Sprintf("succeeded after %d failures", c.failures))
	}
	c.successes, c.failures = c.successes+runs, 0
}

// turn takes a check down or up. Services react only as it goes down, so a restart that does not help is not repeated.
func (s *Server) turn(c *check) {
	s.news = true
	if c.down() {
		s.records.setStatus(c.change.Tasks[0], done)
		s.openCheckChange(c, performCheck)
		return
	}
	s.records.setStatus(c.change.Tasks[0], failed)
	s.openCheckChange(c, recoverCheck)
	for _, v := range s.services {
		if v.state != inactive && v.starting == nil {
			s.react(v, v.used.OnCheckFailure[c.name])
		}
	}
}

func (s *Server) openCheckChange(c *check, kind string) {
	way := "exec"
	if c.config.HTTP != nil {
		way = "HTTP"
	} else if c.config.TCP != nil {
		way = "TCP"
	}
	summary := fmt.Sprintf("%s %s check %q", title(strings.TrimSuffix(kind, "-check")), way, c.name)
	t := s.records.newTask(kind, summary)
	c.change = s.records.open(kind, summary, &change{Tasks: []*task{t}, check: c.name})
	s.records.setStatus(t, doing)
}

func (s *Server) startCheck(c *check) {
	config := s.layers.Plan.Checks[c.name]
	*c = check{name: c.name, config: config, text: s.checkText(config), next: s.now().Add(config.Interval())}
	s.openCheckChange(c, performCheck)
}

// endChange ends a check's change early. It ends as done, so Juju takes a check that was down to have recovered.
func (s *Server) endChange(c *change) {
	if !c.Ready {
		s.records.setStatus(c.Tasks[0], done)
		s.news = s.news || c.Kind == recoverCheck
	}
}

func (s *Server) checkText(config *plan.Check) string {
	if config.Exec == nil || config.Exec.ServiceContext == "" {
		return plan.YAML(config)
	}
	whole, exec := *config, *config.Exec
	exec.Context = s.layers.Plan.Services[exec.ServiceContext].Context.With(exec.Context)
	whole.Exec = &exec
	return plan.YAML(&whole)
}

// updateChecks follows a change of the plan. It starts each enabled check that is new, changed or stopped.
func (s *Server) updateChecks() {
	var checks []*check
	for name, config := range plan.Sorted(s.layers.Plan.Checks) {
		c := cmp.Or(s.check(name), &check{name: name})
		checks = append(checks, c)
		running, disabled := c.change != nil && !c.change.Ready, config.Startup == "disabled"
		switch {
		case !running && disabled:
			*c = check{name: name, config: config}
		case !running:
			s.startCheck(c)
		case c.text == s.checkText(config):
		case disabled && c.config.Startup != "disabled":
			// Disabling a check does not stop it, and it keeps its old definition.
		default:
			s.endChange(c.change)
			s.startCheck(c)
		}
	}
	s.checks = checks
}

func (s *Server) startEnabledChecks() {
	for _, c := range s.checks {
		if c.change == nil && s.layers.Plan.Checks[c.name].Startup != "disabled" {
			s.startCheck(c)
		}
	}
}

func (s *Server) check(name string) *check {
	for _, c := range s.checks {
		if c.name == name {
			return c
		}
	}
	return nil
}

package pebble

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

func (s *Server) getServices(r request) reply {
	type info struct {
		Name    string    `json:"name"`
		Startup string    `json:"startup"`
		Current string    `json:"current"`
		Since   time.Time `json:"current-since,omitzero"`
	}
	names := r.list("names")
	if len(names) > 0 {
		s.noteUnplanned(names)
	}
	found := []info{}
	for _, v := range s.services {
		startup := "disabled"
		if v.planned.Startup == "enabled" {
			startup = "enabled"
		}
		if among(names, v.name) {
			found = append(found, info{v.name, startup, v.state, v.since})
		}
	}
	return success(found)
}

func (s *Server) postServices(r request) reply {
	var body struct {
		Action   string   `json:"action"`
		Services []string `json:"services"`
	}
	if err := decode(r.Body, &body); err != nil {
		return badData(err)
	}
	action, names := body.Action, body.Services
	chooses := action == "replan" || action == "autostart"
	if chooses && len(names) > 0 {
		return badRequest("%s accepts no service names", action)
	}
	if !chooses && len(names) == 0 {
		return badRequest("must specify services for %s action", action)
	}
	s.noteUnplanned(names)
	var toStop, toStart []string
	switch action {
	case "start":
		toStart = names
	case "stop":
		toStop = names
	case "restart":
		toStop, toStart = names, names
	case "autostart":
		toStart = s.enabled()
		if toStart == nil {
			return problem{"no default services", "no-default-services"}.reply(http.StatusBadRequest)
		}
	case "replan":
		toStop = s.adoptPlan()
		toStart = append(s.enabled(), toStop...)
		s.startEnabledChecks()
	default:
		return badAction(action)
	}
	stops, stopErr := s.layers.Plan.StopOrder(toStop)
	starts, startErr := s.layers.Plan.StartOrder(toStart)
	if err := cmp.Or(stopErr, startErr); err != nil {
		return badRequest("cannot %s services: %v", action, err)
	}
	return accepted(s.changeServices(action, names, stops, starts), struct{}{})
}

func (s *Server) changeServices(action string, names []string, stops, starts [][]string) *change {
	if action == "restart" {
		// What requires a restarted service runs on.
		for i, lane := range stops {
			stops[i] = slices.DeleteFunc(lane, func(name string) bool { return !slices.Contains(names, name) })
		}
	}
	touched := slices.Concat(slices.Concat(stops, starts)...)
	distinct := slices.Compact(slices.Sorted(slices.Values(touched)))
	switch action {
	case "autostart":
		names = touched
	case "replan":
		names = distinct
	}
	summary := title(action) + " - no services"
	if len(distinct) > 0 {
		summary = fmt.Sprintf("%s service %q", title(action), names[0])
	}
	if len(distinct) > 1 {
		summary += fmt.Sprintf(" and %d more", len(distinct)-1)
	}
	tasks := s.serviceTasks("stop", stops, nil)
	tasks = slices.Concat(tasks, s.serviceTasks("start", starts, tasks))
	c := s.records.open(action, summary, &change{Tasks: tasks, services: names})
	s.working = append(s.working, c)
	return c
}

func (s *Server) enabled() (names []string) {
	for _, v := range s.services {
		if v.planned.Startup == "enabled" {
			names = append(names, v.name)
		}
	}
	return names
}

// adoptPlan returns the services whose definition has changed since their last start, even if they were stopped since.
func (s *Server) adoptPlan() (changed []string) {
	for _, v := range s.services {
		if v.used.Service != nil && v.used.text != v.planned.text {
			v.used = v.planned
			changed = append(changed, v.name)
		}
	}
	return changed
}

func (s *Server) sendSignal(r request) reply {
	var body struct {
		Signal   string
		Services []string
	}
	if err := decode(r.Body, &body); err != nil {
		return badBody(err)
	}
	if len(body.Services) == 0 {
		return badRequest("must specify one or more services")
	}
	var errors []string
	for _, name := range body.Services {
		if err := s.signal(s.service(name), body.Signal); err != nil {
			errors = append(errors, fmt.Sprintf("cannot send signal to %q: %v", name, err))
		}
	}
	if errors != nil {
		return failure(http.StatusInternalServerError, "%s", strings.Join(errors, "; "))
	}
	return success(true)
}

package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// each returns the first error among a section's entries.
func each[T any](section map[string]T, check func(name string, entry T) error) error {
	for name, entry := range Sorted(section) {
		if err := check(name, entry); err != nil {
			return err
		}
	}
	return nil
}

func unsetOr(value string, allowed ...string) bool {
	return value == "" || slices.Contains(allowed, value)
}

func (l *Layer) checkEntries(account func(Context) error) error {
	if strings.HasPrefix(l.Label, "pebble-") {
		return errors.New(`cannot use reserved label prefix "pebble-"`)
	}
	return cmp.Or(
		each(l.Services, validService),
		each(l.Checks, func(name string, c *Check) error { return validCheck(name, c, account) }),
		each(l.LogTargets, validLogTarget),
	)
}

func validService(name string, s *Service) error {
	switch {
	case name == "":
		return errors.New("cannot use empty string as service name")
	case name == "pebble":
		return fmt.Errorf("cannot use reserved service name %q", name)
	case name[0] == '-':
		return fmt.Errorf(`cannot use service name %q: starting with "-" not allowed`, name)
	case s == nil:
		return fmt.Errorf("service object cannot be null for service %q", name)
	}
	if _, err := s.Arguments(); err != nil {
		return fmt.Errorf("plan service %q command invalid: cannot parse service %[1]q command: %w", name, err)
	}
	action := func(field, value, ownShutdown string) error {
		if unsetOr(value, "restart", "ignore", "shutdown", ownShutdown) {
			return nil
		}
		return fmt.Errorf("plan service %q %s action %q invalid", name, field, value)
	}
	err := cmp.Or(
		action("on-success", s.OnSuccess, "failure-shutdown"),
		action("on-failure", s.OnFailure, "success-shutdown"),
		each(s.OnCheckFailure, func(_, value string) error {
			return action("on-check-failure", value, "success-shutdown")
		}),
	)
	if err == nil && s.BackoffFactor != nil && *s.BackoffFactor < 1 {
		return fmt.Errorf("plan service %q backoff-factor must be 1.0 or greater, not %g", name, *s.BackoffFactor)
	}
	return err
}

func validCheck(name string, c *Check, account func(Context) error) error {
	switch {
	case name == "":
		return errors.New("cannot use empty string as check name")
	case c == nil:
		return fmt.Errorf("check object cannot be null for check %q", name)
	case !unsetOr(c.Level, "alive", "ready"):
		return fmt.Errorf(`plan check %q level must be "alive" or "ready"`, name)
	case !unsetOr(c.Startup, "enabled", "disabled"):
		return fmt.Errorf(`plan check %q startup must be "enabled" or "disabled"`, name)
	case c.Interval() == 0:
		return fmt.Errorf("plan check %q period must not be zero", name)
	case c.Interval() < 0:
		// Real Pebble takes the layer, and then crashes.
		return fmt.Errorf("plan check %q period must not be negative", name)
	case c.Timeout != nil && *c.Timeout == 0:
		return fmt.Errorf("plan check %q timeout must not be zero", name)
	case c.Exec == nil:
		return nil
	}
	if _, err := Words(c.Exec.Command); err != nil {
		return fmt.Errorf("plan check %q command invalid: %w", name, err)
	}
	if err := account(c.Exec.Context); err != nil {
		return fmt.Errorf("plan check %q has invalid user/group: %w", name, err)
	}
	return nil
}

const logTypes = `"loki", "opentelemetry" or "syslog"`

func validLogTarget(name string, t *LogTarget) error {
	if t == nil {
		return fmt.Errorf("log target object cannot be null for log target %q", name)
	}
	for label := range Sorted(t.Labels) {
		if strings.HasPrefix(label, "pebble_") {
			return fmt.Errorf(`log target %q: label %q uses reserved prefix "pebble_"`, name, label)
		}
	}
	if !unsetOr(t.Type, "loki", "opentelemetry", "syslog") {
		return fmt.Errorf("log target %q has unsupported type %q, must be %s", name, t.Type, logTypes)
	}
	return nil
}

// checkWhole refuses a combined plan that lacks something.
func (l *Layer) checkWhole() error {
	_, unordered := l.StartOrder(slices.Sorted(maps.Keys(l.Services)))
	return cmp.Or(
		each(l.Services, func(name string, s *Service) error {
			if s.Command == "" {
				return fmt.Errorf(`plan must define "command" for service %q`, name)
			}
			return nil
		}),
		each(l.Checks, l.wholeCheck),
		each(l.LogTargets, l.wholeLogTarget),
		unordered,
	)
}

func (l *Layer) wholeCheck(name string, c *Check) error {
	kinds := slices.DeleteFunc([]bool{c.HTTP != nil, c.TCP != nil, c.Exec != nil}, func(set bool) bool { return !set })
	switch {
	case c.HTTP != nil && c.HTTP.URL == "":
		return fmt.Errorf(`plan must set "url" for http check %q`, name)
	case c.TCP != nil && c.TCP.Port == 0:
		return fmt.Errorf(`plan must set "port" for tcp check %q`, name)
	case c.Exec != nil && c.Exec.Command == "":
		return fmt.Errorf(`plan must set "command" for exec check %q`, name)
	case c.Exec != nil && c.Exec.ServiceContext != "" && l.Services[c.Exec.ServiceContext] == nil:
		return fmt.Errorf("plan check %q service context specifies non-existent service %q",
			name, c.Exec.ServiceContext)
	case len(kinds) != 1:
		return fmt.Errorf(`plan must specify one of "http", "tcp", or "exec" for check %q`, name)
	}
	return nil
}

func (l *Layer) wholeLogTarget(name string, t *LogTarget) error {
	if t.Type == "" {
		return fmt.Errorf(`plan must define "type" (%s) for log target %q`, logTypes, name)
	}
	for _, service := range t.Services {
		service = strings.TrimPrefix(service, "-")
		if service != "all" && l.Services[service] == nil {
			return fmt.Errorf("log target %q specifies unknown service %q", name, service)
		}
	}
	if t.Location == "" {
		return fmt.Errorf(`plan must define "location" for log target %q`, name)
	}
	return nil
}

package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// combine lays each layer over those before it, and fills in the defaults that show in a plan.
func combine(layers ...*Layer) (*Layer, error) {
	all := &Layer{Services: map[string]*Service{}, Checks: map[string]*Check{}, LogTargets: map[string]*LogTarget{}}
	for _, layer := range layers {
		err := cmp.Or(
			overlay(all.Services, layer.Services, layer.Label, "service"),
			overlay(all.Checks, layer.Checks, layer.Label, "check"),
			overlay(all.LogTargets, layer.LogTargets, layer.Label, "log target"),
		)
		if err != nil {
			return nil, err
		}
	}
	for name, shared := range all.Checks {
		check := *shared
		check.Threshold = cmp.Or(check.Threshold, 3)
		if check.Timeout != nil {
			check.Timeout = new(min(*check.Timeout, Duration(check.Interval())))
		}
		all.Checks[name] = &check
	}
	return all, nil
}

type entry[T any] interface {
	override() string
	merged(T) T
}

func overlay[T entry[T]](below, above map[string]T, label, noun string) error {
	for name, upper := range Sorted(above) {
		switch upper.override() {
		case "merge":
			if lower, ok := below[name]; ok {
				upper = lower.merged(upper)
			}
		case "replace":
		case "":
			return fmt.Errorf(`layer %q must define "override" for %s %q`, label, noun, name)
		default:
			return fmt.Errorf(`layer %q has invalid "override" value for %s %q`, label, noun, name)
		}
		below[name] = upper
	}
	return nil
}

func (s *Service) override() string   { return s.Override }
func (c *Check) override() string     { return c.Override }
func (t *LogTarget) override() string { return t.Override }

func (s *Service) merged(upper *Service) *Service {
	return &Service{
		Summary:        cmp.Or(upper.Summary, s.Summary),
		Description:    cmp.Or(upper.Description, s.Description),
		Startup:        cmp.Or(upper.Startup, s.Startup),
		Override:       s.Override,
		Command:        cmp.Or(upper.Command, s.Command),
		After:          slices.Concat(s.After, upper.After),
		Before:         slices.Concat(s.Before, upper.Before),
		Requires:       slices.Concat(s.Requires, upper.Requires),
		Context:        s.Context.With(upper.Context),
		OnSuccess:      cmp.Or(upper.OnSuccess, s.OnSuccess),
		OnFailure:      cmp.Or(upper.OnFailure, s.OnFailure),
		OnCheckFailure: union(s.OnCheckFailure, upper.OnCheckFailure),
		BackoffDelay:   cmp.Or(upper.BackoffDelay, s.BackoffDelay),
		BackoffFactor:  cmp.Or(upper.BackoffFactor, s.BackoffFactor),
		BackoffLimit:   cmp.Or(upper.BackoffLimit, s.BackoffLimit),
		KillDelay:      cmp.Or(upper.KillDelay, s.KillDelay),
	}
}

// With returns the context with what upper sets in place of its own.
func (c Context) With(upper Context) Context {
	return Context{
		Environment: union(c.Environment, upper.Environment),
		UserID:      cmp.Or(upper.UserID, c.UserID),
		User:        cmp.Or(upper.User, c.User),
		GroupID:     cmp.Or(upper.GroupID, c.GroupID),
		Group:       cmp.Or(upper.Group, c.Group),
		WorkingDir:  cmp.Or(upper.WorkingDir, c.WorkingDir),
	}
}

func (c *Check) merged(upper *Check) *Check {
	return &Check{
		Override:  c.Override,
		Level:     cmp.Or(upper.Level, c.Level),
		Startup:   cmp.Or(upper.Startup, c.Startup),
		Period:    cmp.Or(upper.Period, c.Period),
		Timeout:   cmp.Or(upper.Timeout, c.Timeout),
		Threshold: cmp.Or(upper.Threshold, c.Threshold),
		HTTP: either(c.HTTP, upper.HTTP, func(lower, upper HTTPCheck) HTTPCheck {
			return HTTPCheck{URL: cmp.Or(upper.URL, lower.URL), Headers: union(lower.Headers, upper.Headers)}
		}),
		TCP: either(c.TCP, upper.TCP, func(lower, upper TCPCheck) TCPCheck {
			return TCPCheck{Port: cmp.Or(upper.Port, lower.Port), Host: cmp.Or(upper.Host, lower.Host)}
		}),
		Exec: either(c.Exec, upper.Exec, func(lower, upper ExecCheck) ExecCheck {
			return ExecCheck{
				Command:        cmp.Or(upper.Command, lower.Command),
				ServiceContext: cmp.Or(upper.ServiceContext, lower.ServiceContext),
				Context:        lower.Context.With(upper.Context),
			}
		}),
	}
}

func (t *LogTarget) merged(upper *LogTarget) *LogTarget {
	return &LogTarget{
		Type:     cmp.Or(upper.Type, t.Type),
		Location: cmp.Or(upper.Location, t.Location),
		Services: slices.Concat(t.Services, upper.Services),
		Override: t.Override,
		Labels:   union(t.Labels, upper.Labels),
	}
}

// either returns the one that is set, or the two merged.
func either[T any](lower, upper *T, merge func(lower, upper T) T) *T {
	if lower == nil || upper == nil {
		return cmp.Or(lower, upper)
	}
	return new(merge(*lower, *upper))
}

func union(lower, upper map[string]string) map[string]string {
	all := make(map[string]string, len(lower)+len(upper))
	maps.Copy(all, lower)
	maps.Copy(all, upper)
	return all
}

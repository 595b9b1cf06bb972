package hosted

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/manifest"
)

const foreground = "--cascade=foreground"

func clusterOf(r *play.Run) *Cluster { return r.Instance.(*instance).Cluster }

func (o sample) step(do func(c *Cluster) error, verb string, rest ...string) play.Step {
	return play.Step{
		Words: slices.Concat([]string{verb, o.key.String()}, rest), About: []string{o.key.String()},
		Do: func(r *play.Run) error { return do(clusterOf(r)) },
	}
}

func (o sample) creation() play.Step {
	return o.step(func(c *Cluster) error { return c.Create(context.Background(), o.created()) }, "create")
}

func (o sample) deletion(inForeground bool) play.Step {
	with := func(policy metav1.DeletionPropagation) func(*Cluster) error {
		return func(c *Cluster) error {
			return c.Delete(context.Background(), o.fresh(), client.PropagationPolicy(policy))
		}
	}
	if !inForeground {
		return o.step(with(metav1.DeletePropagationBackground), "delete")
	}
	step := o.step(with(metav1.DeletePropagationForeground), "delete", foreground)
	step.Simpler = func() []play.Step { return []play.Step{o.deletion(false)} }
	return step
}

// waitGone ends in any case: that an object will not go is for units-converge to say.
func (o sample) waitGone() play.Step {
	return play.Step{
		Words: []string{"wait", "gone", o.key.String()}, Passive: true, About: []string{o.key.String()},
		Simpler: func() []play.Step { return []play.Step{play.Settle()} },
		Do: func(r *play.Run) error {
			gone := r.WaitFor(func() bool {
				found := r.World.Objects().Get(o.key)
				return found == nil || found.GetDeletionTimestamp() == nil
			})
			if !gone {
				r.Settle()
			}
			return nil
		},
	}
}

// with returns the user's step with a value, and with its object if it is a change.
func (s Step) with(o sample, value string) (play.Step, error) {
	do, err := s.parse(value)
	var rest []string
	if value != "" {
		rest = []string{value}
	}
	step := play.Step{Words: append([]string{s.name}, rest...), Do: func(r *play.Run) error { return do(clusterOf(r), nil) }}
	switch {
	case s.changes != nil:
		step = o.step(func(c *Cluster) error { return do(c, o.fresh()) }, s.name, rest...)
	case s.isFault:
		step.Words = slices.Insert(step.Words, 0, "fault")
		step.Do = func(r *play.Run) error {
			who, c := sim.Identity{Name: s.name, Role: sim.Fault}, clusterOf(r)
			r.World.ExtendFaults(0)
			r.World.Publish(who, sim.Strike{Fault: s.name, Args: value, Effect: strings.TrimSpace("strikes " + value)})
			return c.actingAs(who, func() error { return do(c, nil) })
		}
	}
	step.Simpler = func() (simpler []play.Step) {
		for _, earlier := range s.values[:max(0, slices.Index(s.values, value))] {
			other, _ := s.with(o, earlier) // The subject's own values have been checked.
			simpler = append(simpler, other)
		}
		return simpler
	}
	return step, err
}

// Dialect implements subject.Subject.
func (s *Subject) Dialect() play.Dialect {
	d := play.Dialect{
		Namespace: s.Namespace,
		Manifests: &play.Manifests{
			Custom: s.installed.Custom, Warn: s.remarks.warn, Ignored: &s.remarks.ignored, ForController: true,
			// A controller may read any field, so it gets the real secrets.
			Masker: manifest.Masker{OnlySaved: true},
		},
		Commands: map[string]func(scenario.Step) ([]play.Step, error){}, Faults: map[string]parser{},
	}
	command := func(name string, parse parser) {
		d.Commands[name] = func(written scenario.Step) ([]play.Step, error) {
			step, err := parse(written.Words[1:])
			if err != nil {
				return nil, err
			}
			return []play.Step{step}, nil
		}
	}
	command("create", s.aboutObject(0, func(o sample, _ string) (play.Step, error) { return o.creation(), nil }))
	command("delete", s.aboutObject(1, func(o sample, flag string) (play.Step, error) {
		if flag != "" && flag != foreground {
			return play.Step{}, fmt.Errorf("delete takes only %s, not %q", foreground, flag)
		}
		return o.deletion(flag != ""), nil
	}))
	if s.hasEdits {
		d.Commands[setVerb], d.Commands[unsetVerb] = s.parseEdit, s.parseEdit
	}
	d.Waits = map[string]parser{
		"gone": s.aboutObject(0, func(o sample, _ string) (play.Step, error) { return o.waitGone(), nil }),
	}
	for _, step := range s.Steps {
		parse := func(args []string) (play.Step, error) {
			if len(args) > 1 {
				return play.Step{}, fmt.Errorf("unexpected argument %q", args[1])
			}
			return step.with(sample{}, strings.Join(args, ""))
		}
		switch {
		case step.isFault:
			d.Faults[step.name] = parse
		case step.changes == nil:
			command(step.name, parse)
		default:
			command(step.name, s.aboutObject(1, func(o sample, value string) (play.Step, error) {
				if !step.changes(o.object) {
					return play.Step{}, fmt.Errorf("%s does not apply to %s", step.name, o.key)
				}
				return step.with(o, value)
			}))
		}
	}
	d.Commands[upgradeName] = s.upgradeParser(d.Commands[upgradeName])
	return d
}

// parser reads the arguments of a step.
type parser = func(args []string) (play.Step, error)

// aboutObject reads the arguments of a step that names one of the subject's objects, and then at most one word.
func (s *Subject) aboutObject(more int, build func(o sample, word string) (play.Step, error)) parser {
	return func(args []string) (play.Step, error) {
		var names []string
		for _, o := range s.objects {
			names = append(names, o.key.String())
		}
		switch {
		case len(args) == 0:
			return play.Step{}, errors.New("the step needs one of the Subject's Objects, as KIND/NAME")
		case len(args) > 1+more:
			return play.Step{}, fmt.Errorf("unexpected argument %q", args[1+more])
		case !slices.Contains(names, args[0]):
			return play.Step{}, errors.New(document.Unknown("object", args[0], names))
		}
		return build(s.objects[slices.Index(names, args[0])], strings.Join(args[1:], ""))
	}
}

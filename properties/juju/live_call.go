package juju

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/juju/internal/query"
	"github.com/squall/squall/sim/kind"
)

const (
	// pollEvery is how often a command that waits looks whether it is done.
	pollEvery   = 500 * time.Millisecond
	deleteLimit = time.Hour
)

// Failure is an error of Squall itself, or of the machine, and not of the command.
//
// Deprecated: it is exported only for Squall's own use.
type Failure struct{ Err error }

func (f Failure) Error() string { return f.Err.Error() }

func (f Failure) Unwrap() error { return f.Err }

// Juju answers the words that follow "juju". While the command waits, it calls pass, which must call [Live.Wait].
// An error is a [Failure], a model.Lack, or else the command's own.
func (m *Live) Juju(ctx context.Context, client model.Client, words []string, pass func(time.Duration)) (model.Reply, error) {
	if words[0] == "wait-for" {
		return model.Reply{}, m.waitFor(words[1:], pass)
	}
	client.Version = m.Version()
	call, err := instanceOf(m.run.Run).Call(client, words)
	// Whatever looks or waits must find the faults over. What it has read of the model by then is out of date.
	if err == nil && (len(call.Steps) == 0 || call.Done != nil) {
		moved := m.run.World.Now()
		m.outlastFaults()
		if call.Done != nil {
			err = m.compareBefore(ctx)
		}
		if err == nil && m.run.World.Now() != moved {
			call, err = instanceOf(m.run.Run).Call(client, words)
		}
	}
	if err != nil {
		return model.Reply{}, err
	}
	var commands []liveCommand
	for _, step := range call.Steps {
		read, err := m.read(ctx, written(client.Dir, "juju", step))
		if errors.Is(err, errUpToDate) {
			return model.Reply{Stderr: err.Error() + "\n"}, nil
		}
		if err != nil {
			return model.Reply{}, err
		}
		commands = append(commands, read...)
	}
	if len(commands) == 0 {
		m.seen = true
	}
	refusal, err := m.give(ctx, commands, call.Done == nil)
	if err != nil {
		return model.Reply{}, err
	}
	if refusal == nil && call.Done != nil {
		m.await(call.Limit, call.Done, pass)
	}
	reply := call.Reply(refusal)
	if reply.Lack != "" {
		return model.Reply{}, reply.Lack
	}
	return reply, nil
}

// written puts a step in the caller's folder, where its paths start.
func written(dir, program string, words []string) scenario.Step {
	return scenario.Step{Words: append([]string{program}, words...), Place: scenario.Place{File: filepath.Join(dir, program)}}
}

// compareBefore is for a step after which less can be compared: a task may change anything, and a removal leaves nothing.
func (m *Live) compareBefore(ctx context.Context) error {
	// A caller that has not looked means its steps to overlap.
	if !m.seen {
		return nil
	}
	if err := m.compare(ctx); err != nil {
		return Failure{err}
	}
	return nil
}

// liveCommand is one command as it is saved, and as it is given.
type liveCommand struct{ masked, given model.Command }

func (m *Live) read(ctx context.Context, step scenario.Step) ([]liveCommand, error) {
	l := m.loader
	commands, err := model.ParseCommand(step.Words[1:])
	if err == nil && len(commands) == 1 {
		commands, err = m.withCharms(commands[0], step)
	}
	if err != nil {
		return nil, err
	}
	for _, why := range model.NotModelled(step.Words[1:]) {
		l.ignore(why)
	}
	var read []liveCommand
	for _, given := range commands {
		if given.Charm != nil {
			given.Charm = m.known(given.Charm)
		}
		if err := m.prepare(ctx, given.Charm); err != nil {
			return nil, err
		}
		config := maps.Clone(given.Config)
		c := liveCommand{masked: l.adopt(l.learn(given))}
		c.given = c.masked
		c.given.Config = config
		if given.Verb == model.Exec {
			c.given.Other = given.Other
		}
		if err := l.count(c.masked); err != nil {
			return nil, err
		}
		read = append(read, c)
	}
	return read, nil
}

// give stops at the first command that is refused.
func (m *Live) give(ctx context.Context, commands []liveCommand, amidFaults bool) (refusal, err error) {
	if len(commands) == 0 {
		return nil, nil
	}
	if slices.ContainsFunc(commands, func(c liveCommand) bool { return c.given.Verb == model.RemoveApplication }) {
		err = m.compareBefore(ctx)
	}
	if err != nil {
		return nil, err
	}
	var before, after []play.Step
	if amidFaults {
		before, after = m.faults.around()
	}
	m.inject(before)
	for _, c := range commands {
		saved := commandStep(c.masked)
		taken := saved
		taken.Do = commandStep(c.given).Do
		refusal = m.run.Take(taken)
		m.keep(saved)
		if refusal != nil {
			return refusal, nil
		}
	}
	m.seen = !amidFaults
	m.inject(after)
	return nil, nil
}

func (m *Live) waitFor(words []string, pass func(time.Duration)) error {
	g, err := parseGoal(words)
	if errors.Is(err, query.ErrNotModelled) {
		return model.Lack("this juju wait-for: " + err.Error())
	}
	if err != nil {
		return err
	}
	m.outlastFaults()
	m.seen = true
	return g.awaitBy(instanceOf(m.run.Run).ledger.status, func(limit time.Duration, done func() bool) bool {
		m.await(limit, done, pass)
		return done()
	})
}

// await lets time pass until done holds, the limit is reached, or the world stops.
func (m *Live) await(limit time.Duration, done func() bool, pass func(time.Duration)) {
	for ; limit > 0 && !done() && m.Err() == nil; limit -= pollEvery {
		pass(min(limit, pollEvery))
	}
}

// Kubectl takes a command that changes something, or waits. Its namespace must be the model's own, status.ModelName.
func (m *Live) Kubectl(dir string, words []string, pass func(time.Duration)) error {
	m.outlastFaults()
	step := written(dir, "kubectl", words)
	steps, err := m.loader.dialect().Compile([]scenario.Step{step})
	notes := m.loader.ignored.Lines()
	m.loader.ignored = ignored.Notes{}
	switch {
	case err != nil:
		return errors.New(strings.TrimPrefix(err.Error(), step.File+": "))
	case len(steps) == 0:
		return model.Lack("this call of kubectl: it can only get objects, change them, and wait for them")
	}
	for _, note := range notes {
		m.loader.ignore(note)
	}
	ending := m.endingPods()
	for _, step := range steps {
		if err := m.take(step); err != nil {
			return err
		}
	}
	m.seen = false
	if !slices.Contains(words, "delete") || slices.Contains(words, "--wait=false") {
		return nil
	}
	// kubectl delete returns when the pods have gone.
	own := m.endingPods().Difference(ending)
	m.await(deleteLimit, func() bool { return m.endingPods().Intersection(own).Len() == 0 }, pass)
	return nil
}

func (m *Live) endingPods() sets.Set[types.UID] {
	ending := sets.New[types.UID]()
	for _, pod := range m.run.World.Objects().List(kind.Pod) {
		if pod.GetDeletionTimestamp() != nil {
			ending.Insert(pod.GetUID())
		}
	}
	return ending
}

// Warnings returns those that it has not returned before.
func (m *Live) Warnings() []string {
	news := m.loader.warnings[m.told:]
	m.told = len(m.loader.warnings)
	return news
}

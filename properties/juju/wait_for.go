package juju

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/spf13/pflag"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/juju/internal/query"
	"github.com/squall/squall/sim/argument"
)

// These are Juju's defaults.
const waitForTimeout = 10 * time.Minute

var waitForQueries = map[query.Kind]string{
	query.Application: `life=="alive" && status=="active"`,
	query.Unit:        `life=="alive" && workload-status=="active"`,
	query.Model:       `life=="alive" && status=="available"`,
}

var unitName = regexp.MustCompile(`^[a-z][a-z0-9-]*/\d+$`)

// goal is what a juju wait-for waits for.
type goal struct {
	kind       query.Kind
	name, text string
	query      query.Query
	timeout    time.Duration
}

func (l *loader) compileWaitFor(written scenario.Step) ([]play.Step, error) {
	g, err := parseGoal(written.Words[2:])
	switch {
	case errors.Is(err, query.ErrNotModelled):
		l.ignored.AddEach(written.String(), "juju wait-for is played as settle: "+err.Error())
		return []play.Step{play.Settle()}, nil
	case err != nil:
		return nil, fmt.Errorf("juju wait-for: %w", err)
	}
	return []play.Step{g.step()}, nil
}

func parseGoal(words []string) (g goal, err error) {
	flags := pflag.NewFlagSet("wait-for", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&g.text, "query", "", "")
	timeout := flags.String("timeout", waitForTimeout.String(), "")
	flags.Bool("summary", true, "")
	if err := flags.Parse(words); err != nil {
		return g, argument.FlagError(flags, err)
	}
	g.kind, g.name = query.Kind(flags.Arg(0)), flags.Arg(1)
	switch {
	case g.kind == "machine":
		return g, fmt.Errorf("a machine %w", query.ErrNotModelled)
	case flags.NArg() != 2 || waitForQueries[g.kind] == "":
		return g, errors.New("expected application, unit or model, and then one name")
	case g.kind == query.Application && !charm.ValidName(g.name):
		return g, fmt.Errorf("%q is not the name of an application", g.name)
	case g.kind == query.Unit && !unitName.MatchString(g.name):
		return g, fmt.Errorf("%q is not a unit, such as web/0", g.name)
	case !flags.Changed("query"):
		g.text = waitForQueries[g.kind]
	}
	g.timeout, err = argument.ParseDuration(*timeout)
	if err != nil {
		return g, err
	}
	g.query, err = query.Parse(g.text, g.kind)
	if err != nil && !errors.Is(err, query.ErrNotModelled) {
		err = fmt.Errorf("cannot read the query: %w", err)
	}
	return g, err
}

func (g goal) step() play.Step {
	step := play.Step{Words: []string{"juju", "wait-for", string(g.kind), g.name}, Passive: true, Do: g.await}
	if g.text != waitForQueries[g.kind] {
		step.Words = append(step.Words, "--query", g.text)
	}
	if g.timeout != waitForTimeout {
		step.Words = append(step.Words, "--timeout", argument.FormatDuration(g.timeout))
	}
	if g.kind != query.Model {
		step.About = []string{applicationIn(g.name)}
	}
	return step
}

func (g goal) await(r *play.Run) error { return g.awaitBy(instanceOf(r).ledger.status, r.Await) }

// awaitBy ends as Juju's command does: well once the query holds or the entity is dead, and badly if that is removed.
func (g goal) awaitBy(now *status.Model, await func(limit time.Duration, done func() bool) bool) error {
	var last query.Entity
	var outcome error
	done := func() bool {
		found, exists := query.Find(now, g.kind, g.name)
		if exists {
			last = found
			return found.Life == status.Dead || g.query.Holds(now, found)
		}
		if last.Life == "" {
			return false
		}
		// It was dead before it was removed, if only within one transaction.
		dead := last
		dead.Life = status.Dead
		if !g.query.Holds(now, dead) {
			outcome = fmt.Errorf("%s %s removed", g.kind, g.name)
		}
		return true
	}
	if await(g.timeout, done) {
		return outcome
	}
	state := "there is no such " + string(g.kind)
	if info, exists := now.Of(g.name); exists && g.kind != query.Model {
		state = "it is " + info.String()
	} else if last.Life != "" {
		state = "the query does not hold"
	}
	return fmt.Errorf("timed out waiting for %q to reach goal state: %s", g.name, state)
}

package faults

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
)

// What becomes of a write whose caller is told that it timed out.
const (
	lost    = "lost"
	applied = "applied"
	late    = "late"
)

const (
	// etcdPatience is how long etcd waits before it gives a request up.
	etcdPatience = 7 * time.Second
	latest       = 30 * time.Second
)

const olderServer = "an older API server, such as 1.21, for the wording of the read's error"

var outcomes = []string{lost, applied, late}

var etcdTimeout = Fault{
	Name:    "etcd-timeout",
	Usage:   "[DURATION] [--on VERB/RESOURCE] [--outcome lost|applied|late] [--percent N] [--nth N]",
	Summary: "Requests time out in etcd; a failed write was lost, was applied, or lands late if its object is unchanged",
	Weight:  3,
	Aimable: true,
	parse: func(args []string) (plan, error) {
		var p etcdTimeoutPlan
		args, err := parseFlags(args, 1, func(f *pflag.FlagSet) {
			f.Var(&p.on, "on", "")
			f.StringVar(&p.outcome, "outcome", "", "")
			f.IntVar(&p.percent, "percent", 100, "")
			f.IntVar(&p.nth, "nth", 0, "")
		})
		switch {
		case err != nil:
			return nil, err
		case p.outcome != "" && !slices.Contains(outcomes, p.outcome):
			return nil, errors.New(document.Unknown("outcome", p.outcome, outcomes))
		case p.percent < 1 || p.percent > 100:
			return nil, errors.New("--percent must be from 1 to 100")
		case p.nth < 0 || (p.nth > 0 && (len(args) > 0 || p.percent < 100 || (p.on.verb != "" && !p.on.verb.Writes()))):
			return nil, errors.New("--nth must be positive, and names one write: it takes no duration, --percent or aim at a read")
		}
		p.length, err = parseLength(args)
		return p, err
	},
}

// etcdTimeoutPlan fails requests for a while or, if it is aimed and has no length, the next one that it is aimed at.
type etcdTimeoutPlan struct {
	length  time.Duration
	on      aim
	outcome string
	percent int
	// nth, if set, counts the subject's writes, and only that one fails.
	nth int
}

func (p etcdTimeoutPlan) resolve(t Target, pick *sim.Rand) plan {
	switch open := (etcdTimeoutPlan{percent: 100}); {
	case p == open && pick.Percent(55):
		p.on, p.outcome = pickWrite(t, pick), oneOf(pick, lost, lost, applied, late, late)
		// Failing all writes of a sort also fails the last of some work, which no later event makes up for.
		if p.on.resource == "" || pick.Percent(30) {
			p.length = pickLength(pick)
		}
	case p == open:
		// When only some requests fail, workers get further into their work before one does.
		p.length, p.percent = pickLength(pick), oneOf(pick, 5, 15, 40, 100)
	case p.length == 0 && p.on.verb == "" && p.nth == 0:
		p.length = pickLength(pick)
	}
	return p
}

func (p etcdTimeoutPlan) args() []string {
	args := slices.Concat(lengthArgs(p.length), p.on.args("--on"))
	if p.nth > 0 {
		args = append(args, "--nth", strconv.Itoa(p.nth))
	}
	if p.outcome != "" {
		args = append(args, "--outcome", p.outcome)
	}
	if p.percent < 100 {
		args = append(args, "--percent", strconv.Itoa(p.percent))
	}
	return args
}

func (p etcdTimeoutPlan) inject(s *striker) error {
	if err := p.on.check(s.world); err != nil {
		return err
	}
	var stop func()
	writes := 0
	stop = s.intercept(p.length, func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
		if (p.length == 0 && s.struck) || s.spares(call.By) || !p.on.selects(call.Request) || !s.rand.Percent(p.percent) {
			return next(call)
		}
		if p.nth > 0 && s.isWork(call) {
			writes++
		}
		if writes < p.nth {
			return next(call)
		}
		if p.length == 0 {
			stop()
		}
		hangs := s.rand.Between(100*time.Millisecond, etcdPatience)
		s.world.ExtendFaults(hangs)
		switch {
		case call.Verb.Writes():
			p.failWrite(s, call, hangs)
		case p.asOnOlderServers(call.Request):
			s.publish(olderServer, fmt.Sprintf("%s by %s times out", call.Request, call.By.Name))
		default:
			s.strike("%s by %s times out", call.Request, call.By.Name)
		}
		call.Actor.Sleep(hangs)
		return sim.Response{}, p.failure(call.Request)
	})
	return nil
}

// failure returns what the caller is told.
func (p etcdTimeoutPlan) failure(r sim.Request) error {
	switch {
	case r.Verb == sim.VerbWatch || r.Streamed:
		return apierrors.NewInternalError(errors.New("etcdserver: no leader"))
	case r.Verb.Writes() || p.asOnOlderServers(r):
		return storageError("etcdserver: request timed out")
	}
	// The server tries a read again and again, until the request's own time is up.
	return bareError(http.StatusGatewayTimeout, r, 0)
}

// asOnOlderServers reports whether a read gets etcd's own error, as in the reports that such an aim reproduces.
func (p etcdTimeoutPlan) asOnOlderServers(r sim.Request) bool {
	return p.on.verb == sim.VerbGet || (p.on.verb == sim.VerbList && !r.Streamed)
}

// failWrite decides a write's fate. Its caller never learns the result.
func (p etcdTimeoutPlan) failWrite(s *striker, call sim.Call, hangs time.Duration) {
	outcome := cmp.Or(p.outcome, oneOf(s.rand, outcomes...))
	s.strike("%s by %s times out (%s)", call.Request, call.By.Name, outcome)
	switch outcome {
	case applied:
		_, _ = s.world.Execute(call)
	case late:
		delay := s.rand.Between(hangs, latest)
		land, err := s.world.Hold(call)
		if err != nil {
			return // It was refused, so etcd has nothing to commit.
		}
		s.world.ExtendFaults(delay)
		s.world.After(delay, func() {
			if !land() {
				s.strike("the late %s by %s is dropped", call.Request, call.By.Name)
			}
		})
	}
}

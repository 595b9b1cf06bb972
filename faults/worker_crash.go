package faults

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var workerCrash = Fault{
	Name:    "worker-crash",
	Usage:   "[--after VERB/RESOURCE] [--nth N]",
	Summary: "One worker dies between two of its writes",
	Aimable: true,
	needs:   needsProcess,
	parse: func(args []string) (plan, error) {
		var p workerCrashPlan
		_, err := parseFlags(args, 0, func(f *pflag.FlagSet) {
			f.Var(&p.after, "after", "")
			f.IntVar(&p.nth, "nth", 0, "")
		})
		if err == nil && (p.nth < 0 || (p.after.verb != "" && !p.after.verb.Writes())) {
			err = errors.New("--nth must be positive, and --after must name a write")
		}
		return p, err
	},
}

// workerCrashPlan kills whichever of the subject's workers makes the nth write that it is aimed at.
type workerCrashPlan struct {
	after aim
	nth   int
}

func (p workerCrashPlan) resolve(t Target, pick *sim.Rand) plan {
	switch {
	case p != workerCrashPlan{}:
	case pick.Percent(30):
		p.after = pickWrite(t, pick)
	default:
		p.nth = oneOf(pick, 1, 1, 1, 2, 2, 3, 4, 6, 9, 14)
	}
	return p
}

func (p workerCrashPlan) args() []string {
	if p.nth == 0 {
		return p.after.args("--after")
	}
	return append(p.after.args("--after"), "--nth", strconv.Itoa(p.nth))
}

func (p workerCrashPlan) inject(s *striker) error {
	if err := p.after.check(s.world); err != nil {
		return err
	}
	var stop func()
	writes := 0
	stop = s.intercept(0, func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
		response, err := next(call)
		if s.struck || !s.hitsSubject(call.By) || !call.Verb.Writes() || !p.after.selects(call.Request) ||
			(p.after.resource == "" && isBookkeeping(call.Kind)) {
			return response, err
		}
		writes++
		if writes >= p.nth {
			stop()
			s.strike("%s dies after %s", call.By.Name, call.Request)
			call.Actor.Kill(errors.New("killed"))
		}
		return response, err
	})
	return nil
}

// isBookkeeping is true of the kinds that a subject writes on the side, and also when it has no work.
func isBookkeeping(k *kind.Kind) bool { return k == kind.Lease || k == kind.Event }

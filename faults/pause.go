package faults

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/kind"
)

// usualLease is the length of controller-runtime's.
const usualLease = 15 * time.Second

var errNoPause = errors.New("it needs a controller that Squall hosts in virtual time")

var pause = Fault{
	Name:    "pause",
	Usage:   "[PROGRAM] [DURATION] [--nth N]",
	Summary: "One process of a controller stands still, past its lease, and then goes on",
	Weight:  8,
	// A process that is stopped at just any moment seldom has a write under way.
	Variants: [][]string{{}, {}, {"--nth", "1"}, {"--nth", "1"}, {"--nth", "2"}, {"--nth", "3"}},
	needs: func(o Offer) error {
		if !o.Suspends || o.RealControllers {
			return errNoPause
		}
		return nil
	},
	parse: func(args []string) (plan, error) {
		var p pausePlan
		args, err := parseFlags(args, 2, func(f *pflag.FlagSet) { f.IntVar(&p.nth, "nth", 0, "") })
		if err != nil {
			return nil, err
		}
		if p.nth < 0 {
			return nil, errors.New("--nth must be positive")
		}
		if len(args) == 2 || (len(args) == 1 && !isDuration(args[0])) {
			p.program, args = args[0], args[1:]
		}
		p.length, err = parseLength(args)
		return p, err
	},
}

func isDuration(word string) bool {
	_, err := argument.ParseDuration(word)
	return err == nil
}

// Suspender is a [Subject] whose processes can stand still.
type Suspender interface {
	// Suspend reports false if the process is not running, or stands still already.
	Suspend(process string, length time.Duration) bool
}

// pausePlan begins at once or, with nth, when the process is about to send its nth write from now.
type pausePlan struct {
	program string
	length  time.Duration
	nth     int
}

func (p pausePlan) resolve(t Target, pick *sim.Rand) plan {
	switch {
	case p.program != "" || t.Offer == nil || len(t.Offer.Processes) == 0:
	case len(t.processesOf(leader)) > 0 && (p.nth > 0 || pick.Percent(75)):
		p.program = leader
	default:
		p.program = oneOf(pick, t.Offer.Processes...)
	}
	if p.length == 0 {
		lease := usualLease
		for _, l := range sim.Only[*coordinationv1.Lease](t.Cluster.World().Objects().List(kind.Lease)) {
			lease = max(lease, time.Duration(ptr.Deref(l.Spec.LeaseDurationSeconds, 0))*time.Second)
		}
		p.length = oneOf[time.Duration](pick, 2, 2, 3, 6) * lease
	}
	return p
}

func (p pausePlan) args() []string {
	args := append(nonEmpty(p.program), lengthArgs(p.length)...)
	if p.nth > 0 {
		args = append(args, "--nth", strconv.Itoa(p.nth))
	}
	return args
}

func (p pausePlan) inject(s *striker) error {
	suspender, can := s.Subject.(Suspender)
	if !can {
		return errNoPause
	}
	if err := s.aimAt(p.program); err != nil {
		return err
	}
	suspend := func(process, when string) bool {
		if !suspender.Suspend(process, p.length) {
			return false
		}
		s.world.ExtendFaults(p.length)
		s.strike("%s stands still for %s%s", process, argument.FormatDuration(p.length), when)
		return true
	}
	if p.nth > 0 {
		p.awaitWrite(s, suspend)
		return nil
	}
	// Of a program's replicas, the leader is the one whose absence shows.
	process := s.aimed[0]
	if leading := s.processesOf(leader); len(leading) > 0 && slices.Contains(s.aimed, leading[0]) {
		process = leading[0]
	}
	if !suspend(process, "") {
		return fmt.Errorf("%s is not running", process)
	}
	return nil
}

func (p pausePlan) awaitWrite(s *striker, suspend func(process, when string) bool) {
	var stop func()
	writes := 0
	stop = s.intercept(0, func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
		if s.struck || !s.hitsSubject(call.By) || !s.isWork(call) {
			return next(call)
		}
		writes++
		if writes >= p.nth && suspend(call.By.Name, ", just before it sends "+call.String()) {
			stop()
			call.Actor.Sleep(p.length)
		}
		return next(call)
	})
}

package faults

import (
	"time"

	"github.com/squall/squall/sim"
)

// timedPlan is the plan of a fault whose only argument is its length.
type timedPlan struct {
	length time.Duration
	strike func(s *striker, length time.Duration)
}

func timed(strike func(s *striker, length time.Duration)) func([]string) (plan, error) {
	return func(args []string) (plan, error) {
		args, err := parseFlags(args, 1, nil)
		if err != nil {
			return nil, err
		}
		length, err := parseLength(args)
		return timedPlan{length: length, strike: strike}, err
	}
}

func (p timedPlan) resolve(_ Target, pick *sim.Rand) plan {
	if p.length == 0 {
		p.length = pickLength(pick)
	}
	return p
}

func (p timedPlan) args() []string { return lengthArgs(p.length) }

func (p timedPlan) inject(s *striker) error {
	p.strike(s, p.length)
	return nil
}

// barePlan is the plan of a fault that takes no arguments.
type barePlan func(s *striker) error

func bare(inject barePlan) func([]string) (plan, error) {
	return func(args []string) (plan, error) {
		_, err := parseFlags(args, 0, nil)
		return inject, err
	}
}

func (p barePlan) resolve(Target, *sim.Rand) plan { return p }

func (barePlan) args() []string { return nil }

func (p barePlan) inject(s *striker) error { return p(s) }

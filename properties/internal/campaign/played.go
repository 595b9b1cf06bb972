package campaign

import (
	"fmt"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

// Verdict sorts the violations of a scenario's run into the one that it expected, if that happened, and
// those that fail it. expected names an invariant, or is empty.
func Verdict(violations []judge.Violation, expected string) (met *judge.Violation, failures []judge.Violation) {
	i := slices.IndexFunc(violations, func(v judge.Violation) bool { return v.Invariant == expected })
	switch {
	case i >= 0:
		// What other invariants make of the same defect is no surprise, but the expect steps must still hold.
		for _, v := range violations {
			if v.Invariant == play.Expectation.Name && v.Invariant != expected {
				failures = append(failures, v)
			}
		}
		return &violations[i], failures
	case expected != "":
		return nil, append(slices.Clip(violations), judge.Violation{
			Invariant: play.Expectation.Name, Promise: "The scenario's expect-violation happens",
			Breach: judge.Breach{Kind: "no-violation", Message: expected + " was expected to break, but it held"},
		})
	}
	return nil, violations
}

// Warnings says what went otherwise than a scenario file has it. trace is the digest that the file was
// saved with, or empty.
func Warnings(path, trace string, result *play.Result) (warnings []string) {
	for _, refusal := range result.Refusals {
		if step := result.Steps[refusal.Step]; !refusal.Expected {
			warnings = append(warnings, fmt.Sprintf("%s: %s was refused: %s", step.Place, step, refusal.Reason))
		}
	}
	digest := fmt.Sprintf("%016x", result.Digest)
	// A saved run that replays exactly has the faults that it had, whether they struck or not.
	if trace != digest {
		warnings = append(warnings, IdleFaults(result)...)
	}
	if trace != "" && trace != digest {
		warnings = append(warnings, fmt.Sprintf("%s: the trace differs from the one that was saved (%s, not %s): "+
			"the steps, the subject or the version of Squall have changed", path, digest, trace))
	}
	return warnings
}

// IdleFaults warns of each fault that the user wrote and that struck nothing. Those that a search adds often do not.
func IdleFaults(result *play.Result) (warnings []string) {
	for _, place := range result.Idle {
		if step := result.Steps[place]; step.IsWritten() {
			warnings = append(warnings, fmt.Sprintf("%s: %s struck nothing, so the run does not test it", step.Place, step))
		}
	}
	return warnings
}

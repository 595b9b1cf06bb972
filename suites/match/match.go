// Package match holds Gomega matchers for the outcome of a story.
package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites"
)

func matcher(expectation string, holds func(*suites.Outcome) bool) types.GomegaMatcher {
	return gcustom.MakeMatcher(func(o *suites.Outcome) (bool, error) { return holds(o), nil }).
		WithTemplate("Expected the story {{.To}} {{.Data}}. It went:\n\n{{.Actual}}", expectation)
}

// Pass succeeds if every invariant and every expect step held.
func Pass() types.GomegaMatcher {
	return matcher("pass", func(o *suites.Outcome) bool { return o.Verdict == report.Pass })
}

// Violate succeeds if this invariant broke, whatever else did.
func Violate(invariant string) types.GomegaMatcher {
	return matcher("violate "+invariant, func(o *suites.Outcome) bool {
		return slices.ContainsFunc(o.Violations, func(f *report.Finding) bool { return f.Invariant == invariant })
	})
}

// HaveUnits succeeds if an application ends with exactly the units of these numbers.
func HaveUnits(application string, numbers ...int) types.GomegaMatcher {
	return matcher(fmt.Sprintf("end with the units %v of %s", numbers, application), func(o *suites.Outcome) bool {
		return slices.EqualFunc(o.Status.Units(application), slices.Sorted(slices.Values(numbers)), func(u status.Unit, n int) bool { return u.Number == n })
	})
}

// HaveScale succeeds if an application's Scale column ends as this text, such as "3" or "0/1".
func HaveScale(application, text string) types.GomegaMatcher {
	return matcher(fmt.Sprintf("end with %s at scale %s", application, text), func(o *suites.Outcome) bool {
		app, exists := o.Status.Application(application)
		return exists && o.Status.ScaleText(app) == text
	})
}

// HaveStatus succeeds if an application, or a unit such as "web/0", ends in a status whose message holds this text.
func HaveStatus(name string, current status.Value, message string) types.GomegaMatcher {
	return matcher(fmt.Sprintf("end with %s %s", name, status.Info{Current: current, Message: message}), func(o *suites.Outcome) bool {
		got, exists := o.Status.Of(name)
		return exists && got.Current == current && strings.Contains(got.Message, message)
	})
}

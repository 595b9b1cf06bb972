package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyListedMutantsAreNotHarmful(t *testing.T) {
	g, mutants := NewWithT(t), numbered(7)
	r := &report{Settings: settings{Runs: 60, Seed: 3, JSON: filepath.Join(t.TempDir(), "report.json")}}
	var text strings.Builder
	for i, found := range []result{
		{Status: caught, CaughtBy: "no-leaks", Run: new(0), Detail: "left"},
		{Status: caught, CaughtBy: "crash"},
		{Status: survived, ReachedIn: 4, TracesDiffer: new(true)},
		{Status: neverReached},
		{Status: survived, ReachedIn: 9, TracesDiffer: new(false), Harmless: "either order will do"},
		{Status: neverReached, Harmless: "only with a defect"},
		{Status: caught, CaughtBy: "hang", Harmless: "misjudged"},
	} {
		found.Mutant = mutants[i]
		r.add(found)
		printer{&text}.result(found)
	}
	printer{&text}.totals(r)
	g.Expect(strings.Split(text.String(), "\n")).To(ContainElements(
		"a.go:1: mutant 1",
		"    caught by no-leaks in run 0: left",
		"    survived, reached in 4 runs, with traces that differ from the reference's",
		"    survived, reached in 9 runs, with the same traces as the reference",
		"    harmless (model-labelled): either order will do",
		"Listed as harmless, but caught: a.go:7: mutant 7",
		"2 caught, 1 survived, 1 never reached, 3 harmless (model-labelled).",
		"Caught by: crash 1, no-leaks 1.",
		"2 of 4 harmful mutants (50.0%) were caught in 60 runs, on seed 3.",
	))
	g.Expect(exitCode(r.Totals.require(50), io.Discard)).To(Equal(0))
	g.Expect(exitCode(r.Totals.require(50.1), io.Discard)).To(Equal(1))

	g.Expect(r.save()).To(Succeed())
	g.Expect(os.ReadFile(r.Settings.JSON)).To(And(
		ContainSubstring(`"percent_caught": 50,`), ContainSubstring(`"run": 0`),
		ContainSubstring(`"traces_differ": false`)))
}

func TestASampleWithNothingHarmfulPasses(t *testing.T) {
	NewWithT(t).Expect((&totals{Harmless: 2}).require(100)).To(Succeed())
}

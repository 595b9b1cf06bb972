package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/suites/internal/mutants/mutate"
)

// printer writes results for people.
type printer struct{ out io.Writer }

func (p printer) line(text string) { _, _ = fmt.Fprintln(p.out, text) }

func (p printer) header(r *report, chosen int) {
	p.line(fmt.Sprintf("Mutants: %s. The sample has %d, on sample seed %d.",
		counted(r.Mutants), chosen, r.Settings.SampleSeed))
	for _, entry := range r.Stale {
		p.line("Listed as harmless, but no such mutant: " + entry)
	}
}

func (p printer) list(mutants []mutate.Mutant) {
	for _, m := range mutants {
		p.line(placed(m))
	}
}

func (p printer) result(r result) {
	text := string(r.Status)
	switch r.Status {
	case caught:
		text = caughtBy(r.CaughtBy, r.Run)
	case survived:
		text += fmt.Sprintf(", reached in %d runs", r.ReachedIn)
	}
	switch {
	case r.TracesDiffer == nil:
	case *r.TracesDiffer:
		text += ", with traces that differ from the reference's"
	default:
		text += ", with the same traces as the reference"
	}
	if r.Detail != "" {
		text += ": " + r.Detail
	}
	p.line(placed(r.Mutant) + "\n    " + text)
	if r.Harmless != "" {
		p.line("    harmless (model-labelled): " + strings.TrimSpace(r.Harmless))
	}
}

func (p printer) totals(r *report) {
	p.line("")
	for _, found := range r.Results {
		if found.Harmless != "" && found.Status == caught {
			p.line("Listed as harmless, but caught: " + placed(found.Mutant))
		}
	}
	t := r.Totals
	p.line(fmt.Sprintf("%d caught, %d survived, %d never reached, %d harmless (model-labelled).",
		t.Caught, t.Survived, t.NeverReached, t.Harmless))
	if t.Caught > 0 {
		p.line("Caught by: " + counted(t.CaughtBy) + ".")
	}
	p.line(fmt.Sprintf("%d of %d harmful mutants (%.1f%%) were caught in %d runs, on seed %d.",
		t.Caught, t.harmful(), t.percentCaught(), r.Settings.Runs, r.Settings.Seed))
}

func placed(m mutate.Mutant) string { return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Name) }

func caughtBy(what string, run *int) string {
	if run == nil {
		return "caught by " + what
	}
	return fmt.Sprintf("caught by %s in run %d", what, *run)
}

func counted[K ~string](counts map[K]int) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", key, counts[key]))
	}
	return strings.Join(parts, ", ")
}

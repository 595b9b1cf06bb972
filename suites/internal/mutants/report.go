package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/squall/squall/suites/internal/mutants/mutate"
)

type status string

const (
	caught       status = "caught"
	survived     status = "survived"
	neverReached status = "never reached"
)

// result is what became of one mutant.
type result struct {
	mutate.Mutant
	Status   status `json:"status"`
	CaughtBy string `json:"caught_by,omitempty"`
	Run      *int   `json:"run,omitempty"`
	Detail   string `json:"detail,omitempty"`
	// ReachedIn counts the runs that reached a survivor's site. TracesDiffer compares its runs with the reference's.
	ReachedIn    int   `json:"reached_in,omitempty"`
	TracesDiffer *bool `json:"traces_differ,omitempty"`
	// Harmless is the reason for which it is listed as harmless, if it is.
	Harmless string `json:"harmless,omitempty"`
}

// totals counts each mutant once. One that is listed as harmless counts only as that, even if it was caught.
type totals struct {
	Caught       int `json:"caught"`
	Survived     int `json:"survived"`
	NeverReached int `json:"never_reached"`
	Harmless     int `json:"harmless"`
	// CaughtBy splits those that were caught by invariant, crash and hang.
	CaughtBy map[string]int `json:"caught_by"`
}

func (t *totals) add(r result) {
	switch {
	case r.Harmless != "":
		t.Harmless++
	case r.Status == survived:
		t.Survived++
	case r.Status == neverReached:
		t.NeverReached++
	default:
		if t.CaughtBy == nil {
			t.CaughtBy = map[string]int{}
		}
		t.Caught++
		t.CaughtBy[r.CaughtBy]++
	}
}

func (t *totals) harmful() int { return t.Caught + t.Survived + t.NeverReached }

// percentCaught is the share of the harmful mutants. If there are none, none was missed.
func (t *totals) percentCaught() float64 {
	if t.harmful() == 0 {
		return 100
	}
	return float64(100*t.Caught) / float64(t.harmful())
}

func (t *totals) require(percent float64) error {
	if t.percentCaught() < percent {
		return fmt.Errorf("%w: %d of %d is under %g%%", errTooFewCaught, t.Caught, t.harmful(), percent)
	}
	return nil
}

type report struct {
	Settings settings `json:"settings"`
	// Mutants counts all that the checkout has, in the sample or not.
	Mutants map[mutate.Operator]int `json:"mutants"`
	// Complete says that every mutant of the sample has its result.
	Complete      bool    `json:"complete"`
	Totals        totals  `json:"totals"`
	PercentCaught float64 `json:"percent_caught"`
	// Stale holds the entries of the harmless list that name no mutant.
	Stale   []string `json:"stale,omitempty"`
	Results []result `json:"results"`
}

func countByOperator(mutants []mutate.Mutant) map[mutate.Operator]int {
	counts := map[mutate.Operator]int{}
	for _, m := range mutants {
		counts[m.Operator]++
	}
	return counts
}

// add keeps the results in one order, whichever search ends first.
func (r *report) add(found result) {
	r.Results = append(r.Results, found)
	slices.SortFunc(r.Results, func(a, b result) int { return a.ID - b.ID })
	r.Totals.add(found)
	r.PercentCaught = r.Totals.percentCaught()
}

// save writes the JSON report, if one was asked for.
func (r *report) save() error {
	if r.Settings.JSON == "" {
		return nil
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // Names are full of < and &.
	if err := encoder.Encode(r); err != nil {
		return err
	}
	return os.WriteFile(r.Settings.JSON, data.Bytes(), 0o644)
}

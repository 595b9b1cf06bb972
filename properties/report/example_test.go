package report_test

import (
	"fmt"

	"github.com/squall/squall/properties/report"
)

func ExampleSummary_Add() {
	all := report.New(1)
	all.Add(&report.Summary{Runs: 60})
	all.Add(&report.Summary{Runs: 40, Violations: []*report.Finding{{Invariant: "no-churn"}}})
	fmt.Println(all.Verdict, all.Runs)
	// Output: violation 100
}

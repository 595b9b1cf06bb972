package cli

import (
	"fmt"
	"io"

	"github.com/squall/squall/properties/report"
)

func writeJUnitOfBugs(w io.Writer, hunted []*bug) error {
	var cases []report.JUnitCase
	for _, b := range hunted {
		c := report.JUnitCase{Name: b.Defect}
		if !b.Found {
			c.Failure = fmt.Sprintf("not found in %d runs", b.Runs)
		} else if !b.Fixed {
			c.Findings = []*report.Finding{b.finding}
		}
		cases = append(cases, c)
	}
	return report.WriteJUnitCases(w, "squall bugs", cases)
}

package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Impact is what faults alone did to one application, at worst, after it had settled.
type Impact struct {
	Application  string `json:"application"`
	Pods         int    `json:"pods"`
	PodsReplaced int    `json:"pods_replaced"`
	// Renumbered is as "0,1 to 2,3", and empty if its units kept their numbers.
	Renumbered string `json:"units_renumbered,omitempty"`
	// ServiceChanges holds what the subject did to its Service, such as "type LoadBalancer to ClusterIP".
	ServiceChanges []string `json:"service_changes"`
	Claims         int      `json:"claims"`
	ClaimsKept     int      `json:"claims_kept"`
	Invariants     []string `json:"invariants_broken"`
	Assumed        []string `json:"assumed"`
}

// Impacts is the answer to "what will this fault do to my deployment?".
type Impacts struct {
	// Runs is how many runs with a fault it was taken from.
	Runs         int       `json:"runs"`
	Applications []*Impact `json:"applications"`
}

func (p *printer) impacts(all *Impacts) {
	if all.Runs == 0 {
		p.printf("No fault struck, so there is nothing to say of each application: make more runs.\n\n")
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "Application\tPods replaced\tUnits renumbered\tService changes\tClaims kept\tInvariants broken\tAssumed about its charm")
	for _, i := range all.Applications {
		_, _ = fmt.Fprintln(table, strings.Join(i.cells(), "\t"))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	p.printf("The worst that happened to each application, in %s with a fault:\n\n%s\n", plural(all.Runs, "run"), text.String())
}

func (i *Impact) cells() []string {
	orNo := func(items ...string) string {
		if text := strings.Join(items, "; "); text != "" {
			return text
		}
		return "-"
	}
	return []string{
		i.Application, fmt.Sprintf("%d of %d", i.PodsReplaced, i.Pods), orNo(i.Renumbered), orNo(i.ServiceChanges...),
		fmt.Sprintf("%d of %d", i.ClaimsKept, i.Claims), orNo(i.Invariants...), orNo(i.Assumed...),
	}
}

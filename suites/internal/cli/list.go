package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/suites/internal/blame"
)

type listed struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
	// FixedIn is the release of Juju to install for a defect, if one is known to fix it.
	FixedIn string `json:"fixed_in,omitempty"`
}

func listCommand() *cobra.Command {
	var format, version string
	lists := []string{"faults", "invariants", "defects"}
	cmd := &cobra.Command{
		Use:       "list faults|invariants|defects",
		Short:     "Show names and one-line meanings",
		Example:   "  squall list faults\n  squall list defects --juju 3.6.14",
		ValidArgs: lists,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("list needs one of faults, invariants, defects")
			}
			if version != "" && args[0] != "defects" {
				return errors.New("--juju is for list defects")
			}
			return errors.Join(oneOf("list", args[0], lists...), oneOf("format", format, "text", "json"))
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			items := list(args[0])
			if version != "" {
				own, err := defects.InVersion(version)
				if err != nil {
					return err
				}
				items = listDefects(own, version)
			}
			if len(items) == 0 {
				complain(cmd.ErrOrStderr(), "warning", blame.NoneKnown(version)+": that does not show that the release has none")
			}
			if format == "json" {
				return broken(json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
					Version int      `json:"version"`
					Items   []listed `json:"items"`
				}{1, items}))
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, item := range items {
				if item.FixedIn != "" {
					item.Meaning += " (fixed in " + item.FixedIn + ")"
				}
				_, _ = fmt.Fprintf(table, "%s\t%s\n", item.Name, item.Meaning)
			}
			return broken(table.Flush())
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	cmd.Flags().StringVar(&version, "juju", "", "list only the defects of this `version` of Juju, such as 3.6 or 3.6.14")
	return cmd
}

func list(what string) (items []listed) {
	switch what {
	case "faults":
		for _, f := range faults.All() {
			items = append(items, listed{Name: f.Name, Meaning: f.Summary})
		}
	case "invariants":
		for _, i := range juju.Invariants() {
			items = append(items, listed{Name: i.Name, Meaning: i.Promise})
		}
	case "defects":
		items = listDefects(defects.All(), "")
	}
	return items
}

func listDefects(all []defects.Defect, version string) []listed {
	items := []listed{}
	for _, d := range all {
		items = append(items, listed{string(d.Name), d.Mechanism + symptomNote(d.SymptomOnly), d.FixedIn(version)})
	}
	return items
}

func symptomNote(symptomOnly bool) string {
	if symptomOnly {
		return " (only its symptom is modelled)"
	}
	return ""
}

func names(what string) (all []string) {
	for _, item := range list(what) {
		all = append(all, item.Name)
	}
	return all
}

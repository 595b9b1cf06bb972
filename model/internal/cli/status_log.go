package cli

import (
	"cmp"
	"slices"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
)

type logEntry struct {
	Status  status.Value `json:"status"`
	Message string       `json:"message,omitempty"`
	Since   string       `json:"since"`
	Type    string       `json:"type"`
	dated   state.Dated
}

func (c *command) statusLog() (Call, error) {
	c.prints(tabular)
	c.BoolVar(&c.utc, "utc", false, "")
	kind, most := c.String("type", "unit", ""), c.IntP("n", "n", 20, "")
	c.values("days", "from-date")
	args, err := c.parse(1, "entity name is missing.")
	if err = cmp.Or(err, c.lacks("days", "from-date")); err != nil {
		return Call{}, err
	}
	app, histories, err := c.histories(*kind, args[0])
	if err == nil {
		err = needsCode(app, "juju show-status-log")
	}
	if err != nil {
		return Call{}, err
	}
	var entries []logEntry
	for kind, h := range histories {
		for _, d := range append(slices.Clone(h.Earlier), h.Dated) {
			entries = append(entries, logEntry{d.Current, d.Message, c.at(d.Since).Format("2006-01-02T15:04:05Z07:00"), kind, d})
		}
	}
	slices.SortStableFunc(entries, func(a, b logEntry) int {
		return cmp.Or(cmp.Compare(a.dated.Since, b.dated.Since), cmp.Compare(a.Type, b.Type))
	})
	if *most > 0 {
		entries = entries[max(0, len(entries)-*most):]
	}
	if c.isStructured() {
		return c.print(encode(c.format, entries))
	}
	rows := table{{"Time", "Type", "Status", "Message"}}
	for _, e := range entries {
		rows.add(c.since(e.dated.Since), e.Type, string(e.Status), e.Message)
	}
	return c.print(rows.String())
}

func (c *command) histories(kind, name string) (*state.Application, map[string]state.History, error) {
	if kind == "application" {
		app, err := c.application(name)
		if err != nil {
			return nil, nil, err
		}
		return app, map[string]state.History{kind: app.Shown}, nil
	}
	if kind != "unit" && kind != "workload" && kind != "juju-unit" {
		return nil, nil, Lack("juju show-status-log --type " + kind)
	}
	u, err := c.unit(name)
	if err != nil {
		return nil, nil, err
	}
	all := map[string]state.History{"workload": u.WorkloadShown, "juju-unit": u.AgentShown}
	if kind != "unit" {
		all = map[string]state.History{kind: all[kind]}
	}
	return u.App, all, nil
}

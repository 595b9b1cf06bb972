package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/suites/internal/blame"
)

// campaign returns a new record, or the one in --out if that is of this very search and was cut short.
func (c *check) campaign(search *juju.Search, o juju.Options, plan blame.Plan) (*report.Campaign, error) {
	fresh := report.NewCampaign(c.seed, c.known)
	fresh.Settings = c.settings(search, o, plan)
	if err := c.readShard(fresh); err != nil || c.out == "" {
		return fresh, err
	}
	earlier, err := report.ReadCampaign(c.out)
	switch {
	case errors.Is(err, fs.ErrNotExist) || (err == nil && earlier.Ended):
		return fresh, nil
	case err != nil:
		return nil, err
	}
	sofar := earlier.Summary()
	if earlier.Settings == fresh.Settings && earlier.Shard == fresh.Shard && earlier.Shards == fresh.Shards && (earlier.Seed == c.seed || !c.given("seed")) {
		c.seed = earlier.Seed
		complain(c.cmd.ErrOrStderr(), "note", fmt.Sprintf("going on with the campaign in %s, after its %d runs", c.out, sofar.Runs))
		return earlier, nil
	}
	if len(sofar.Violations) > 0 {
		return nil, &document.Error{File: c.out, Cause: "it holds the findings of an unfinished campaign, of another seed, shard, inputs, flags or version of Squall: " +
			"give those again to go on with it, or remove the folder"}
	}
	return fresh, nil
}

// settings stands for all but the seed that decides what a run does, and what is made of it.
func (c *check) settings(search *juju.Search, o juju.Options, plan blame.Plan) string {
	on := blame.Names(plan.On)
	words := []string{fmt.Sprint(o.Faults == nil, o.Commands == nil, o.Commands, on, c.known, c.budget, c.given("only-run"), c.only), c.backend, c.strategy, search.Fingerprint(), version()}
	for _, r := range plan.Releases {
		words = append(words, fmt.Sprint(r.Input, r.Version, r.Defects))
	}
	for _, f := range o.Faults {
		words = append(words, f.Name)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(words, "\n"))))
}

func (c *check) readShard(into *report.Campaign) error {
	if !c.given("shard") {
		return nil
	}
	if err := into.SetShard(c.shard); err != nil {
		return fmt.Errorf("--shard %w, not %q", err, c.shard)
	}
	if into.Shards > 1 && !c.given("seed") {
		complain(c.cmd.ErrOrStderr(), "warning", "shards can be merged only if they are given the same --seed")
	}
	return nil
}

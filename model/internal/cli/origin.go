package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/state"
)

const (
	local    = "local"
	charmhub = "charmhub"
)

// origin is where an application's charm is said to be from.
type origin struct {
	source, channel string
	revision        int
	base            base
}

type base struct {
	Name    string `json:"name"`
	Channel string `json:"channel"`
}

func (b base) String() string { return b.Name + "@" + b.Channel + "/stable" }

// assumedUbuntu is the base of a charm that names none, or whose code does not run.
const assumedUbuntu = "22.04"

func (o origin) url(charm string) string {
	if o.source == local {
		return fmt.Sprintf("local:%s-%d", charm, o.revision)
	}
	return charm
}

// originOf goes by the channel for an application of a bundle.
func (c *command) originOf(app *state.Application) origin {
	o, known := c.origins[app]
	switch {
	case known:
	case app.Channel == "":
		o.source, o.revision = local, app.Revision-1
	default:
		o.source, o.revision = charmhub, app.Revision
	}
	if o.source == charmhub {
		o.channel = cmp.Or(app.Channel, "stable")
		if first, _, _ := strings.Cut(o.channel, "/"); slices.Contains([]string{"stable", "candidate", "beta", "edge"}, first) {
			o.channel = "latest/" + o.channel
		}
	}
	if o.base.Channel == "" && app.Charm.RunsCode() {
		o.base.Channel = app.Charm.Program().Ubuntu()
	}
	o.base = base{"ubuntu", cmp.Or(o.base.Channel, assumedUbuntu)}
	return o
}

// noteOrigin follows a deploy or a refresh that was accepted. Each upload of a local charm is its next revision.
func (c *command) noteOrigin(app *state.Application, isLocal bool) origin {
	if c.origins == nil {
		c.origins, c.uploads = map[*state.Application]origin{}, map[string]int{}
	}
	o := origin{source: charmhub, revision: c.origins[app].revision + 1, base: c.origins[app].base}
	for _, given := range c.given("revision") {
		o.revision, _ = strconv.Atoi(given) // The step has checked it.
	}
	for _, given := range c.given("base") {
		_, release, _ := strings.Cut(given, "@")
		o.base.Channel, _, _ = strings.Cut(release, "/")
	}
	if isLocal {
		o.source, o.revision = local, c.uploads[app.Charm.Name]
		c.uploads[app.Charm.Name]++
	}
	c.origins[app] = o
	return c.originOf(app)
}

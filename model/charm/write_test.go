package charm_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/fixtures"
	"github.com/squall/squall/model/charm"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

// checkRoundTrip allows only the warnings to differ, since a saved charm has nothing left to assume.
func checkRoundTrip(t check.T, c *charm.Charm) {
	t.Helper()
	again, err := charm.Parse("", c.Files())
	check.OK(t, err)
	check.Equal(t, again.Files(), c.Files())
	exported := func(c *charm.Charm) charm.Charm {
		return charm.Charm{
			Name: c.Name, Sidecar: c.Sidecar, Workload: c.Workload, Service: c.Service, Containers: c.Containers,
			Stores: c.Stores, Images: c.Images, Endpoints: c.Endpoints, Options: c.Options, Hints: c.Hints, User: c.User,
		}
	}
	check.Equal(t, exported(again), exported(c))
}

func TestBundledCharmsCanBeSaved(t *testing.T) {
	for _, name := range fixtures.CharmNames() {
		c, err := library(t).Bundled(name)
		check.OK(t, err)
		check.Lines(t, c.Warnings)
		checkRoundTrip(t, c)
	}
}

func TestAnyTextCanBeSaved(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`null|~|[a \t\n#:]{1,6}`))
	rapid.Check(t, func(t *rapid.T) {
		c := load(t, files{"metadata.yaml": sidecarMetadata})
		c.Options["text"] = charm.Option{Type: "string", Default: new(text.Draw(t, "default"))}
		c.Hints = charm.Hints{FollowersWait: text.Draw(t, "message"), Values: map[string]string{"a": text.Draw(t, "value")}}
		checkRoundTrip(t, c)
	})
}

package status_test

import (
	"encoding/json"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func shop() *status.Model {
	m, active := status.NewModel(), status.Info{Current: status.Active}
	for _, fact := range []sim.Fact{
		status.Versions{Controller: "3.6.14", Model: "3.6.9"},
		status.Application{Name: "db", Charm: "pg", Channel: "14/stable", Life: status.Alive, Scale: 1, Status: active, Endpoints: "peers,sql"},
		status.Application{Name: "web", Charm: "shop", Life: status.Alive, Scale: 2, Exposed: true, Status: active},
		status.Unit{
			Application: "db", Life: status.Alive, Workload: active, Agent: status.Info{Current: status.Idle},
			Address: "10.1.0.1", Ports: "53/udp,80/tcp",
		},
		status.Storage{
			ID: "data/3", Life: status.Alive, Status: status.Attached, Claim: "c", ProviderID: "uid", Unit: "db/0",
			Volume: "pv", Pool: "kubernetes", Location: "/srv", SizeMiB: 2048,
		},
		status.Relation{Ends: [2]status.End{{Application: "db", Endpoint: "sql"}, {Application: "web", Endpoint: "db"}}, Life: status.Alive},
	} {
		m.Apply(fact)
	}
	return m
}

func TestJSONHasJujusKeys(t *testing.T) {
	data, err := json.Marshal(shop())
	check.OK(t, err)
	file, err := document.Parse("status.json", data)
	check.OK(t, err)
	for want, path := range map[string][]string{
		`"3.6.9"`:             {"model", "version"},
		`"charmhub"`:          {"applications", "db", "charm-origin"},
		`"local"`:             {"applications", "web", "charm-origin"},
		`true`:                {"applications", "web", "exposed"},
		`["53/udp","80/tcp"]`: {"applications", "db", "units", "db/0", "open-ports"},
		`["web"]`:             {"applications", "db", "relations", "sql"},
		`{"":"alpha","peers":"alpha","sql":"alpha"}`: {"applications", "db", "endpoint-bindings"},
		`"/srv"`:  {"storage", "filesystems", "3", "attachments", "containers", "db/0", "mount-point"},
		`"pv"`:    {"storage", "volumes", "3", "provider-id"},
		`false`:   {"storage", "storage", "data/3", "persistent"},
		`"uid"`:   {"storage", "storage", "data/3", "provider-id"},
		`"alive"`: {"storage", "storage", "data/3", "attachments", "units", "db/0", "life"},
	} {
		check.Equal(t, string(file.Root().At(path...).JSON()), want)
	}
}

func TestTableShowsExposureAndPortsIfThereAreAny(t *testing.T) {
	m := shop()
	check.Equal(t, m.Table(), `App  Status  Scale  Charm  Channel    Rev  Address  Exposed  Message
db   active  1      pg     14/stable  0             no
web  active  0/2    shop              0             yes

Unit  Workload  Agent  Address   Ports          Message
db/0  active    idle   10.1.0.1  53/udp,80/tcp
`)
	m.Apply(status.Application{Name: "web", Life: status.Removed})
	m.Apply(status.Unit{Application: "db", Life: status.Removed})
	check.Equal(t, m.Table(), `App  Status  Scale  Charm  Channel    Rev  Address  Message
db   active  0/1    pg     14/stable  0
`)
}

func TestStatusReadsBackAsADeployment(t *testing.T) {
	data, err := json.Marshal(shop())
	check.OK(t, err)
	library, err := charm.NewLibrary()
	check.OK(t, err)
	var b *charm.Bundle
	for _, form := range [][]byte{[]byte(shop().Table()), data} {
		b, err = library.ParseBundle("status", form)
		check.OK(t, err)
		db, web := b.Applications[0], b.Applications[1]
		check.Equal(t, []any{db.Charm.Name, db.Channel, db.Scale, db.Expose, web.Scale, web.Expose}, []any{"pg", "14/stable", 1, false, 2, true})
	}
	check.Equal(t, b.JujuVersion, "3.6.9")
	check.Equal(t, b.Relations, [][2]string{{"db:sql", "web:db"}})
	check.Equal(t, b.Applications[0].Storage, map[string]charm.Directive{"data": {Pool: "kubernetes", SizeMiB: 2048}})
}

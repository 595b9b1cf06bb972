package printed

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

var statusKeys = []string{
	"model", "machines", "applications", "application-endpoints", "offers", "storage", "controller", "branches",
}

var startsWithModel = regexp.MustCompile(`^\{\s*"model"\s*:\s*\{\s*"name"`)

// isStatus tells from the text alone, so that a broken status gets an error, and a broken bundle does not.
func isStatus(p Part) bool {
	has := func(key string) bool {
		return bytes.Contains(p.Text, []byte(key+":")) || bytes.Contains(p.Text, []byte(`"`+key+`"`))
	}
	if p.Kind == BrokenJSON {
		return startsWithModel.Match(p.Text) || has("application-status")
	}
	return has("applications") && (has("model") || has("application-status") || has("workload-status"))
}

// readDocument returns nil for a document that is something else after all.
func readDocument(name string, p Part) (*Status, error) {
	file, err := p.Parse(name)
	if err != nil {
		return nil, err
	}
	root := file.Root()
	if !root.Has("applications") || root.Has("bundle") {
		return nil, nil
	}
	applications := root.Get("applications")
	reports := func(app document.Entry) bool { return app.Has("application-status") || app.At("units").IsMap() }
	if !root.Get("model").IsMap() && (!applications.IsMap() || !slices.ContainsFunc(applications.Entries(), reports)) {
		return nil, nil
	}

	r := newRoster(&Status{File: name, Line: p.Line, Model: readModel(root)})
	r.ShowsRelations, r.ShowsStorage = true, root.Has("storage")
	var ends halves
	for _, entry := range applications.Entries() {
		readApplication(r.application(entry.Key, entry.Line()), entry.Node)
		ends.read(entry)
	}
	for _, entry := range applications.Entries() {
		r.readUnits(entry.Get("units"))
	}
	for _, entry := range root.Get("application-endpoints").Entries() {
		r.Remotes = append(r.Remotes, Named{entry.Line(), entry.Key})
		ends.read(entry)
	}
	for _, entry := range root.Get("offers").Entries() {
		r.Offers = append(r.Offers, Named{entry.Line(), entry.Key})
	}
	r.Relations, r.Storage = ends.relations(), readStorage(root.Get("storage"))
	return r.Status, file.Err()
}

func readModel(root document.Node) Model {
	n := root.Get("model")
	m := Model{
		Name: n.Get("name").Text(), Controller: n.Get("controller").Text(), Cloud: n.Get("cloud").Text(),
		Version: n.Get("version").Text(), Status: readInfo(n, "model-status"),
	}
	if !n.Missing() {
		m.Line = n.Line()
	}
	if kind := n.Get("type"); kind.Text() == "iaas" {
		m.MachinesAt = kind.Line()
	} else if machines := root.Get("machines"); len(machines.Entries()) > 0 {
		m.MachinesAt = machines.Line()
	}
	return m
}

// readInfo reads one status of an owner. Juju prints "status-error" in place of what it could not fetch.
func readInfo(owner document.Node, key string) Info {
	n := owner.Get(key)
	for _, failed := range []document.Node{owner.Get("status-error"), n.Get("status-error")} {
		if !failed.Missing() {
			return Info{Line: failed.Line(), Current: "error", Message: failed.Text()}
		}
	}
	message := n.Get("message")
	return Info{Line: message.Line(), Current: n.Get("current").Text(), Message: message.Text()}
}

func unlessAlive(life string) string {
	if life == "alive" {
		return ""
	}
	return life
}

var urlRevision = regexp.MustCompile(`-\d+$`)

// charmName returns the name in a URL such as "ch:amd64/jammy/postgresql-k8s-495".
func charmName(url string) string {
	return urlRevision.ReplaceAllString(url[strings.LastIndexAny(url, ":/")+1:], "")
}

func readApplication(app *Application, n document.Node) {
	app.Charm = cmp.Or(n.Get("charm-name").Text(), charmName(n.Get("charm").Text()))
	app.Channel, app.Revision = n.Get("charm-channel").Text(), n.Get("charm-rev").Int()
	app.Version, app.Life = n.Get("version").Text(), unlessAlive(n.Get("life").Text())
	app.Status = readInfo(n, "application-status")
	app.Address, app.ProviderID = n.Get("address").Text(), n.Get("provider-id").Text()
	app.Exposed, app.SubordinateTo = n.Get("exposed").Bool(), n.Get("subordinate-to").Texts()
	// Juju leaves out a scale of 0.
	app.Scale = n.Get("scale").Int()
}

func (r roster) readUnits(units document.Node) {
	for name, n := range units.All() {
		r.add(Unit{
			Line: n.Line(), Name: name, Leader: n.Get("leader").Bool(),
			Life:     unlessAlive(cmp.Or(n.TextAt("juju-status", "life"), n.TextAt("workload-status", "life"))),
			Workload: readInfo(n, "workload-status"), Agent: readInfo(n, "juju-status"),
			AgentVersion: n.TextAt("juju-status", "version"),
			Address:      cmp.Or(n.Get("address").Text(), n.Get("public-address").Text()),
			ProviderID:   n.Get("provider-id").Text(), Ports: strings.Join(n.Get("open-ports").Texts(), ","),
		})
		r.readUnits(n.Get("subordinates"))
	}
}

func readStorage(all document.Node) []Storage {
	var instances []Storage
	index := map[string]int{}
	for id, n := range all.Get("storage").All() {
		s := Storage{
			Line: n.Line(), ID: id, Life: unlessAlive(n.Get("life").Text()),
			Status: readInfo(n, "status"), ProviderID: n.Get("provider-id").Text(),
		}
		if units := n.At("attachments", "units").Entries(); len(units) > 0 {
			s.Unit = units[0].Key
		}
		index[id], instances = len(instances), append(instances, s)
	}
	for _, n := range slices.Concat(all.Get("filesystems").Entries(), all.Get("volumes").Entries()) {
		if i, listed := index[n.Get("storage").Text()]; listed {
			s := &instances[i]
			s.Pool, s.MiB = cmp.Or(s.Pool, n.Get("pool").Text()), cmp.Or(s.MiB, n.Get("size").Int())
			s.ProviderID = cmp.Or(s.ProviderID, n.Get("provider-id").Text())
		}
	}
	return instances
}

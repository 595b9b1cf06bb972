package juju

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// placeholderPort is all that a sidecar's Service has while no port is open.
const placeholderPort = "65535/tcp"

// portRecord follows the ports of one application.
type portRecord struct {
	// asked holds those that juju exec has opened, and shown those in status, by unit number.
	asked map[int]map[string]bool
	shown map[int]string
	// ever says that one has been open. moved says that its Service has needed new ones since the world settled.
	ever, moved bool
}

// askPorts records an accepted juju exec.
func (l *ledger) askPorts(c model.Command) {
	name, _, _ := strings.Cut(c.Target, "/")
	record := &l.applications[name].ports
	for _, u := range l.status.Units(name) {
		if c.Target != name && c.Target != u.Name() && (c.Target != name+"/leader" || !u.Leader) {
			continue
		}
		if record.asked[u.Number] == nil {
			record.asked[u.Number] = map[string]bool{}
		}
		maps.Copy(record.asked[u.Number], c.Ports())
		maps.DeleteFunc(record.asked[u.Number], func(_ string, open bool) bool { return !open })
	}
}

// due reports whether Juju has cause to write the Service's ports.
func (r *portRecord) due() bool { return r.ever && r.moved }

func (r *portRecord) unitChanged(u status.Unit) {
	if u.Ports != r.shown[u.Number] {
		r.shown[u.Number], r.ever, r.moved = u.Ports, true, true
	}
	if u.Life == status.Removed {
		delete(r.asked, u.Number)
	}
}

// judgePorts holds the units of a sidecar application to the ports that were opened, and its Service to the units'.
func (l *ledger) judgePorts(app *application, check *judge.Check) {
	if !app.ports.ever && len(app.ports.asked) == 0 {
		return
	}
	open := map[string]bool{}
	for _, u := range l.status.Units(app.Name) {
		asked := strings.Join(slices.Sorted(maps.Keys(app.ports.asked[u.Number])), ",")
		if !app.charm.RunsCode() && u.Ports != asked {
			check.Breach("ports", app.Name, []string{"unit " + u.Name()}, "%s has the ports %q open, but %q were asked for", u.Name(), u.Ports, asked)
			return
		}
		for port := range strings.FieldsFuncSeq(u.Ports, func(r rune) bool { return r == ',' }) {
			open[port] = true
		}
	}
	service, exists := l.own(app, kind.Service, app.Name).(*corev1.Service)
	if !exists || app.patchesService || app.isRewritten(sim.KeyOf(service)) || l.isWrittenByCode(sim.KeyOf(service)) {
		check.Skip("someone else has changed the Service's ports")
		return
	}
	if len(open) == 0 {
		open[placeholderPort] = true
	}
	var served []string
	for _, port := range service.Spec.Ports {
		served = append(served, strconv.Itoa(int(port.Port))+"/"+strings.ToLower(string(port.Protocol)))
	}
	slices.Sort(served)
	if wanted := slices.Sorted(maps.Keys(open)); slices.Equal(served, wanted) {
		check.Held()
	} else {
		check.Breach("ports", app.Name, judge.Names(service), "service %s has the ports %s, not %s",
			app.Name, strings.Join(served, ","), strings.Join(wanted, ","))
	}
}

func (l *ledger) isWrittenByCode(key sim.Key) bool {
	return l.runsCode && slices.ContainsFunc(l.all(), func(app *application) bool { return app.written[key] })
}

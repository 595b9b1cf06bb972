package charmpod

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
)

// longestText is the size from which a file is known only by its hash.
const longestText = 256 << 10

var hashPattern = regexp.MustCompile(`[0-9a-f]{32,}`)

// withoutHashes is for names, since charms name things after keys and certificates that no seed decides.
func withoutHashes(name string) string { return hashPattern.ReplaceAllString(name, "HASH") }

// Holdings returns all that the charm keeps for a unit and for its application.
func (s *Site) Holdings(u *state.Unit) []status.Holding {
	all := s.records(u)
	if p := s.pods[u.Pod]; p != nil {
		for _, w := range p.Workloads {
			all = append(all, w.holdings(u)...)
		}
	}
	for i := range all {
		all[i].Name = withoutHashes(all[i].Name)
	}
	return all
}

// records returns the holdings that are with the controller.
func (s *Site) records(u *state.Unit) (all []status.Holding) {
	juju := u.AddressData()
	for _, m := range u.Memberships {
		own := m.Own(u.App)
		in := " in " + m.Ends[0].String()
		if !m.IsPeer() {
			in += " " + m.Ends[1].String()
		}
		add := func(whose string, values map[string]string) {
			for _, key := range slices.Sorted(maps.Keys(values)) {
				if values[key] != juju[key] {
					all = append(all, status.Holding{Name: "the key " + key + " of " + whose + in, Key: key, Value: values[key], Keeper: whose})
				}
			}
		}
		add(u.App.Name, own.Data.Values)
		add(u.Name(), own.Members[u.Name()].Data.Values)
	}
	for _, secret := range s.st.Secrets {
		if secret.OwnedBy(u) && secret.Label != "" {
			all = append(all, secretHolding(secret))
		}
	}
	for _, port := range u.Ports {
		all = append(all, status.Holding{Name: "the port " + port + " of " + u.Name(), Value: "open", Keeper: u.Name()})
	}
	return all
}

func secretHolding(secret *state.Secret) status.Holding {
	whose := secret.App.Name
	if secret.Unit != nil {
		whose = secret.Unit.Name()
	}
	var lines []string
	content := secret.Revisions[secret.Latest]
	for _, key := range slices.Sorted(maps.Keys(content)) {
		lines = append(lines, key+": "+content[key])
	}
	name := "the secret " + secret.Label + " of " + whose
	return status.Holding{Name: name, Key: "secret", Value: strings.Join(lines, "\n"), Keeper: whose, Kept: true}
}

func (w *Workload) holdings(u *state.Unit) (all []status.Holding) {
	if w.server == nil {
		return nil
	}
	in := " in " + w.Name + " of " + u.Name()
	for _, service := range w.server.Services() {
		// No layer can take a service out of the plan, so one that is stopped may be a leftover.
		all = append(all, status.Holding{Name: "the plan of the service " + service.Name + in, Value: service.Definition, Kept: !service.Running})
		if service.Running {
			all = append(all, status.Holding{Name: "the service " + service.Name + in, Value: "running"})
		}
	}
	var volume string
	for name, node := range w.root.All() {
		if node.Mounted && (volume == "" || !strings.HasPrefix(name, volume)) {
			volume = name + "/"
		}
		if isHeld(name, node) {
			kept := volume != "" && strings.HasPrefix(name, volume)
			all = append(all, status.Holding{Name: "the file " + name + in, Key: path.Base(name), Value: textOf(node), Kept: kept})
		}
	}
	for i := range all {
		all[i].Keeper = u.Name()
	}
	return all
}

func isHeld(name string, node *files.Node) bool {
	return !node.Mode.IsDir() && !strings.HasPrefix(name, "/tmp/")
}

// held returns a workload's holdings, and notes its files as written. Only hooks do, so that a look changes nothing.
func (s *session) held(w *Workload) []status.Holding {
	if w.server == nil {
		return nil
	}
	for name, node := range w.root.All() {
		if isHeld(name, node) {
			s.site.written[placedFile{s.unit.App, w.Name, name}] = true
		}
	}
	return w.holdings(s.unit)
}

func textOf(file *files.Node) string {
	if len(file.Data) > longestText || !utf8.Valid(file.Data) {
		return fmt.Sprintf("(bytes with the hash %016x)", xxhash.Sum64(file.Data))
	}
	return string(file.Data)
}

// surveyed is a workload as a hook found it.
type surveyed struct {
	server   *pebble.Server
	holdings []status.Holding
	services []pebble.Service
}

func (s *session) survey() []surveyed {
	all := make([]surveyed, len(s.Workloads))
	for i, w := range s.Workloads {
		if w.server != nil {
			all[i] = surveyed{w.server, s.held(w), w.server.Services()}
		}
	}
	return all
}

// compare publishes what the hook has done to each workload that has lived through it.
func (s *session) compare() {
	before := s.before
	for i, w := range s.Workloads {
		if before[i].server != nil && before[i].server != w.server {
			s.struck = workloadEnded
			continue
		}
		s.publishEffects(before[i].holdings, s.held(w))
		for _, was := range before[i].services {
			now := w.server.Services()
			j := slices.IndexFunc(now, func(service pebble.Service) bool { return service.Name == was.Name })
			if j >= 0 && was.Running && now[j].Running && now[j].Starts > was.Starts {
				s.publishEffect(status.Effect{
					Name: "the process of the service " + was.Name + " in " + w.Name + " of " + s.unit.Name(),
					Old:  new("start " + strconv.Itoa(was.Starts)), New: new("start " + strconv.Itoa(now[j].Starts)),
				})
			}
		}
	}
}

func (s *session) publishEffects(before, after []status.Holding) {
	old := map[string]*string{}
	for i := range before {
		old[before[i].Name] = &before[i].Value
	}
	for _, h := range after {
		if was := old[h.Name]; was == nil || *was != h.Value {
			s.publishEffect(status.Effect{Name: h.Name, Key: h.Key, Old: was, New: &h.Value})
		}
		delete(old, h.Name)
	}
	for _, h := range before {
		if old[h.Name] != nil {
			s.publishEffect(status.Effect{Name: h.Name, Key: h.Key, Old: old[h.Name]})
		}
	}
}

func (s *session) publishEffect(e status.Effect) {
	e.Application, e.Unit, e.Hook, e.Name = s.app.Name, s.unit.Name(), s.name, withoutHashes(e.Name)
	s.changed = true
	s.actor.Publish(e)
}

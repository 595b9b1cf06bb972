package charmpod

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/squall/squall/model/internal/pebble"
	"github.com/squall/squall/model/internal/script"
)

// This file tells a charm that counts on a Pebble layer of its image, as a rock has one, from a charm that has not
// added its own yet.

type unplanned struct {
	service string
	merged  bool
}

func (p programs) Unplanned(service string, merged bool) {
	p.unplanned = append(p.unplanned, unplanned{service, merged})
}

// missedService notes the gap, if there is one, and returns the service that the image may have.
func (w *Workload) missedService() string {
	if w.server == nil {
		return ""
	}
	services := w.server.Services()
	w.planned = w.planned || len(services) > 0
	for _, u := range w.unplanned {
		name := cmp.Or(u.service, w.Name)
		runs := slices.ContainsFunc(services, func(s pebble.Service) bool { return s.Running && s.Name == name })
		if runs || w.pod.script(w.Name).GivesLayers() || (!u.merged && (w.planned || w.pod.addsLayers())) {
			continue
		}
		w.pod.gap("it counts on a Pebble layer in the image of the container %s. For its squall.yaml: %s", w.Name, fmt.Sprintf(
			"workload: {%s: {files: {%s001-image.yaml: {services: {%s: {override: replace, command: %[3]s, startup: enabled}}}}}}",
			w.Name, script.LayersFolder, word(name)))
		return name
	}
	return ""
}

// assumeImageServices is for a hook that calls its own workload, and so takes it to be running.
func (p *Pod) assumeImageServices() {
	for _, w := range p.Workloads {
		if name := w.missedService(); name != "" && w.assumed == "" {
			w.assumed = name
			w.server.AssumeService(name, true)
		}
	}
}

// addsLayers leaves out the charm's libraries, whose layers are for log targets and the like.
func (p *Pod) addsLayers() bool {
	own := p.Charm.Program().Folder.Get("/src")
	if own == nil {
		return false
	}
	for name, file := range own.All() {
		if path.Ext(name) == ".py" && bytes.Contains(file.Data, []byte("add_layer")) {
			return true
		}
	}
	return false
}

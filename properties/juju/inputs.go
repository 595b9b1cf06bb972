package juju

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/manifest"
)

// open recognises what a path holds by its content.
func (l *loader) open(path string, overlays []string) (opening, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return l.lone(charm.ReadFolder(path))
	}
	data, err := document.ReadBytes(path)
	if err != nil {
		return opening{}, err
	}
	file, err := document.Parse(path, data)
	switch {
	case err == nil && manifest.Is(file):
		return l.openManifest(file)
	case err == nil && charm.IsBundle(file):
		commands, err := l.bundle(path, overlays)
		return opening{commands: commands}, err
	case charm.IsPodspec(path, data):
		return l.lone(charm.FromPodspec(path, data))
	case err != nil:
		return opening{}, err
	}
	cause := "not a bundle, a podspec or a Kubernetes manifest: it has no applications, containers or kind"
	switch root := file.Root(); {
	case root.Has("steps"):
		cause = "this is a scenario: play it with squall run"
	case root.Has("name") && charm.IsFolder(filepath.Dir(path)):
		cause = "this is one file of a charm: give its folder"
	}
	return opening{}, &document.Error{File: path, Line: file.Root().Line(), Cause: cause}
}

func (l *loader) lone(c *charm.Charm, err error) (opening, error) {
	if err != nil {
		return opening{}, err
	}
	return opening{commands: []model.Command{l.adopt(model.Command{Verb: model.Deploy, Charm: c, Units: 1})}}, nil
}

func (l *loader) openManifest(file *document.File) (opening, error) {
	m, err := l.manifests.Add(file)
	if err != nil {
		return opening{}, err
	}
	if len(m.Objects) == 0 {
		return opening{}, &document.Error{File: file.Name, Line: 1, Cause: "none of the manifest's kinds is simulated, so there is nothing to check"}
	}
	if added := m.AddNamespaces(status.ModelName); len(added) > 0 {
		l.warn(fmt.Sprintf("%s: assumed that the namespaces it uses exist: %s", file.Name, strings.Join(added, ", ")))
	}
	return opening{manifest: m}, nil
}

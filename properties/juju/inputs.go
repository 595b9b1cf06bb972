package juju

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/folder"
	"github.com/squall/squall/properties/internal/manifests"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/manifest"
)

// input is what one path holds: a manifest, or the commands that deploy it. If it is empty, applications are generated.
type input struct {
	commands []model.Command
	manifest *play.Manifest
	// twice is as in manifests.Subject.
	twice bool
	// spares and lone are as in [space].
	spares []spare
	lone   bool
}

func (in input) steps() (steps []play.Step) {
	if in.manifest != nil {
		steps = append(steps, play.Kubectl{Verb: "apply", Manifest: in.manifest}.Step())
	}
	for _, c := range in.commands {
		steps = append(steps, commandStep(c))
	}
	return steps
}

// subject returns what a search of the input plays.
func (in input) subject(o Options) subject.Subject {
	if in.manifest != nil {
		return manifests.Subject{
			Namespace: status.ModelName, Manifest: in.manifest, Twice: in.twice,
			Kubectl: slices.Contains(o.Commands, kubectl), Faults: o.Faults,
		}
	}
	return jujuSubject{
		release: o.Release, memo: &play.Memo{},
		space: space{commands: in.commands, spares: in.spares, lone: in.lone, verbs: o.Commands, faults: subject.Available(jujuSubject{}, o.Faults)},
	}
}

// open recognises what a path holds by its content.
func (l *loader) open(ctx context.Context, path string, overlays []string) (input, error) {
	switch info, err := os.Stat(path); {
	case charm.IsFolder(path) || charm.IsPacked(path):
		return l.lone(l.library.Read(path))
	case folder.Kustomization(path) != "":
		m, err := l.manifests.AddKustomization(path)
		return l.plain(ctx, path, m, err)
	case err == nil && info.IsDir():
		return l.openFolder(ctx, path)
	}
	data, err := document.ReadBytes(path)
	if err != nil {
		return input{}, err
	}
	file, err := document.Parse(path, data)
	switch {
	case err == nil && manifest.Is(file):
		return l.openManifest(ctx, file)
	case err == nil && charm.IsBundle(file):
		commands, err := l.bundle(path, overlays)
		return l.withPartners(input{commands: commands}), err
	case errors.Is(err, document.ErrLimit):
		return input{}, err
	case charm.IsPodspec(path, data):
		return l.lone(l.library.FromPodspec(path, data))
	case err != nil:
		return input{}, charm.AsTemplate(path, err)
	}
	cause := "not a bundle, a podspec or a Kubernetes manifest: it has no applications, containers or kind"
	switch root := file.Root(); {
	case root.Has("steps"):
		cause = "this is a scenario: play it with squall run"
	case root.Has("name") && charm.IsFolder(filepath.Dir(path)):
		cause = "this is one file of a charm: give its folder"
	}
	return input{}, &document.Error{File: path, Line: file.Root().Line(), Cause: cause}
}

func (l *loader) lone(c *charm.Charm, err error) (input, error) {
	if err != nil {
		return input{}, err
	}
	deploy := model.Command{Verb: model.Deploy, Charm: c, Units: 1}
	if c.RunsCode() {
		deploy = asLoneCode(deploy)
	}
	return l.withPartners(input{commands: []model.Command{l.adopt(deploy)}, lone: true}), nil
}

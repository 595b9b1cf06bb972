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
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/folder"
	"github.com/squall/squall/properties/internal/manifests"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/manifest"
)

// input is what one path holds: a scenario, a manifest, or the commands that deploy it. If it is empty, applications
// are generated.
type input struct {
	// name is the path, as messages give it.
	name     string
	commands []model.Command
	manifest *play.Manifest
	scenario *campaign.Scenario
	// twice is as in manifests.Subject.
	twice bool
	// spares and lone are as in [space].
	spares []spare
	lone   bool

	isBundle bool
	wanted   Wanted
	// charms holds all that it can deploy. refused says that its version of Juju takes none of them.
	charms  []*charm.Charm
	refused bool
}

// isPlain reports whether it is played without the model of Juju.
func (in input) isPlain() bool {
	return in.manifest != nil || (in.scenario != nil && play.NameOf(in.scenario.Subject) != "")
}

func (in input) steps() (steps []play.Step) {
	if in.scenario != nil {
		return in.scenario.Steps
	}
	if in.manifest != nil {
		steps = append(steps, play.Kubectl{Verb: "apply", Manifest: in.manifest}.Step())
	}
	for _, c := range in.commands {
		steps = append(steps, commandStep(c))
	}
	return steps
}

// subject returns what a search of the input plays.
func (in input) subject(o Options, backend play.Backend) subject.Subject {
	release := o.releaseOf(in)
	switch {
	case in.scenario != nil:
		return in.script(o, release, backend)
	case in.manifest != nil:
		return manifests.Subject{
			Namespace: status.ModelName, Manifest: in.manifest, Twice: in.twice,
			Kubectl: slices.Contains(o.Commands, kubectl), Faults: o.Faults,
		}
	}
	drawn := space{commands: in.commands, spares: in.spares, lone: in.lone, version: release.Version()}
	if !in.refused {
		drawn.verbs, drawn.faults = o.Commands, subject.Available(jujuSubject{}, o.Faults)
	}
	played := jujuSubject{release: release, memo: &play.Memo{}, space: drawn}
	if in.refused || in.wanted.Version != "" {
		return strategy.Input{Subject: played, Source: &play.Source{Name: in.name}}
	}
	return played
}

// stdinName stands for the path "-" in messages.
const stdinName = "standard input"

// open recognises what a path holds by its content.
func (l *loader) open(ctx context.Context, path string, all Inputs) (input, error) {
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
	return l.openContent(ctx, path, data, all)
}

func (l *loader) openStdin(ctx context.Context, all Inputs) (input, error) {
	data, err := document.ReadAll(stdinName, all.Stdin)
	if err != nil {
		return input{}, err
	}
	return l.openContent(ctx, stdinName, data, all)
}

func (l *loader) openContent(ctx context.Context, name string, data []byte, all Inputs) (input, error) {
	file, err := document.Parse(name, data)
	// A transcript may well show a status among its commands.
	isDeployment := func() bool {
		return !errors.Is(err, document.ErrLimit) && charm.IsDeployment(name, data) && !scenario.Deploys(name, data)
	}
	switch {
	case err == nil && manifest.Is(file):
		return l.openManifest(ctx, file)
	case err == nil && charm.IsBundle(file), isDeployment():
		return l.openBundle(name, data, all.Overlays)
	case scenario.Is(name, data):
		return l.openScenario(name, data, all)
	case errors.Is(err, document.ErrLimit):
		return input{}, err
	case charm.IsPodspec(name, data):
		return l.lone(l.library.FromPodspec(name, data))
	case err != nil:
		return input{}, charm.AsTemplate(name, err)
	case len(file.Documents) == 0 && name == stdinName:
		return input{}, &document.Error{File: name, Cause: "it is empty: did the command before the pipe fail?"}
	case len(file.Documents) == 0:
		return input{}, &document.Error{File: name, Cause: "it is empty: did the command that wrote it fail?"}
	}
	cause := "not a bundle, a podspec or a Kubernetes manifest: it has no applications, containers or kind. " +
		"Nor is it a scenario, a list of commands, juju status or Terraform's JSON"
	if file.Root().Has("name") && charm.IsFolder(filepath.Dir(name)) {
		cause = "this is one file of a charm: give its folder"
	}
	return input{}, &document.Error{File: name, Line: file.Root().Line(), Cause: cause}
}

// openBundle also takes a status, and Terraform's JSON.
func (l *loader) openBundle(name string, data []byte, overlays []string) (input, error) {
	bundle, err := l.library.ParseBundle(name, data, overlays...)
	if err != nil {
		return input{}, err
	}
	wanted := Wanted{Version: bundle.JujuVersion, Observed: true}
	return l.withPartners(input{commands: l.adoptBundle(bundle), isBundle: true, wanted: wanted}), nil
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

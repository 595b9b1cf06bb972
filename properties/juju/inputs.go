package juju

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// open recognises what a path holds by its content.
func (l *loader) open(path string, overlays []string) (input, error) {
	if info, err := os.Stat(path); (err == nil && info.IsDir()) || charm.IsPacked(path) {
		return l.lone(l.library.Read(path))
	}
	data, err := document.ReadBytes(path)
	if err != nil {
		return input{}, err
	}
	file, err := document.Parse(path, data)
	switch {
	case err == nil && manifest.Is(file):
		return l.openManifest(file)
	case err == nil && charm.IsBundle(file):
		commands, err := l.bundle(path, overlays)
		return input{commands: commands}, err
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
	return input{commands: []model.Command{l.adopt(model.Command{Verb: model.Deploy, Charm: c, Units: 1})}}, nil
}

func (l *loader) openManifest(file *document.File) (input, error) {
	m, err := l.manifests.Add(file)
	if err != nil {
		return input{}, err
	}
	if len(m.Objects) == 0 {
		return input{}, errors.New(strings.Join(append(m.Warnings, file.Name+": there is nothing left to check"), "\n"))
	}
	if added := m.AddNamespaces(status.ModelName); len(added) > 0 {
		l.warn(fmt.Sprintf("%s: assumed that the namespaces it uses exist: %s", file.Name, strings.Join(added, ", ")))
	}
	return input{manifest: m}, rehearse(m, file.Name)
}

// rehearse applies a manifest once. If the server refused an object, every run would pass for want of it.
func rehearse(m *play.Manifest, file string) error {
	trial := play.Case{Subject: jujuSubject{}}
	for _, o := range m.Objects {
		one := &play.Manifest{Content: manifest.Content{Objects: []kind.Object{o}}}
		trial.Steps = append(trial.Steps, play.Kubectl{Verb: "apply", Manifest: one}.Step())
	}
	result, err := play.Play(context.Background(), trial, play.Options{})
	if err != nil {
		return err
	}
	var errs []error
	for _, refusal := range result.Refusals {
		errs = append(errs, &document.Error{File: file, Line: m.Lines[m.Objects[refusal.Step]], Cause: refusal.Reason})
	}
	return errors.Join(errs...)
}

package juju

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/folder"
	"github.com/squall/squall/properties/internal/manifests"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/document"
)

func (l *loader) openManifest(ctx context.Context, file *document.File) (input, error) {
	m, err := l.manifests.Add(file)
	return l.plain(ctx, file.Name, m, err)
}

func (l *loader) openFolder(ctx context.Context, dir string) (input, error) {
	if err := charm.TerraformFolder(dir); err != nil {
		return input{}, err
	}
	m, err := l.manifests.AddFolder(dir)
	if errors.Is(err, folder.ErrEmpty) {
		_, notCharm := l.library.Read(dir)
		err = fmt.Errorf("%w\n%w", notCharm, err)
	}
	return l.plain(ctx, dir, m, err)
}

// plain tries out a manifest that has been read, or returns the error of that reading.
func (l *loader) plain(ctx context.Context, name string, m *play.Manifest, err error) (input, error) {
	if err != nil {
		return input{}, err
	}
	if len(m.Objects) == 0 {
		return input{}, errors.New(strings.Join(append(m.Warnings, name+": there is nothing left to check"), "\n"))
	}
	plain := manifests.Subject{Namespace: status.ModelName, Manifest: m}
	warnings, err := plain.Prepare(ctx, play.Backend{Kubernetes: l.kubernetes, Nodes: l.nodes}, name, &l.ignored)
	l.warn(warnings...)
	return input{manifest: m, twice: plain.Twice}, err
}

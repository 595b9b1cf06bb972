package juju

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
)

// ControllerOptions hold what all of a [Controller]'s models share.
//
// Deprecated: it is exported only for Squall's own use.
type ControllerOptions struct {
	// Inputs has no paths.
	Inputs  Inputs
	Release model.Release
	// Assume names the charms for which a stand-in may be deployed.
	Assume []string
	// Faults is nil for all.
	Faults []faults.Fault
	Known  []report.Known
	Seed   uint64
}

// Controller starts [Live] models, and keeps their charms warm. It is not safe for concurrent use.
//
// Deprecated: it is exported only for Squall's own use.
type Controller struct {
	options ControllerOptions
	// charms holds those that have been read, by fingerprint.
	charms map[string]*charm.Charm
	// held ends the interpreters of each charm that has been prepared.
	held  map[*charm.Charm]func()
	memos map[string]*play.Memo
}

// NewController checks the options.
//
// Deprecated: it is exported only for Squall's own use.
func NewController(o ControllerOptions) (*Controller, error) {
	if _, err := o.Inputs.loader(); err != nil {
		return nil, err
	}
	return &Controller{
		options: o, charms: map[string]*charm.Charm{}, held: map[*charm.Charm]func(){}, memos: map[string]*play.Memo{},
	}, nil
}

// Widen adds folders of charms, and names that may be assumed.
func (c *Controller) Widen(folders, assume []string) error {
	if _, err := charm.NewLibrary(folders...); err != nil {
		return err
	}
	c.options.Inputs.Charms = union(c.options.Inputs.Charms, folders)
	c.options.Assume = union(c.options.Assume, assume)
	return nil
}

// Close ends the charms' interpreters. The models must have been closed.
func (c *Controller) Close() {
	for _, release := range c.held {
		release()
	}
	clear(c.held)
}

func (c *Controller) backend() play.Backend {
	return Options{}.backend(c.options.Inputs.Kubernetes, c.options.Inputs.Nodes)
}

// known returns the charm that was read before with the same content, whose interpreters are warm.
func (c *Controller) known(read *charm.Charm) *charm.Charm {
	sum := c.fingerprint(read)
	if c.charms[sum] == nil {
		c.charms[sum] = read
	}
	return c.charms[sum]
}

func (c *Controller) fingerprint(of *charm.Charm) string {
	for sum, known := range c.charms {
		if known == of {
			return sum
		}
	}
	sum, files := sha256.New(), of.Files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, _ = fmt.Fprintf(sum, "%q %d %s", name, len(files[name]), files[name])
	}
	return string(sum.Sum(nil))
}

// prepare builds a charm's environment once.
func (c *Controller) prepare(ctx context.Context, code *charm.Charm) (warnings []string, err error) {
	if c.held[code] != nil {
		return nil, nil
	}
	warnings, err = code.Prepare(ctx, c.options.Inputs.Venv, c.options.Inputs.Progress)
	if err == nil {
		c.held[code] = code.Program().Hold()
	}
	return warnings, err
}

// memo returns the fresh starts of the models that have the same charms under the same names.
func (c *Controller) memo(charms string) *play.Memo {
	if c.memos[charms] == nil {
		c.memos[charms] = &play.Memo{}
	}
	return c.memos[charms]
}

// Package program is a charm's own code, ready to be run: its files, its Python environment and its interpreters.
package program

import (
	"context"
	"io"
	"sync"

	"github.com/squall/squall/model/internal/sandbox"
	"github.com/squall/squall/model/internal/source"
)

// Program is shared by all the worlds that deploy its charm.
type Program struct {
	*source.Code
	pool *sandbox.Pool

	mutex   sync.Mutex
	holders int
}

// Prepare finds or builds the environment, and returns what it assumed. It runs nothing of the charm's.
func (p *Program) Prepare(ctx context.Context, venv string, progress io.Writer) (warnings []string, err error) {
	if p.pool != nil {
		return nil, nil
	}
	if err := sandbox.Check(); err != nil {
		return nil, err
	}
	found, err := p.Environment(ctx, source.Options{Venv: venv, Progress: progress})
	if err != nil {
		return nil, err
	}
	python := sandbox.Python{Executable: found.Executable, Prefix: found.Prefix, Packages: found.Packages}
	p.pool = sandbox.NewPool(sandbox.Program{Source: p.Folder, Entry: p.Entry, Python: python}, sandbox.Limits{})
	return found.Warnings, nil
}

// Pool returns nil until the program is prepared.
func (p *Program) Pool() *sandbox.Pool { return p.pool }

// Hold keeps the interpreters warm. They end when the last holder lets go.
func (p *Program) Hold() (release func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.holders++
	return func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.holders--
		if p.holders == 0 && p.pool != nil {
			p.pool.Close()
		}
	}
}

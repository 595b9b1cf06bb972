package sandbox

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// Pool runs the hooks of one charm. It is safe for concurrent use.
type Pool struct {
	program Program
	limits  Limits
	view    view

	planning sync.Mutex
	planned  bool
	// plan tells a zygote what to import ahead of the hooks. Only the runner reads it.
	plan string

	slots [HashSeeds]struct {
		sync.Mutex
		zygote *zygote
	}
}

// NewPool returns a pool that has started nothing yet.
func NewPool(p Program, l Limits) *Pool {
	p.Source = withDispatch(p)
	prefix := p.Python.Prefix
	shown := viewOf(prefix+"/bin", prefix+"/lib", prefix+"/lib64", p.Python.Executable)
	return &Pool{program: p, limits: l.withDefaults(), view: shown}
}

// Close ends every process. A later Run starts them again.
func (p *Pool) Close() {
	var stopping sync.WaitGroup
	for i := range p.slots {
		slot := &p.slots[i]
		stopping.Go(func() {
			slot.Lock()
			defer slot.Unlock()
			if slot.zygote != nil {
				slot.zygote.stop(10 * time.Second)
				slot.zygote = nil
			}
		})
	}
	stopping.Wait()
}

// Run runs a hook to its end. An error is Squall's own failure, never the charm's.
func (p *Pool) Run(h Hook, w World) (exit Exit, err error) {
	if err := Check(); err != nil {
		return Exit{}, err
	}
	if h.HashSeed < 0 || h.HashSeed >= HashSeeds {
		return Exit{}, fmt.Errorf("hash seed %d is not from 0 to %d", h.HashSeed, HashSeeds-1)
	}
	z, err := p.zygoteFor(h.HashSeed)
	if err != nil {
		return Exit{}, err
	}
	s := newSession(p, h, w)
	// This is deferred because the World may panic.
	defer func() { exit, err = s.finish() }()
	s.run(z)
	return
}

func (p *Pool) zygoteFor(hashSeed int) (*zygote, error) {
	slot := &p.slots[hashSeed]
	slot.Lock()
	defer slot.Unlock()
	if slot.zygote != nil {
		if !slot.zygote.hasEnded() {
			return slot.zygote, nil
		}
		slot.zygote.stop(0)
		slot.zygote = nil
	}
	plan, err := p.importPlan()
	if err != nil {
		return nil, err
	}
	slot.zygote, _, err = p.startZygote(hashSeed, false, plan)
	if errors.Is(err, errImport) && plan != "" {
		slot.zygote, _, err = p.startZygote(hashSeed, false, "")
	}
	return slot.zygote, err
}

// importPlan probes the charm once. If its imports crash or hang, the plan is empty, and each hook meets that itself.
func (p *Pool) importPlan() (string, error) {
	p.planning.Lock()
	defer p.planning.Unlock()
	if p.planned || p.program.Entry == "" {
		return p.plan, nil
	}
	probe, plan, err := p.startZygote(0, true, "")
	if err == nil {
		probe.stop(time.Second)
	} else if !errors.Is(err, errImport) {
		return "", err
	}
	p.plan, p.planned = plan, true
	return plan, nil
}

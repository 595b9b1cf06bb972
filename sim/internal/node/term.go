package node

import "github.com/squall/squall/sim"

// Trap sets what a program does on SIGTERM, or with nil has it end by itself.
func (r *Runtime) Trap(program *sim.Actor, f func()) {
	if r.traps == nil {
		r.traps = map[*sim.Actor]func(){}
	}
	if _, known := r.traps[program]; !known {
		program.OnExit(func(error) { delete(r.traps, program) })
	}
	r.traps[program] = f
}

// signal sends SIGTERM to those of the containers that trap it.
func (p *podWorker) signal(containers []*container) {
	for _, c := range containers {
		if trap := p.node.runtime.traps[c.process]; trap != nil {
			trap()
		}
	}
}

// stop ends the containers, and reports whether all have. One that traps SIGTERM has until the grace period is over.
func (p *podWorker) stop(containers []*container) bool {
	stopped := true
	for _, c := range containers {
		if p.node.runtime.traps[c.process] != nil && !p.due(p.killAt) {
			stopped = false
		} else {
			c.kill()
		}
	}
	return stopped
}

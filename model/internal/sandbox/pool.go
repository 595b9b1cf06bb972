package sandbox

// Check reports whether this machine can make a sandbox.
func Check() error { return ErrUnavailable }

// Pool runs the hooks of one charm. It is safe for concurrent use.
type Pool struct {
	program Program
	limits  Limits
}

// NewPool returns a pool that has started nothing yet.
func NewPool(p Program, l Limits) *Pool { return &Pool{program: p, limits: l} }

// Close ends every process. A later Run starts them again.
func (p *Pool) Close() {}

// Run runs a hook to its end. An error is Squall's own failure, never the charm's.
func (p *Pool) Run(h Hook, w World) (Exit, error) { return Exit{}, Check() }

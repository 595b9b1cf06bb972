// Package errand lets a world in a synctest bubble use a real server.
//
// The goroutines, channels and timers that are made in a bubble belong to it, and run on its clock. So
// whatever touches the network or the wall clock is an errand, which a goroutine outside the bubble runs.
package errand

import (
	"os"

	"github.com/squall/squall/sim"
)

// Clock is the clock of a world in a bubble.
type Clock interface {
	sim.Clock
	Errands() *Runner
}

// Runner carries errands out of one bubble, one at a time.
type Runner struct {
	errands  chan func()
	finished chan struct{}
	// The world waits on a pipe, not on a channel. Under squall test a wait on a channel would end its
	// turn, and the server's speed would then decide in which order the bubble's goroutines run.
	reader, writer *os.File
	onAbandon      func()
}

// NewRunner must be called outside the bubble.
func NewRunner() *Runner {
	return &Runner{errands: make(chan func(), 1), finished: make(chan struct{}, 1)}
}

// Open must be called before the first errand.
func (r *Runner) Open() (err error) {
	if r.reader == nil {
		r.reader, r.writer, err = os.Pipe()
	}
	return err
}

// Run has f called outside the bubble, and waits for it. The bubble's time stands still meanwhile.
// A nil runner is that of a world in no bubble, and just calls f.
func (r *Runner) Run(f func()) {
	if r == nil {
		f()
		return
	}
	r.errands <- func() {
		f()
		r.finished <- struct{}{}
		_, _ = r.writer.Write([]byte{0}) // The pipe is empty, and both its ends are open.
	}
	_, _ = r.reader.Read(make([]byte, 1))
	<-r.finished
}

// Waiting receives the errands, for a goroutine outside the bubble to call.
func (r *Runner) Waiting() <-chan func() { return r.errands }

// OnAbandon has f called if the bubble is given up. It must be called from within an errand.
func (r *Runner) OnAbandon(f func()) { r.onAbandon = f }

// Abandon says that no more errands will be run. A world that wakes up later waits at its next for good.
func (r *Runner) Abandon() {
	if r.onAbandon != nil {
		r.onAbandon()
	}
}

// Close is called once the bubble has ended.
func (r *Runner) Close() {
	if r.reader != nil {
		_, _ = r.reader.Close(), r.writer.Close() // Nothing is in the pipe to lose.
	}
}

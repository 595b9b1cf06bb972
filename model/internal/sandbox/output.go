package sandbox

import (
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// output collects a hook's stdout and stderr, and counts them with its log lines against one limit.
type output struct {
	pipes   [2]*os.File
	texts   [2]strings.Builder
	reading sync.WaitGroup
	left    atomic.Int64
	// full gets a value when the limit is passed.
	full chan struct{}
}

func readOutput(stdout, stderr *os.File, limit int64) *output {
	o := &output{pipes: [2]*os.File{stdout, stderr}, full: make(chan struct{}, 1)}
	o.left.Store(limit)
	for i, pipe := range o.pipes {
		o.reading.Go(func() { o.collect(pipe, &o.texts[i]) })
	}
	return o
}

func (o *output) collect(pipe io.Reader, text *strings.Builder) {
	buffer := make([]byte, 4096)
	for !o.passed() {
		n, err := pipe.Read(buffer)
		text.Write(buffer[:o.spend(n)])
		if err != nil {
			return
		}
	}
}

// spend counts n bytes, and returns how many of them are within the limit.
func (o *output) spend(n int) int {
	left := o.left.Add(-int64(n))
	if left >= 0 {
		return n
	}
	select {
	case o.full <- struct{}{}:
	default:
	}
	return int(max(0, int64(n)+left))
}

func (o *output) passed() bool { return o.left.Load() < 0 }

// wait returns all that was written, once the hook's processes have closed the pipes or have been killed.
func (o *output) wait() (stdout, stderr string) {
	giveUp := time.AfterFunc(10*time.Second, func() { closeAll(o.pipes[:]...) })
	defer giveUp.Stop()
	o.reading.Wait()
	closeAll(o.pipes[:]...)
	return o.texts[0].String(), o.texts[1].String()
}

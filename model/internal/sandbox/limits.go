package sandbox

import (
	"cmp"
	"fmt"
	"time"
)

// Limits caps what one hook can use. A zero field takes the default.
type Limits struct {
	// Memory (2 GiB for each process), Disk (64 MiB) and Output (1 MiB) are in bytes.
	Memory, Disk, Output int64
	// Time (20 s) is the real time that is spent waiting for the hook.
	Time time.Duration
}

const (
	maxCalls = 20_000
	maxFiles = 20_000
	maxDepth = 100
	// maxProcesses counts the processes and threads of all the hooks of one zygote.
	maxProcesses = 2048
	// maxConnections is how many connections a hook's processes can have open to each real socket.
	maxConnections = 64
)

func (l Limits) withDefaults() Limits {
	return Limits{
		Memory: cmp.Or(l.Memory, 2<<30),
		Disk:   cmp.Or(l.Disk, 64<<20),
		Output: cmp.Or(l.Output, 1<<20),
		Time:   cmp.Or(l.Time, 20*time.Second),
	}
}

// message is the size of the largest message, which is enough to send any file.
func (l Limits) message() int64 { return l.Disk + 16<<20 }

func (l Limits) passedMemory() string {
	return "the hook passed its limit of " + size(l.Memory) + " of memory"
}

func (l Limits) passedDisk() string {
	return fmt.Sprintf("the hook passed its limit of %s of disk, in at most %d files", size(l.Disk), maxFiles)
}

func (l Limits) passedOutput() string {
	return "the hook passed its limit of " + size(l.Output) + " of output and log lines"
}

func (l Limits) passedTime() string {
	return fmt.Sprintf("the hook passed its limit of %s of real time", l.Time)
}

func (l Limits) passedMessage() string {
	return "the hook passed its limit of " + size(l.message()) + " for one request"
}

func passedCalls() string {
	return fmt.Sprintf("the hook passed its limit of %d hook tools, requests and sleeps", maxCalls)
}

func size(n int64) string {
	unit := "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if n%1024 != 0 {
			break
		}
		n, unit = n/1024, larger
	}
	return fmt.Sprintf("%d %s", n, unit)
}

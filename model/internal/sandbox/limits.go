package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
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
	// maxProcesses counts a hook's processes and threads. Go checks it at intervals, since root has no such rlimit.
	maxProcesses = 256
	countEvery   = 100 * time.Millisecond
	// maxAllProcesses is the rlimit, which all the hooks of one zygote share.
	maxAllProcesses = 4096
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

func passedProcesses() string {
	return fmt.Sprintf("the hook passed its limit of %d processes and threads", maxProcesses)
}

// hasMoreThreads reports whether a process and all that descend from it have more threads than the limit.
func hasMoreThreads(pid, limit int) bool {
	for queue := []string{strconv.Itoa(pid)}; len(queue) > 0 && limit >= 0; queue = queue[1:] {
		tasks := "/proc/" + queue[0] + "/task/"
		threads, _ := os.ReadDir(tasks)
		limit -= len(threads)
		for _, thread := range threads {
			children, _ := os.ReadFile(tasks + thread.Name() + "/children")
			queue = append(queue, strings.Fields(string(children))...)
		}
	}
	return limit < 0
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

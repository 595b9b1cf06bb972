package wire

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

const (
	// forkedOnly is the kernel's flag PF_FORKNOEXEC, which a subshell has.
	forkedOnly = 0x40
	watchEvery = 100 * time.Millisecond
)

// wrappers start one command, and end with it. A script named juju is one.
var wrappers = []string{"timeout", "xargs", "time", "sudo", "watch", "strace", "go", "juju", "squall"}

// Owner is a process whose end is that of a server.
type Owner struct {
	PID int
	// started tells it from a later process with the same id.
	started uint64
}

func stat(pid int) (procfs.ProcStat, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return process.Stat()
}

// FindOwner returns a process that is running.
func FindOwner(pid int) (Owner, error) {
	s, err := stat(pid)
	if err != nil || s.State == "Z" {
		return Owner{}, fmt.Errorf("there is no process %d to own the models", pid)
	}
	return Owner{pid, s.Starttime}, nil
}

// Ancestors returns this process's, from its parent on, and the one to own a new server: the nearest that outlasts the call.
func Ancestors() (all []Owner, nearest Owner) {
	for pid := os.Getppid(); pid > 0; {
		s, err := stat(pid)
		if err != nil {
			break
		}
		all = append(all, Owner{pid, s.Starttime})
		if nearest.PID == 0 && (s.PPID == 0 || s.Flags&forkedOnly == 0 && !slices.Contains(wrappers, s.Comm)) {
			nearest = all[len(all)-1]
		}
		pid = s.PPID
	}
	return all, nearest
}

// Server is the name of the server that starts by itself for this owner.
func (o Owner) Server() string { return fmt.Sprintf("%d-%d", o.PID, o.started) }

// Await returns when the owner has ended, or ctx has.
func (o Owner) Await(ctx context.Context) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if now, _ := FindOwner(o.PID); now != o {
				return
			}
		}
	}
}

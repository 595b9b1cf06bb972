package host

import (
	"context"
	"runtime/pprof"
	"sync"
	"unsafe"
)

// lineages finds a process by its goroutines' profiler labels, which are all that a goroutine inherits.
var lineages sync.Map

// goroutineLabels has no public form. The runtime promises to keep it, in go.dev/issue/67401.
//
//go:linkname goroutineLabels runtime/pprof.runtime_getProfLabel
func goroutineLabels() unsafe.Pointer

// claimGoroutine makes the calling goroutine the process's, with all that it goes on to start.
func (p *process) claimGoroutine() {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("process", p.Name)))
	lineages.Store(goroutineLabels(), p)
}

// currentProcess returns the process that the calling goroutine descends from, or nil. The line is lost in
// a function of time.AfterFunc, and where a program sets labels of its own.
func currentProcess() *process {
	found, _ := lineages.Load(goroutineLabels())
	p, _ := found.(*process)
	return p
}

// forgetGoroutines is called when the processes' goroutines have had their time to end.
func (h *Host) forgetGoroutines() {
	lineages.Range(func(labels, p any) bool {
		if p.(*process).host == h {
			lineages.Delete(labels)
		}
		return true
	})
}

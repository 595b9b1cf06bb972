package host

import (
	"errors"
	"fmt"
	"runtime"

	"k8s.io/klog/v2"
)

var errLostElection = errors.New("it returned after it had lost its lease")

// hasReturned is told how Start ended. nil ends nothing, unless it is how a main ends once it leads no more.
func (p *process) hasReturned(err error) {
	p.host.note(func() {
		if err == nil && p.hasLostElection() {
			err = errLostElection
		}
		if err != nil {
			p.actor.Kill(err)
		}
	})
}

// catchExits has klog.Fatal and klog.FlushAndExit end only the simulated process that calls them.
func catchExits() {
	exit := klog.OsExit
	klog.OsExit = func(code int) {
		p := currentProcess()
		if p == nil {
			exit(code)
			return
		}
		p.hasReturned(fmt.Errorf("exit status %d", code))
		runtime.Goexit()
	}
}

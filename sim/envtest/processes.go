package envtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// processes are servers that start and stop together.
type processes struct {
	*workspace
	names    []string
	commands []*exec.Cmd
	running  sync.WaitGroup
	// ended names one that is no longer running.
	ended atomic.Pointer[string]
}

func (p *processes) start(name string, args ...string) error {
	log, err := os.Create(p.path(name + ".log"))
	if err != nil {
		return err
	}
	command := exec.Command(filepath.Join(p.binaries, name), args...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, ownGroup()
	if err = command.Start(); err == nil {
		p.names, p.commands = append(p.names, name), append(p.commands, command)
		err = p.watch(name, command.Process)
		p.running.Go(func() {
			_ = command.Wait() // Any end is too early, unless it was asked for.
			_ = os.Remove(p.path(name + ".pid"))
			p.ended.Store(&name)
		})
	}
	return errors.Join(err, log.Close())
}

func (p *processes) stop() {
	if p == nil {
		return
	}
	for _, command := range p.commands {
		// Their state is thrown away, and they may have ended already.
		_ = command.Process.Kill()
	}
	p.running.Wait()
}

func (p *processes) failure() error {
	if p == nil || p.ended.Load() == nil {
		return nil
	}
	return errors.New(*p.ended.Load() + " has ended" + p.lastWords())
}

func (p *processes) lastWords() (text string) {
	for _, name := range p.names {
		log, _ := os.ReadFile(p.path(name + ".log"))
		text += fmt.Sprintf("\n%s: ...%s", name, log[max(0, len(log)-500):])
	}
	return text
}

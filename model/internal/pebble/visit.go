package pebble

import (
	"path"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/shell"
)

// This file is the container as a user finds it, who comes in by Kubernetes and not by Pebble.

// Visit runs a line of shell. It also returns the commands that had no answer, and the paths that the image might have held.
func (s *Server) Visit(line string, sleep func(time.Duration)) (out Output, unanswered [][]string, missed []string) {
	s.settle()
	// Juju's mounts are there only for a visit, so that they are not taken for files of the charm's.
	if root := s.disk.Root; root.Children["charm"] == nil {
		root.Put("/charm/bin/pebble", &files.Node{Mode: 0o755})
		root.Put("/charm/container/pebble", files.NewFolder())
		root.Put("/charm/container/pebble.socket", files.NewFile(nil))
		defer delete(root.Children, "charm")
	}
	command := shell.Command{Args: []string{"sh", "-c", line}, Folder: "/", Disk: s.disk, Environment: map[string]string{"HOME": "/root"}}
	command.Script = func(args []string) (shell.Output, bool) {
		if scripted, ok := s.scripted(args); ok || path.Base(args[0]) != "pebble" {
			return scripted, ok
		}
		inner := command
		inner.Args = executed(args[1:])
		if inner.Args == nil {
			said, ok := s.client(args[1:], sleep)
			return shell.Output(said), ok
		}
		inner.Script = s.scripted
		ran, more := inner.Run()
		unanswered = append(unanswered, more...)
		return ran, true
	}
	ran, more := command.Run()
	return Output(ran), append(unanswered, more...), s.commitVisit()
}

// executed returns the command of a pebble exec that has no options, or nil.
func executed(args []string) []string {
	if len(args) < 2 || args[0] != "exec" {
		return nil
	}
	command := args[1:]
	if len(command) > 1 && command[0] == "--" {
		command = command[1:]
	}
	if strings.HasPrefix(command[0], "-") {
		return nil
	}
	return command
}

// commitVisit keeps the paths that a user has missed from being held against the next hook.
func (s *Server) commitVisit() (missed []string) {
	s.disk.Missing = func(name string, _ bool) { missed = append(missed, name) }
	s.disk.Commit()
	s.disk.Missing = s.options.Workload.Missing
	return missed
}

// Upload writes a file.
func (s *Server) Upload(name string, data []byte) error {
	e, err := s.disk.Open(name, 0o644)
	if err == nil {
		err = s.disk.Write(e.Node, data)
	}
	if err != nil {
		s.disk.Rollback()
		return pathError("open", name, err)
	}
	s.commitVisit()
	return nil
}

// File returns what is at a path, or nil. unsure says that the image might have something there.
func (s *Server) File(name string) (node *files.Node, unsure bool) {
	e, err := s.disk.Stat(name)
	if err == nil {
		return e.Node, false
	}
	s.disk.Miss(e, false)
	return nil, len(s.commitVisit()) > 0
}

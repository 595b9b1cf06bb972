// Package shell runs the commands that charms use on files, as GNU's tools and a POSIX shell would, on a disk in
// memory. It never guesses: a command with an option or syntax that it lacks is unanswered, and has no effect.
package shell

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

// Output is what a command printed, and its exit code.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Command is a command line and its surroundings.
type Command struct {
	Args        []string
	Folder      string
	Environment map[string]string
	// Combined sends the errors to standard output.
	Combined bool
	Disk     *disk.Disk
	// Script is asked first about each command.
	Script func(args []string) (Output, bool)
}

// Run runs the command, and returns with its output the commands that nothing answered.
func (c Command) Run() (output Output, unanswered [][]string) {
	var stdout, stderr stream
	p := process{job: &job{Command: c}, folder: c.Folder, env: c.Environment, stdout: &stdout, stderr: &stderr}
	if c.Combined {
		p.stderr = &stdout
	}
	code := p.spawn(c.Args)
	if p.refused || stdout.overflowed || stderr.overflowed {
		c.Disk.Rollback()
		return Output{}, [][]string{c.Args}
	}
	return Output{string(stdout.data), string(stderr.data), code}, p.unanswered
}

// job is what the processes of one command share.
type job struct {
	Command
	unanswered [][]string
	spawned    int
	// refused says that something is not implemented, so that all must be undone.
	refused bool
}

type process struct {
	*job
	name, folder   string
	env            map[string]string
	stdout, stderr *stream
	depth, code    int
}

// stream collects what is printed. If it is redirected to a file, that is written when the command ends.
type stream struct {
	data       []byte
	file       *files.Node
	overflowed bool
}

func (s *stream) print(text string) {
	if len(s.data)+len(text) > disk.Capacity {
		s.overflowed = true
		return
	}
	s.data = append(s.data, text...)
}

// These bound find -exec and sh -c, which can nest and multiply.
const (
	maxDepth   = 16
	maxSpawned = 100_000
)

// spawn runs a command as a child, and returns its exit code.
func (p process) spawn(args []string) int {
	p.name, p.code = args[0], 0
	p.depth++
	p.spawned++
	if p.refused || p.depth > maxDepth || p.spawned > maxSpawned {
		p.refuse()
		return 0
	}
	if output, ok := p.Script(args); ok {
		p.stdout.print(output.Stdout)
		p.stderr.print(output.Stderr)
		return output.Code
	}
	if run := builtin(path.Base(args[0])); run != nil {
		run(&p, args[1:])
	} else {
		p.unanswered = append(p.unanswered, args)
	}
	return p.code
}

func builtin(name string) func(*process, []string) {
	return map[string]func(*process, []string){
		"[": bracket, "bash": sh, "cat": cat, "chgrp": chgrp, "chmod": chmod, "chown": chown, "cp": cp, "echo": echo,
		"find": find, "ln": ln, "ls": ls, "mkdir": mkdir, "mv": mv, "rm": rm, "rmdir": rmdir, "sh": sh, "tar": untar,
		"test": test, "touch": touch, "true": succeed, "update-ca-certificates": succeed,
		"false": func(p *process, _ []string) { p.code = 1 },
	}[name]
}

func succeed(*process, []string) {}

func (j *job) refuse() { j.refused = true }

// fail prints an error and sets the exit code to 1.
func (p *process) fail(format string, args ...any) {
	p.stderr.print(p.name + ": " + fmt.Sprintf(format, args...) + "\n")
	p.code = 1
}

// check reports whether a call went well. If not, it fails with what was tried and the reason.
func (p *process) check(err error, format string, args ...any) bool {
	if err != nil {
		p.fail("%s: %s", fmt.Sprintf(format, args...), reason(err))
	}
	return err == nil
}

// reason returns an error as the C library words it.
func reason(err error) string { return strings.ToUpper(err.Error()[:1]) + err.Error()[1:] }

// abs returns the absolute path of an argument.
func (p *process) abs(name string) string {
	if name == "" || path.IsAbs(name) {
		return name
	}
	// A process's folder exists, so the image has it. If it was removed, the path's lookup fails.
	_, _ = p.Disk.Folder(p.folder)
	return disk.Join(p.folder, name)
}

// look finds an argument, and reports it as missed if nothing is there.
func (p *process) look(name string, follow, folder bool) (disk.Entry, error) {
	stat := p.Disk.Lstat
	if follow {
		stat = p.Disk.Stat
	}
	e, err := stat(p.abs(name))
	if errors.Is(err, disk.ErrNotFound) {
		p.Disk.Miss(e, folder || strings.HasSuffix(name, "/"))
	}
	for _, s := range []*stream{p.stdout, p.stderr} {
		// The command would see its own output, which is not in the file yet.
		if s.file != nil && s.file == e.Node && len(s.data) > 0 {
			p.refuse()
		}
	}
	return e, err
}

// options holds the options that were given, by their long names.
type options map[string]string

func (o options) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, given := o[name]
		return given
	})
}

// parse reads GNU-style options, and returns the operands. A spec is "long/s", with "=" at its end if it takes a
// value. With an unknown option the job is refused, and ok is false.
func (p *process) parse(args []string, specs ...string) (given options, operands []string, ok bool) {
	flags := pflag.NewFlagSet(p.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, spec := range specs {
		names, valued := strings.CutSuffix(spec, "=")
		long, short, _ := strings.Cut(names, "/")
		if valued {
			flags.StringP(long, short, "", "")
		} else {
			flags.BoolP(long, short, false, "")
		}
	}
	given = options{}
	err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		repeated := given.has(flag.Name) && given[flag.Name] != value
		if repeated || flag.NoOptDefVal != "" && value != flag.NoOptDefVal {
			return errors.ErrUnsupported
		}
		given[flag.Name] = value
		return nil
	})
	if err != nil {
		p.refuse()
	}
	return given, flags.Args(), err == nil
}

// needs reports whether there are enough operands. If not, it fails with GNU's hint.
func (p *process) needs(operands []string, count int, first, later string) bool {
	if len(operands) >= count {
		return true
	}
	missing := first
	if len(operands) > 0 {
		missing = fmt.Sprintf(later, operands[0])
	}
	p.fail("missing %s\nTry '%s --help' for more information.", missing, p.name)
	return false
}

// dotted reports whether a path ends in "." or "..".
func dotted(name string) bool {
	return name != "" && (path.Base(name) == "." || path.Base(name) == "..")
}

// slashedLink reports whether a path is a link's with a slash after it. Each tool has its own way with those.
func (p *process) slashedLink(name string) bool {
	return strings.HasSuffix(name, "/") && p.isLink(strings.TrimRight(name, "/"))
}

func (p *process) isLink(name string) bool {
	e, _ := p.Disk.Lstat(p.abs(name))
	return e.IsLink()
}

package shell

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

const (
	umask      fs.FileMode = 0o022
	folderMode             = fs.ModeDir | 0o755
	linkMode               = fs.ModeSymlink | 0o777
)

func mkdir(p *process, args []string) {
	given, names, ok := p.parse(args, "parents/p", "mode/m=")
	if !ok || !p.needs(names, 1, "operand", "") {
		return
	}
	mode := folderMode
	if given.has("mode") {
		mode, ok = changeMode(given["mode"], fs.ModeDir|0o777)
		if !ok {
			p.refuse()
			return
		}
	}
	for _, name := range names {
		if given.has("parents") {
			failed, err := p.makeParents(name)
			if !p.check(err, "cannot create directory ‘%s’", failed) {
				continue
			}
			e, err := p.Disk.Stat(p.abs(name))
			if e.IsFolder() {
				continue
			}
			if errors.Is(err, disk.ErrLoop) {
				p.check(err, "cannot stat ‘%s’", name)
				continue
			}
		}
		_, err := p.Disk.Create(p.abs(name), mode, nil)
		p.check(err, "cannot create directory ‘%s’", name)
	}
}

// makeParents makes the folders on the way to a path. With an error it returns the one that it could not make.
func (p *process) makeParents(name string) (string, error) {
	name = strings.TrimRight(name, "/")
	for i := 1; i < len(name); i++ {
		if name[i] != '/' {
			continue
		}
		_, err := p.Disk.Stat(p.abs(name[:i+1]))
		if errors.Is(err, disk.ErrNotFound) {
			_, err = p.Disk.Create(p.abs(name[:i]), folderMode, nil)
		}
		if err != nil {
			return name[:i], err
		}
	}
	return "", nil
}

func touch(p *process, args []string) {
	_, names, ok := p.parse(args)
	if !ok || !p.needs(names, 1, "file operand", "") {
		return
	}
	for _, name := range names {
		e, err := p.Disk.Open(p.abs(name), 0o644)
		tried := "cannot touch '%s'"
		if errors.Is(err, disk.ErrIsFolder) {
			tried = "setting times of '%s'"
			e, err = p.look(name, true, true)
		}
		if name == "-" {
			p.refuse()
		} else if p.check(err, tried, name) {
			p.Disk.Edit(e.Node).Modified = p.Disk.Now()
		}
	}
}

func ln(p *process, args []string) {
	given, operands, ok := p.parse(args, "symbolic/s", "force/f", "no-dereference/n")
	if !ok || !given.has("symbolic") || len(operands) != 2 || operands[0] == "" {
		p.refuse()
		return
	}
	target, name := operands[0], operands[1]
	stat := p.Disk.Stat
	if given.has("no-dereference") {
		stat = p.Disk.Lstat
	}
	if strings.HasSuffix(name, "/") {
		// An error shows again when the link is made.
		_, _ = p.Disk.Folder(p.abs(name))
	}
	if e, _ := stat(p.abs(name)); e.IsFolder() {
		name = disk.Join(name, path.Base(target))
	}
	if given.has("force") {
		old, err := p.Disk.Lstat(p.abs(name))
		aimed, _ := p.Disk.Stat(p.abs(target))
		source, _ := p.Disk.Lstat(p.abs(target))
		switch {
		case errors.Is(err, disk.ErrNotFound):
		case !p.check(err, "failed to access '%s'", name):
			return
		case old.IsFolder():
			p.fail("%s: cannot overwrite directory", name)
			return
		case aimed.Node == old.Node || aimed.Node != nil && source.Node == old.Node && !old.IsLink():
			p.fail("'%s' and '%s' are the same file", target, name)
			return
		default:
			_, err = p.Disk.Make(old, linkMode, []byte(target))
			p.check(err, "failed to create symbolic link '%s'", name)
			return
		}
	}
	_, err := p.Disk.Create(p.abs(name), linkMode, []byte(target))
	p.check(err, "failed to create symbolic link '%s'", name)
}

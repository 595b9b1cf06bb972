package shell

import (
	"errors"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

func rm(p *process, args []string) {
	given, names, ok := p.parse(args, "recursive/r", "Recursive/R", "force/f")
	force, recursive := given.has("force"), given.has("recursive", "Recursive")
	if !ok || !force && !p.needs(names, 1, "operand", "") {
		return
	}
	for _, name := range names {
		e, err := p.Disk.Lstat(p.abs(name))
		switch {
		case e.Node == p.Disk.Root || p.slashedLink(name):
			p.refuse()
		case force && (errors.Is(err, disk.ErrNotFound) || errors.Is(err, disk.ErrNotFolder)):
			// Whatever the image held there is gone now.
			p.Disk.Forget(e)
		case !p.check(err, "cannot remove '%s'", name):
			p.Disk.Miss(e, recursive)
		case e.IsFolder() && !recursive:
			p.check(disk.ErrIsFolder, "cannot remove '%s'", name)
		case dotted(name):
			p.fail("refusing to remove '.' or '..' directory: skipping '%s'", name)
		default:
			for _, busy := range p.Disk.RemoveAll(e, name) {
				p.check(disk.ErrBusy, "cannot remove '%s'", busy)
			}
		}
	}
}

func rmdir(p *process, args []string) {
	_, names, ok := p.parse(args)
	if !ok || !p.needs(names, 1, "operand", "") {
		return
	}
	for _, name := range names {
		e, err := p.look(name, false, true)
		switch {
		case dotted(name) || p.slashedLink(name):
			p.refuse()
		case err != nil:
		case !e.IsFolder():
			err = disk.ErrNotFolder
		default:
			err = p.Disk.Remove(e)
		}
		p.check(err, "failed to remove '%s'", name)
	}
}

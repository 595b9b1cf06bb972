package shell

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

// eachPair calls do with each source of a cp or mv, and the path that it is to have.
func (p *process) eachPair(operands []string, do func(from, to string)) {
	if !p.needs(operands, 2, "file operand", "destination file operand after '%s'") {
		return
	}
	sources, target := operands[:len(operands)-1], operands[len(operands)-1]
	first, _ := p.Disk.Lstat(p.abs(sources[0]))
	folder, err := p.Disk.Stat(p.abs(target + "/"))
	if len(sources) > 1 || strings.HasSuffix(target, "/") && first.Node != nil && !first.IsFolder() {
		folder, err = p.Disk.Folder(p.abs(target))
	}
	if target == "" {
		p.refuse()
		return
	}
	if len(sources) > 1 && !p.check(err, "target '%s'", target) {
		return
	}
	taken := map[string]bool{}
	for _, from := range sources {
		to := target
		if folder.IsFolder() {
			to = disk.Join(target, path.Base(from))
		}
		// GNU has rules of its own for two sources of one name, and for one that replaces the way to the target.
		still, _ := p.Disk.Stat(p.abs(target + "/"))
		if taken[to] || path.Base(from) == ".." || still.Node != folder.Node {
			p.refuse()
			return
		}
		taken[to] = true
		do(from, to)
	}
}

// replaces reports whether a source may take the place of what is at its destination, and fails if not.
func (p *process) replaces(source, old disk.Entry, from, to string) bool {
	aimed, _ := p.Disk.Stat(p.abs(from))
	switch {
	case old.Node == nil:
		return true
	case source.Node == old.Node || !old.IsFolder() && aimed.Node == old.Node:
		p.fail("'%s' and '%s' are the same file", from, to)
	case source.IsFolder() && !old.IsFolder():
		p.fail("cannot overwrite non-directory '%s' with directory '%s'", to, from)
	case old.IsFolder() && !source.IsFolder():
		p.fail("cannot overwrite directory '%s' with non-directory", to)
	default:
		return true
	}
	return false
}

// destination looks at what a copy or a move would replace.
func (p *process) destination(to string, follow bool) (disk.Entry, bool) {
	e, err := p.Disk.Lstat(p.abs(to))
	if follow {
		e, err = p.Disk.Stat(p.abs(to))
	}
	return e, errors.Is(err, disk.ErrNotFound) || p.check(err, "cannot stat '%s'", to)
}

func mv(p *process, args []string) {
	if _, operands, ok := p.parse(args, "force/f"); ok {
		p.eachPair(operands, p.move)
	}
}

func (p *process) move(from, to string) {
	if dotted(from) || p.slashedLink(from) || p.slashedLink(to) {
		p.refuse()
		return
	}
	source, err := p.look(from, false, false)
	if !p.check(err, "cannot stat '%s'", from) {
		return
	}
	old, ok := p.destination(to, false)
	if !ok || !p.replaces(source, old, from, to) {
		return
	}
	place, err := p.Disk.Place(p.abs(to), false)
	if err == nil && strings.HasSuffix(to, "/") && !source.IsFolder() {
		err = disk.ErrNotFolder
	}
	if err == nil {
		err = p.Disk.Rename(source, place)
	}
	if errors.Is(err, disk.ErrInvalid) {
		p.fail("cannot move '%s' to a subdirectory of itself, '%s'", from, to)
		return
	}
	if p.check(err, "cannot move '%s' to '%s'", from, to) {
		p.Disk.Forget(source)
	}
}

type copier struct {
	*process
	recursive, preserve, force bool
	// copied holds the folders that have been read.
	copied map[*files.Node]bool
}

func cp(p *process, args []string) {
	given, operands, ok := p.parse(args, "recursive/r", "Recursive/R", "archive/a", "preserve/p", "force/f")
	if ok {
		recursive := given.has("recursive", "Recursive", "archive")
		c := copier{p, recursive, given.has("preserve", "archive"), given.has("force"), map[*files.Node]bool{}}
		p.eachPair(operands, c.copy)
	}
}

func (c copier) copy(from, to string) {
	if c.refused {
		return
	}
	source, err := c.look(from, !c.recursive, false)
	if !c.check(err, "cannot stat '%s'", from) {
		return
	}
	if source.IsFolder() && !c.recursive {
		c.fail("-r not specified; omitting directory '%s'", from)
		return
	}
	regular := source.Node.Mode.IsRegular()
	aimed, err := c.Disk.Stat(c.abs(to))
	if c.force && errors.Is(err, disk.ErrLoop) || source.IsFolder() && aimed.Node == source.Node && c.isLink(to) {
		c.refuse()
		return
	}
	old, ok := c.destination(to, regular)
	if !ok || !c.replaces(source, old, from, to) {
		return
	}
	var made disk.Entry
	switch {
	case regular:
		made, ok = c.file(source.Node, old, to)
	case source.IsFolder():
		made, ok = c.tree(source, old, from, to)
	default:
		made, ok = c.link(source.Node, old, to)
	}
	if ok && c.preserve {
		// Whether cp clears a special bit depends on its release and on the file system.
		if made.Node.Mode&^source.Node.Mode&(setIDs|fs.ModeSticky) != 0 {
			c.refuse()
		}
		c.restore(made.Node, *source.Node)
	}
}

func (c copier) file(source *files.Node, old disk.Entry, to string) (disk.Entry, bool) {
	if old.Node == nil && c.isLink(to) {
		c.fail("not writing through dangling symlink '%s'", to)
		return old, false
	}
	if c.isLink(to) {
		// A write through a link into what is being copied makes the result depend on the order of the disk.
		for folder := range c.copied {
			c.refused = c.refused || old.Within(folder)
		}
	}
	made, err := c.Disk.Open(c.abs(to), source.Mode.Perm()&^umask)
	if errors.Is(err, disk.ErrIsFolder) {
		err = disk.ErrNotFolder
	}
	ok := c.check(err, "cannot create regular file '%s'", to)
	return made, ok && c.check(c.Disk.Write(made.Node, source.Data), "error writing '%s'", to)
}

func (c copier) link(source *files.Node, old disk.Entry, to string) (made disk.Entry, ok bool) {
	var err error
	if old.Node != nil {
		made, err = c.Disk.Make(old, linkMode, source.Data)
	} else {
		made, err = c.Disk.Create(c.abs(to), linkMode, source.Data)
	}
	return made, c.check(err, "cannot create symbolic link '%s'", to)
}

func (c copier) tree(source, made disk.Entry, from, to string) (disk.Entry, bool) {
	if made.Node == nil {
		var err error
		made, err = c.Disk.Create(c.abs(to), source.Node.Mode&^(umask|setIDs), nil)
		if !c.check(err, "cannot create directory '%s'", to) {
			return made, false
		}
	}
	// What a copy into itself leaves behind depends on the order of the folder on the disk. And GNU has rules
	// of its own for a folder that it meets twice.
	if made.Within(source.Node) || c.copied[source.Node] {
		c.refuse()
	}
	c.copied[source.Node] = true
	for _, name := range source.Names() {
		c.copy(disk.Join(from, name), disk.Join(to, name))
	}
	return made, true
}

// restore gives a node another's permissions and time, and for root its owner too.
func (p *process) restore(node *files.Node, like files.Node) {
	if p.Disk.Creator.UID == 0 {
		p.Disk.Chown(node, disk.Owner{UID: like.UID, GID: like.GID})
	}
	p.Disk.Chmod(node, like.Mode)
	node.Modified = like.Modified
}

package disk

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/files"
)

// Make puts a new node at an entry from Place, instead of any file or link that is there.
func (d *Disk) Make(e Entry, mode fs.FileMode, data []byte) (Entry, error) {
	switch {
	case e.IsFolder():
		return e, ErrExists
	case e.Node != nil && e.Node.Mounted:
		return e, ErrBusy
	case len(e.Path) > maxPath:
		return e, ErrTooLong
	}
	node := &files.Node{Mode: mode, UID: d.Creator.UID, GID: d.Creator.GID, Modified: d.Now(), Data: data}
	if err := d.reserve(size(node) - size(e.Node)); err != nil {
		return e, err
	}
	if e.folder.Mode&fs.ModeSetgid != 0 {
		node.GID = e.folder.GID
	}
	if mode.IsDir() {
		node.Children = map[string]*files.Node{}
		node.Mode |= e.folder.Mode & fs.ModeSetgid
	}
	d.set(e.folder, path.Base(e.Path), node)
	e.Node, e.absent = node, false
	return e, nil
}

// Create makes a node at a path where nothing may be yet, as mkdir and symlink do.
func (d *Disk) Create(name string, mode fs.FileMode, data []byte) (Entry, error) {
	bare := cmp.Or(strings.TrimRight(name, "/"), name)
	e, err := d.Place(bare, false)
	switch {
	case err != nil:
		return e, err
	case e.Node != nil:
		return e, ErrExists
	case bare != name && !mode.IsDir():
		return e, ErrNotFound
	}
	return d.Make(e, mode, data)
}

// Open finds a file to write to. It makes an empty one with the mode if there is none.
func (d *Disk) Open(name string, mode fs.FileMode) (Entry, error) {
	if strings.HasSuffix(name, "/") {
		_, err := d.Place(strings.TrimRight(name, "/"), false)
		return Entry{}, cmp.Or[error](err, ErrIsFolder)
	}
	e, err := d.Place(name, true)
	switch {
	case err != nil:
		return e, err
	case e.IsFolder():
		return e, ErrIsFolder
	case e.Node == nil:
		return d.Make(e, mode, nil)
	}
	return e, nil
}

// Write replaces a file's content.
func (d *Disk) Write(file *files.Node, data []byte) error {
	if err := d.reserve(len(data) - len(file.Data)); err != nil {
		return err
	}
	d.Edit(file)
	file.Data, file.Modified = slices.Clip(data), d.Now()
	return nil
}

// Remove removes a file, a link or an empty folder.
func (d *Disk) Remove(e Entry) error {
	switch {
	case e.folder == nil || e.Node.Mounted:
		return ErrBusy
	case len(e.Node.Children) > 0:
		return ErrNotEmpty
	}
	d.set(e.folder, path.Base(e.Path), nil)
	d.Forget(e)
	return nil
}

// RemoveAll removes as much as it can of an entry and what is below it. It returns the mount points that stay, as
// paths from the entry's name.
func (d *Disk) RemoveAll(e Entry, name string) (busy []string) {
	d.Forget(e)
	for _, child := range e.Names() {
		busy = append(busy, d.RemoveAll(e.Child(child), Join(name, child))...)
	}
	if busy == nil && d.Remove(e) != nil {
		return []string{name}
	}
	return busy
}

// Rename moves what is at one entry to another, which is from Place. It does not Forget the old path.
func (d *Disk) Rename(from, to Entry) error {
	switch {
	case from.Node == to.Node:
		return nil
	case from.folder == nil || to.folder == nil || from.Node.Mounted || to.Node != nil && to.Node.Mounted:
		return ErrBusy
	case holds(from.Node, to.folder):
		return ErrInvalid
	case to.Node != nil && from.IsFolder() && !to.IsFolder():
		return ErrNotFolder
	case to.IsFolder() && !from.IsFolder():
		return ErrIsFolder
	case to.Node != nil && len(to.Node.Children) > 0:
		return ErrNotEmpty
	}
	d.set(from.folder, path.Base(from.Path), nil)
	d.set(to.folder, path.Base(to.Path), from.Node)
	return nil
}

// holds reports whether a node is another or has it somewhere below. Paths cannot tell: a volume may be mounted twice.
func holds(outer, inner *files.Node) bool {
	for _, child := range outer.Children {
		if holds(child, inner) {
			return true
		}
	}
	return outer == inner
}

// Within reports whether the entry is somewhere below a node.
func (e Entry) Within(outer *files.Node) bool { return holds(outer, e.folder) }

// Join adds a name to a path. It cleans nothing, since ".." after a link is not the folder before the link.
func Join(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// Package disk gives a container's tree the behaviour of a Linux file system. The tree is only the known part of the
// container's image, so the disk also keeps track of which paths are surely absent.
package disk

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/files"
)

// Error is an error of a system call. It has Linux's text on every host.
type Error string

func (e Error) Error() string { return string(e) }

// The errors of system calls.
const (
	ErrNotFound  Error = "no such file or directory"
	ErrNotFolder Error = "not a directory"
	ErrIsFolder  Error = "is a directory"
	ErrExists    Error = "file exists"
	ErrNotEmpty  Error = "directory not empty"
	ErrLoop      Error = "too many levels of symbolic links"
	ErrTooLong   Error = "file name too long"
	ErrBusy      Error = "device or resource busy"
	ErrInvalid   Error = "invalid argument"
	ErrFull      Error = "no space left on device"
)

// Owner is a user and a group.
type Owner struct{ UID, GID int }

// Disk is a container's file system. Permissions are kept but never enforced, as for root.
type Disk struct {
	Root *files.Node
	Now  func() time.Time
	// Missing is told of a path that the image might have held.
	Missing func(path string, folder bool)
	// Exact says that the tree is the whole image, so that nothing is assumed.
	Exact bool
	// Creator owns what is made.
	Creator Owner

	users, groups accounts
	removed       map[string]bool
	// used is at least the tree's size, or 0 if that has not been measured in this transaction.
	used   int
	undo   []func()
	missed []miss
}

type miss struct {
	path   string
	folder bool
}

// Commit keeps what was done since the last Commit or Rollback, and reports the paths that were missed.
func (d *Disk) Commit() {
	missed := d.missed
	d.undo, d.missed, d.used = nil, nil, 0
	for _, m := range missed {
		d.Missing(m.path, m.folder)
	}
}

// Rollback undoes what was done since the last Commit or Rollback.
func (d *Disk) Rollback() {
	for _, undo := range slices.Backward(d.undo) {
		undo()
	}
	d.undo, d.missed, d.used = nil, nil, 0
}

// Miss notes that a lookup found nothing, unless that is sure.
func (d *Disk) Miss(e Entry, folder bool) {
	m := miss{e.Path, folder}
	if e.absent && d.mayHold(e.Path) && !slices.Contains(d.missed, m) {
		d.missed = append(d.missed, m)
	}
}

// mayHold reports whether the image could have something at a path where the tree has nothing.
func (d *Disk) mayHold(name string) bool {
	for ; name != "/"; name = path.Dir(name) {
		if d.removed[name] {
			return false
		}
	}
	return !d.Exact && !d.removed["/"]
}

// maxRemoved is how many removed paths are remembered one by one. Past it, their folders stand for them.
const maxRemoved = 4096

// Forget records that the image's content at an entry is gone.
func (d *Disk) Forget(e Entry) {
	name := e.Path
	if name == "" || !d.mayHold(name) {
		return
	}
	if d.removed == nil {
		d.removed = map[string]bool{}
	}
	if e.IsFolder() {
		maps.DeleteFunc(d.removed, func(below string, _ bool) bool {
			covered := strings.HasPrefix(below, name+"/")
			if covered {
				d.undo = append(d.undo, func() { d.removed[below] = true })
			}
			return covered
		})
	}
	if len(d.removed) >= maxRemoved {
		name = path.Dir(name)
	}
	d.removed[name] = true
	d.undo = append(d.undo, func() { delete(d.removed, name) })
}

const (
	// Capacity bounds the size of the tree.
	Capacity = 64 << 20
	// nodeSize is what a node costs beside its data, so that empty files fill the disk too.
	nodeSize = 1 << 10
)

func size(node *files.Node) int {
	if node == nil {
		return 0
	}
	total := nodeSize + len(node.Data)
	for _, child := range node.Children {
		total += size(child)
	}
	return total
}

func (d *Disk) reserve(bytes int) error {
	if bytes <= 0 {
		return nil
	}
	if d.used == 0 || d.used+bytes > Capacity {
		d.used = size(d.Root)
	}
	if d.used+bytes > Capacity {
		return ErrFull
	}
	d.used += bytes
	return nil
}

// Edit returns a node after saving its fields for a Rollback.
func (d *Disk) Edit(node *files.Node) *files.Node {
	saved := *node
	d.undo = append(d.undo, func() { *node = saved })
	return node
}

// set changes a folder's entry. A nil node deletes it.
func (d *Disk) set(folder *files.Node, name string, node *files.Node) {
	assign := func(node *files.Node) {
		if node == nil {
			delete(folder.Children, name)
		} else {
			folder.Children[name] = node
		}
	}
	old := folder.Children[name]
	d.undo = append(d.undo, func() { assign(old) })
	assign(node)
	d.Edit(folder).Modified = d.Now()
}

// Permissions masks the bits of a mode that chmod sets.
const Permissions = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Chmod sets a node's permissions.
func (d *Disk) Chmod(node *files.Node, mode fs.FileMode) {
	d.Edit(node).Mode = node.Mode.Type() | mode&Permissions
}

// Chown sets a node's owner. A program loses its set-id bits.
func (d *Disk) Chown(node *files.Node, owner Owner) {
	d.Edit(node)
	node.UID, node.GID = owner.UID, owner.GID
	if node.Mode.IsRegular() {
		node.Mode &^= fs.ModeSetuid
		if node.Mode&0o010 != 0 {
			node.Mode &^= fs.ModeSetgid
		}
	}
}

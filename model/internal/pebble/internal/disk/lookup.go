package disk

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/files"
)

// Entry is where a path leads.
type Entry struct {
	// Node is nil if nothing is there.
	Node *files.Node
	// Path has no links and no dots.
	Path string
	// folder holds the entry, or would. It is nil for the root, and if a folder on the way is missing.
	folder *files.Node
	absent bool
}

// IsFolder reports whether a folder is there.
func (e Entry) IsFolder() bool { return e.Node != nil && e.Node.Mode.IsDir() }

// IsLink reports whether a symbolic link is there.
func (e Entry) IsLink() bool { return e.Node != nil && e.Node.Mode&fs.ModeSymlink != 0 }

// Names lists a folder in order.
func (e Entry) Names() []string { return slices.Sorted(maps.Keys(e.Node.Children)) }

// Child returns the entry of a name in a folder.
func (e Entry) Child(name string) Entry {
	node := e.Node.Children[name]
	return Entry{Node: node, Path: path.Join(e.Path, name), folder: e.Node, absent: node == nil}
}

// Stat finds what is at an absolute path, following links.
func (d *Disk) Stat(name string) (Entry, error) { return found(d.walk(name, true, false)) }

// Lstat is like Stat, but does not follow a link at the end.
func (d *Disk) Lstat(name string) (Entry, error) { return found(d.walk(name, false, false)) }

func found(e Entry, err error) (Entry, error) {
	if err == nil && e.Node == nil {
		return e, ErrNotFound
	}
	return e, err
}

// Place finds the entry for a path that is to be made, whether or not something is there. It assumes that the image
// has the folders on the way.
func (d *Disk) Place(name string, follow bool) (Entry, error) { return d.walk(name, follow, true) }

// Folder finds a folder, and assumes that the image has it.
func (d *Disk) Folder(name string) (Entry, error) { return d.Place(name+"/.", true) }

// MayBeFolder is like Folder, but makes nothing.
func (d *Disk) MayBeFolder(name string) error {
	e, err := d.Stat(name + "/.")
	if e.absent && d.mayHold(e.Path) {
		return nil
	}
	return err
}

// Linux's limits.
const (
	maxLinks = 40
	maxName  = 255
	maxPath  = 4095
)

func parts(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

func (d *Disk) walk(name string, follow, assume bool) (Entry, error) {
	switch {
	case name == "":
		return Entry{}, ErrNotFound
	case strings.Contains(name, "\x00"):
		return Entry{}, ErrInvalid
	case len(name) > maxPath:
		return Entry{}, ErrTooLong
	}
	trail := []Entry{{Node: d.Root, Path: "/"}}
	rest, links := parts(name), 0
	slash := strings.HasSuffix(name, "/")
	for len(rest) > 0 {
		at, part := trail[len(trail)-1], rest[0]
		rest = rest[1:]
		switch {
		case !at.IsFolder():
			return Entry{}, ErrNotFolder
		case len(part) > maxName:
			return Entry{}, ErrTooLong
		case part == ".":
			continue
		case part == "..":
			trail = trail[:max(1, len(trail)-1)]
			continue
		}
		next := at.Child(part)
		if next.IsLink() && (follow || slash || len(rest) > 0) {
			links++
			if links > maxLinks {
				return Entry{}, ErrLoop
			}
			target := string(next.Node.Data)
			if path.IsAbs(target) {
				trail = trail[:1]
			}
			rest = append(parts(target), rest...)
			continue
		}
		if next.Node == nil && len(rest) > 0 {
			if !assume || !d.mayHold(next.Path) {
				return Entry{Path: path.Join(next.Path, path.Join(rest...)), absent: true}, ErrNotFound
			}
			if err := d.reserve(nodeSize); err != nil {
				return Entry{}, err
			}
			next.Node, next.absent = files.NewFolder(), false
			next.Node.Modified = d.Now()
			d.set(at.Node, part, next.Node)
		}
		trail = append(trail, next)
	}
	last := trail[len(trail)-1]
	if slash && last.Node != nil && !last.IsFolder() {
		return Entry{}, ErrNotFolder
	}
	return last, nil
}

package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/squall/squall/model/internal/files"
)

// read carries the hook's changes in the folder at a path over to a node, and dates them now.
func (d *disk) read(at string, into *files.Node, now time.Time) error {
	r := reader{disk: d, now: now, left: d.limit}
	return d.within(at, func(dir *os.Root, known *files.Node) error {
		return onlyOurs(r.folder(dir, at, known, func() *files.Node { return into }))
	})
}

// onlyOurs drops an error that a process of the hook can cause by changing a file while it is read.
func onlyOurs(err error) error {
	for _, errno := range []syscall.Errno{syscall.ENOSPC, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM} {
		if errors.Is(err, errno) {
			return err
		}
	}
	return nil
}

type reader struct {
	*disk
	now time.Time
	// left counts bytes down, since holes and hard links let files be larger than the disk.
	left int64
}

// folder compares a folder with what is known of it. Calling into makes its node, so that is done only for a change.
func (r *reader) folder(dir *os.Root, at string, known *files.Node, into func() *files.Node) error {
	if strings.Count(at, "/") > maxDepth {
		return syscall.ENOSPC
	}
	listing, err := dir.Open(".")
	if err != nil {
		return err
	}
	names, err := listing.Readdirnames(-1)
	closeAll(listing)
	if err != nil {
		return err
	}
	slices.Sort(names)
	for name := range known.Children {
		if _, present := slices.BinarySearch(names, name); !present {
			delete(known.Children, name)
			remove(into(), name)
		}
	}
	for _, name := range names {
		if r.reserved[at+"/"+name] {
			continue
		}
		if err := onlyOurs(r.entry(dir, at, name, known, into)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) entry(dir *os.Root, at, name string, known *files.Node, into func() *files.Node) error {
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	had := known.Children[name]
	mode := info.Mode() & (fs.ModeType | permissions)
	if had != nil && had.Mode.Type() != mode.Type() {
		had = nil
		delete(known.Children, name)
		remove(into(), name)
	}
	var data []byte
	switch {
	case !sameDevice(info, r.info):
		// The hook has moved a folder that something of the host is mounted in.
		return nil
	case mode.IsDir():
		return r.subfolder(dir, at, name, mode, known, into)
	case mode.IsRegular():
		data, err = r.content(dir, name, info)
	case mode.Type() == fs.ModeSymlink:
		var target string
		target, err = dir.Readlink(name)
		data = []byte(target)
		if had != nil {
			mode = had.Mode
		}
	default:
		return nil
	}
	node := &files.Node{Mode: mode, Data: data, Modified: r.now}
	if err != nil || had != nil && sameFile(had, node) {
		return err
	}
	known.Children[name] = &files.Node{Mode: mode, Data: data}
	if old := into().Children[name]; old != nil {
		if old.Mode.IsDir() && !remove(into(), name) {
			return nil
		}
		node.UID, node.GID = old.UID, old.GID
	}
	into().Children[name] = node
	return nil
}

func (r *reader) subfolder(
	dir *os.Root, at, name string, mode fs.FileMode, parent *files.Node, intoParent func() *files.Node,
) error {
	into := func() *files.Node {
		siblings := intoParent().Children
		if node := siblings[name]; node == nil || !node.Mode.IsDir() {
			siblings[name] = &files.Node{Mode: mode, Modified: r.now, Children: map[string]*files.Node{}}
		}
		return siblings[name]
	}
	if parent.Children[name] == nil {
		parent.Children[name] = &files.Node{Children: map[string]*files.Node{}}
	}
	known := parent.Children[name]
	if known.Mode != mode {
		known.Mode, into().Mode = mode, mode
	}
	return inFolder(dir, name, mode, func(sub *os.Root) error { return r.folder(sub, at+"/"+name, known, into) })
}

func (r *reader) content(dir *os.Root, name string, info fs.FileInfo) ([]byte, error) {
	r.left -= info.Size()
	if r.left < 0 {
		return nil, syscall.ENOSPC
	}
	data := make([]byte, info.Size())
	return data, asOwner(dir, name, info.Mode(), 0o400, func() error {
		file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer closeAll(file)
		// Unlike Read, this cannot wait on a pipe.
		_, err = io.ReadFull(io.NewSectionReader(file, 0, info.Size()), data)
		return err
	})
}

// remove takes a node out of a folder, and reports whether it is gone. A volume is only emptied.
func remove(folder *files.Node, name string) bool {
	node := folder.Children[name]
	if node == nil {
		return true
	}
	for child := range node.Children {
		remove(node, child)
	}
	if node.Mounted || len(node.Children) > 0 {
		return false
	}
	delete(folder.Children, name)
	return true
}

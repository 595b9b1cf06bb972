package sandbox

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/squall/squall/model/internal/files"
)

// undated is the time of a file whose node has none.
var undated = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// write makes the folder at a path hold what want holds, by writing what differs from what is known to be there.
func (d *disk) write(at string, want *files.Node) error {
	return d.within(at, func(dir *os.Root, known *files.Node) error { return d.writeFolder(dir, at, want, known) })
}

func (d *disk) writeFolder(dir *os.Root, at string, want, known *files.Node) error {
	for name, had := range known.Children {
		node := want.Children[name]
		if d.above[at+"/"+name] || node != nil && (node.Mode.IsDir() && had.Mode.IsDir() || sameFile(node, had)) {
			continue
		}
		if err := dir.RemoveAll(name); err != nil {
			return err
		}
		delete(known.Children, name)
	}
	// A folder lists its files by when they were made.
	for _, name := range slices.Sorted(maps.Keys(want.Children)) {
		node, full := want.Children[name], at+"/"+name
		var err error
		switch {
		case d.reserved[full]:
		case node.Mode.IsDir():
			err = d.writeSubfolder(dir, full, name, node, known)
		case known.Children[name] == nil:
			err = writeFile(dir, name, node)
			if err == nil {
				known.Children[name] = &files.Node{Mode: node.Mode, Data: node.Data}
			}
		}
		// The hook may have put a socket or a pipe there, which no node stands for.
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (d *disk) writeSubfolder(dir *os.Root, full, name string, want, parent *files.Node) error {
	known := parent.Children[name]
	if known == nil {
		if err := dir.Mkdir(name, 0o700); err != nil {
			return err
		}
		known = &files.Node{Mode: fs.ModeDir | 0o700, Children: map[string]*files.Node{}}
		parent.Children[name] = known
	}
	if len(want.Children)+len(known.Children) > 0 {
		fill := func(sub *os.Root) error { return d.writeFolder(sub, full, want, known) }
		if err := inFolder(dir, name, known.Mode, fill); err != nil {
			return err
		}
	}
	if known.Mode != want.Mode {
		if err := dir.Chmod(name, want.Mode&permissions); err != nil {
			return err
		}
		known.Mode = want.Mode
	}
	return setTime(dir, name, want)
}

func writeFile(dir *os.Root, name string, node *files.Node) error {
	if node.Mode.Type() == fs.ModeSymlink {
		return dir.Symlink(string(node.Data), name)
	}
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(node.Data)
	if err := errors.Join(err, file.Chmod(node.Mode&permissions), file.Close()); err != nil {
		// Half a file must not be read back as the hook's change.
		return errors.Join(err, dir.Remove(name))
	}
	return setTime(dir, name, node)
}

func setTime(dir *os.Root, name string, node *files.Node) error {
	at := node.Modified
	if at.IsZero() {
		at = undated
	}
	return dir.Chtimes(name, at, at)
}

func sameFile(a, b *files.Node) bool { return a.Mode == b.Mode && bytes.Equal(a.Data, b.Data) }

// inFolder calls visit with a folder open.
func inFolder(dir *os.Root, name string, mode fs.FileMode, visit func(*os.Root) error) error {
	return asOwner(dir, name, mode, 0o700, func() error {
		// With the dot, opening fails at once if the hook has just put a pipe there.
		sub, err := dir.OpenRoot(name + "/.")
		if err != nil {
			return err
		}
		defer closeAll(sub)
		return visit(sub)
	})
}

// asOwner lends a file the permissions that use needs. The hook is root and ignores them, but Squall may not be.
func asOwner(dir *os.Root, name string, mode, needed fs.FileMode, use func() error) error {
	if mode&needed == needed {
		return use()
	}
	if err := dir.Chmod(name, mode&permissions|needed); err != nil {
		return err
	}
	return errors.Join(use(), dir.Chmod(name, mode&permissions))
}

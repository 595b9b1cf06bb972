package pebble

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

func (s *Server) makeDir(item fileItem) error {
	mode, invalid := item.mode("755")
	owner, unknown := s.fileOwner(item)
	if err := cmp.Or(invalid, unknown); err != nil {
		return err
	}
	return s.makeFolder(path.Clean(item.Path), mode, owner, item.MakeParents)
}

// makeFolder makes a folder, and with parents those on the way, all with the same mode and owner.
func (s *Server) makeFolder(name string, mode fs.FileMode, owner *disk.Owner, parents bool) error {
	switch e, err := s.disk.Stat(name); {
	case e.IsFolder() && parents:
		return nil
	case e.IsFolder():
		return pathError("mkdir", name, disk.ErrExists)
	case err == nil:
		return pathError("mkdir", name, disk.ErrNotFolder)
	case parents:
		if err := s.makeFolder(path.Dir(name), mode, owner, true); err != nil {
			return err
		}
	}
	return s.placeFolder(name, mode, owner)
}

// placeFolder makes a folder under a temporary name and renames it, as Pebble does. If a broken link is in the way, the
// temporary folder stays, and is used the next time.
func (s *Server) placeFolder(name string, mode fs.FileMode, owner *disk.Owner) error {
	temporary := name + ".mkdir-new"
	made, err := s.disk.Create(temporary, fs.ModeDir, nil)
	if err != nil && !made.IsFolder() {
		return pathError("mkdir", temporary, err)
	}
	s.disk.Chmod(made.Node, mode)
	if owner != nil {
		s.disk.Chown(made.Node, *owner)
	}
	place, err := s.disk.Place(name, false)
	if err == nil {
		err = s.disk.Rename(made, place)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: temporary, New: name, Err: err}
	}
	return nil
}

func (s *Server) remove(item fileItem) error {
	name := item.Path
	if !item.Recursive {
		e, err := s.disk.Lstat(name)
		link, _ := s.disk.Lstat(strings.TrimRight(name, "/"))
		switch {
		case link.IsLink() && strings.HasSuffix(name, "/"):
			err = disk.ErrNotFolder
		case err != nil:
			s.disk.Miss(e, false)
		case path.Base(name) == ".":
			err = disk.ErrInvalid
		default:
			err = s.disk.Remove(e)
		}
		return pathError("remove", name, err)
	}
	if strings.HasSuffix(name, "/.") {
		return pathError("RemoveAll", name, disk.ErrInvalid)
	}
	name = cmp.Or(strings.TrimRight(name, "/"), "/")
	e, err := s.disk.Lstat(name)
	if errors.Is(err, disk.ErrNotFound) {
		// Whatever the image held there is gone now.
		s.disk.Forget(e)
		return nil
	}
	if err != nil {
		parent := name[:strings.LastIndex(name, "/")]
		if _, err := s.disk.Stat(parent); err != nil {
			return pathError("open", parent, err)
		}
		return pathError("unlinkat", name, err)
	}
	if busy := s.disk.RemoveAll(e, name); busy != nil {
		return pathError("unlinkat", busy[0], disk.ErrBusy)
	}
	return nil
}

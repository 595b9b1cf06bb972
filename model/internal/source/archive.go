package source

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

const (
	maxIndex    = 16 << 20
	maxLinkHops = 40
	maxLinkSize = 4096
)

// archive is a packed charm.
type archive struct {
	file    *os.File
	members map[string]*zip.File
	// folders holds the names in each folder. An archive need not have entries for its folders.
	folders map[string]map[string]bool
}

func openArchive(location string, size int64) (origin, error) {
	file, err := os.Open(location)
	if err != nil {
		return nil, err
	}
	a := &archive{file: file, members: map[string]*zip.File{}, folders: map[string]map[string]bool{".": {}}}
	if err := a.index(size); err != nil {
		a.close()
		return nil, &document.Error{File: location, Cause: err.Error()}
	}
	return a, nil
}

func (a *archive) index(size int64) error {
	content := &budgeted{ReaderAt: a.file, left: maxIndex}
	reader, err := zip.NewReader(content, size)
	if err != nil {
		return fmt.Errorf("not a packed charm: %w", err)
	}
	content.left = math.MaxInt
	for _, member := range reader.File {
		name := strings.ReplaceAll(member.Name, `\`, "/")
		if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
			return fmt.Errorf("its entry %q reaches outside the archive", member.Name)
		}
		if !member.Mode().IsDir() && !strings.HasSuffix(name, "/") {
			if err := a.add(path.Clean(name), member); err != nil {
				return err
			}
		}
	}
	for _, name := range sortedKeys(a.members) {
		if a.folders[name] != nil {
			return fmt.Errorf("it holds %q as a file and as a folder", name)
		}
	}
	return nil
}

func (a *archive) add(name string, member *zip.File) error {
	switch {
	case a.members[name] != nil:
		return fmt.Errorf("it holds %q twice", name)
	case member.UncompressedSize64 > maxBytes:
		return fmt.Errorf("%w, at %s", errTooLarge, name)
	case strings.Count(name, "/") > maxDepth:
		return errTooDeep
	case len(a.members)+len(a.folders) > maxEntries:
		return errTooMany
	}
	a.members[name] = member
	for ; name != "."; name = path.Dir(name) {
		dir := path.Dir(name)
		if a.folders[dir] == nil {
			a.folders[dir] = map[string]bool{}
		}
		a.folders[dir][path.Base(name)] = true
	}
	return nil
}

func (a *archive) resolve(name string) (string, fs.FileMode, error) {
	at, rest, hops := ".", strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		member := a.members[next]
		switch {
		case next == "..":
			return "", 0, errOutside
		case member == nil && a.folders[next] == nil:
			return "", 0, fs.ErrNotExist
		case member == nil || member.Mode().Type() != fs.ModeSymlink:
			at = next
			continue
		}
		hops++
		target, err := readFile(a, next, maxLinkSize)
		if err != nil || hops > maxLinkHops {
			return "", 0, fs.ErrNotExist
		}
		if path.IsAbs(string(target)) {
			return "", 0, errOutside
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	if member := a.members[at]; member != nil {
		return at, member.Mode().Type(), nil
	}
	return at, fs.ModeDir, nil
}

func (a *archive) list(dir string) ([]string, error) { return sortedKeys(a.folders[dir]), nil }

func (a *archive) open(name string) (io.ReadCloser, error) { return a.members[name].Open() }

func (a *archive) close() { _ = a.file.Close() }

// budgeted refuses to read more than it has left.
type budgeted struct {
	io.ReaderAt
	left int
}

func (b *budgeted) ReadAt(into []byte, offset int64) (int, error) {
	b.left -= len(into)
	if b.left < 0 {
		return 0, errors.New("its list of files is over the limit of 16 MiB")
	}
	return b.ReaderAt.ReadAt(into, offset)
}

package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/squall/squall/sim/document"
)

// origin is a folder or an archive. Names are slash paths from its top.
type origin interface {
	// resolve follows every link in a name, and returns the name that has none, with its type.
	resolve(name string) (string, fs.FileMode, error)
	// list and open take a name that resolve gave.
	list(dir string) ([]string, error)
	open(name string) (io.ReadCloser, error)
	close()
}

var errOutside = errors.New("leads outside the charm")

func open(location string) (origin, error) {
	info, err := os.Stat(location)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return openArchive(location, info.Size())
	case !info.IsDir():
		return nil, &document.Error{File: location, Cause: "neither a folder nor a packed charm"}
	}
	top, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	if top, err = filepath.EvalSymlinks(top); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(top)
	return folder{root}, err
}

func exists(from origin, name string) bool {
	_, _, err := from.resolve(name)
	return err == nil
}

// readFile reads one byte more than the limit from a file that is over it.
func readFile(from origin, resolved string, limit int) ([]byte, error) {
	file, err := from.open(resolved)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, int64(limit)+1))
}

type folder struct{ root *os.Root }

func (f folder) resolve(name string) (string, fs.FileMode, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(f.root.Name(), filepath.FromSlash(name)))
	if err != nil {
		return "", 0, err
	}
	inside, err := filepath.Rel(f.root.Name(), target)
	if err != nil || !filepath.IsLocal(inside) {
		return "", 0, errOutside
	}
	info, err := f.root.Lstat(inside)
	if err != nil {
		return "", 0, err
	}
	return filepath.ToSlash(inside), info.Mode().Type(), nil
}

func (f folder) list(dir string) ([]string, error) {
	entries, err := fs.ReadDir(f.root.FS(), dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (f folder) open(name string) (io.ReadCloser, error) {
	return f.root.Open(filepath.FromSlash(name))
}

func (f folder) close() { _ = f.root.Close() }

package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/squall/squall/sim/document"
)

const (
	// manifestFile lists what Squall wrote in a folder: only that is ever replaced.
	manifestFile  = ".squall"
	partialSuffix = ".partial"
)

// CheckFolder refuses a folder for output that holds something and was not written by Squall.
func CheckFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return &document.Error{File: dir, Cause: "cannot be used as a folder for output: " + errors.Unwrap(err).Error()}
	}
	if _, err := os.Stat(filepath.Join(dir, manifestFile)); err != nil && len(entries) > 0 {
		return &document.Error{File: dir, Cause: "the folder is not empty and Squall did not write it: give --out a new or empty one"}
	}
	return nil
}

// folder is a folder for output. Nothing written through it can land outside it.
type folder struct {
	dir     string
	written map[string]bool
}

// openFolder removes what Squall wrote there before, if afresh is set.
func openFolder(dir string, afresh bool) (*folder, error) {
	if err := CheckFolder(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	f := &folder{dir: dir, written: map[string]bool{}}
	return f, f.within(func(root *os.Root) error {
		earlier, _ := root.ReadFile(manifestFile) // A new folder has none.
		for line := range strings.Lines(string(earlier)) {
			path := filepath.FromSlash(strings.TrimSuffix(line, "\n"))
			_ = root.Remove(path + partialSuffix)
			if !afresh {
				f.written[path] = true
			}
			// Removing a folder fails while it holds something, which is what keeps a user's own files.
			for afresh && path != "." && root.Remove(path) == nil {
				path = filepath.Dir(path)
			}
		}
		if !afresh {
			return nil
		}
		return root.WriteFile(manifestFile, nil, 0o644)
	})
}

func (f *folder) within(work func(*os.Root) error) error {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return err
	}
	return errors.Join(work(root), root.Close())
}

// write makes a file appear whole or not at all.
func (f *folder) write(name string, content func(io.Writer) error) error {
	return f.within(func(root *os.Root) error {
		if err := f.claim(root, name); err != nil {
			return err
		}
		partial := name + partialSuffix
		file, err := root.Create(partial)
		if err != nil {
			return err
		}
		buffered := bufio.NewWriter(file)
		if err := errors.Join(content(buffered), buffered.Flush(), file.Close()); err != nil {
			return errors.Join(err, root.Remove(partial))
		}
		return root.Rename(partial, name)
	})
}

// claim lists a file before it is written.
func (f *folder) claim(root *os.Root, name string) error {
	if !f.written[name] {
		if _, err := root.Lstat(name); err == nil {
			return fmt.Errorf("%s is there already, and Squall did not write it", filepath.Join(f.dir, name))
		}
		manifest, err := root.OpenFile(manifestFile, os.O_APPEND|os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(manifest, filepath.ToSlash(name))
		f.written[name] = true
		if errors.Join(err, manifest.Close()) != nil {
			return fmt.Errorf("cannot write to %s", filepath.Join(f.dir, manifestFile))
		}
	}
	return root.MkdirAll(filepath.Dir(name), 0o755)
}

// copyIn copies the files of another folder.
func (f *folder) copyIn(name, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		return f.write(filepath.Join(name, path), func(w io.Writer) error {
			source, err := os.Open(filepath.Join(from, path))
			if err != nil {
				return err
			}
			_, err = io.Copy(w, source)
			return errors.Join(err, source.Close())
		})
	})
}

func literally(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

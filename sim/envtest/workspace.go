package envtest

import (
	"errors"
	"os"
	"path/filepath"
)

// workspace is the temporary folder that holds all that the servers write.
type workspace struct {
	dir, binaries string
	janitor       janitor
}

func newWorkspace(binaries string) (*workspace, error) {
	binaries, err := filepath.Abs(binaries)
	if err != nil {
		return nil, err
	}
	w := &workspace{binaries: binaries}
	if w.dir, err = os.MkdirTemp("", "squall-servers-"); err != nil {
		return nil, err
	}
	return w, w.janitor.start(w.dir)
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

// remove is called once the servers have ended.
func (w *workspace) remove() error {
	if w == nil {
		return nil
	}
	return errors.Join(os.RemoveAll(w.dir), w.janitor.dismiss())
}

package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// cacheFormat changes when the same key would give another environment.
const cacheFormat = "1"

// build is how to make an environment that the cache lacks.
type build struct {
	// key is a hash of all that decides the packages, other than the interpreter.
	key  string
	wish wish
	// what is the start of the line of progress.
	what      string
	needsUV   bool
	progress  io.Writer
	fillUsing func(tool *uv, python interpreter, target string) error
}

// record is written last, so an environment that has one is whole.
type record struct {
	Python interpreter
	// Packages is a folder beside the record.
	Packages string
	// Rivals are the better interpreters that did not work. A new one is a reason to choose again.
	Rivals []string
}

const recordFile = "ready.json"

func keyOf[T any](inputs T) string {
	hash := sha256.New()
	_, _ = io.WriteString(hash, cacheFormat)
	_ = json.NewEncoder(hash).Encode(inputs) // The inputs are plain data.
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// cached returns an environment's interpreter and its folder of packages, and makes them first if need be.
func (b build) cached(ctx context.Context) (interpreter, string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return interpreter{}, "", fmt.Errorf("there is no folder to build in: %w", err)
	}
	dir := filepath.Join(cache, "squall", "python", b.key)
	r, whole := readRecord(dir)
	if !whole || b.canImprove(r) {
		r, err = b.makeOnce(ctx, dir)
	}
	return r.Python, filepath.Join(dir, r.Packages), err
}

func readRecord(dir string) (r record, whole bool) {
	data, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil || json.Unmarshal(data, &r) != nil || r.Packages == "" {
		return record{}, false
	}
	_, noPython := os.Stat(r.Python.Executable)
	_, noPackages := os.Stat(filepath.Join(dir, r.Packages))
	return r, noPython == nil && noPackages == nil
}

func (b build) canImprove(r record) bool {
	isNew := func(rival string) bool { return !slices.Contains(r.Rivals, rival) }
	return slices.ContainsFunc(b.wish.rivals(r.Python), isNew)
}

func (b build) makeOnce(ctx context.Context, dir string) (record, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return record{}, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	defer func() { _ = lock.Close() }()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		_, _ = fmt.Fprintf(b.progress, "Waiting for another build in %s\n", dir)
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return record{}, err
	}
	old, whole := readRecord(dir)
	if whole && !b.canImprove(old) {
		return old, nil
	}
	// A build that was killed may have left its uv running, so each has a folder of its own.
	stale, _ := filepath.Glob(filepath.Join(dir, "work-*"))
	for _, work := range stale {
		_ = os.RemoveAll(work)
	}
	work, err := os.MkdirTemp(dir, "work-")
	if err != nil {
		return record{}, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	r, err := b.make(ctx, dir, work)
	if err != nil && whole && errors.Is(err, ErrMissingTool) {
		return old, nil
	}
	return r, err
}

func (b build) make(ctx context.Context, dir, work string) (record, error) {
	tool := findUV(filepath.Join(work, "uv"), b.progress)
	if tool == nil && b.needsUV {
		return record{}, errNoUV
	}
	python, err := b.wish.choose(ctx, tool)
	if err != nil {
		return record{}, err
	}
	// Packages for another interpreter stay, since a run may be using them.
	r := record{Python: python, Packages: "packages-" + keyOf(python.Suffix)[:8], Rivals: b.wish.rivals(python)}
	if _, err := os.Stat(filepath.Join(dir, r.Packages)); err != nil {
		_, _ = fmt.Fprintf(b.progress, "%s, for Python %s, in %s\n", b.what, python.Version, dir)
		target := filepath.Join(work, "packages")
		if err := b.fill(ctx, tool, python, target); err != nil {
			return record{}, err
		}
		if err := os.Rename(target, filepath.Join(dir, r.Packages)); err != nil {
			return record{}, err
		}
	}
	data, err := json.Marshal(r)
	if err != nil {
		return record{}, err
	}
	if err := writeTree(work, tree{recordFile: data}); err != nil {
		return record{}, err
	}
	return r, os.Rename(filepath.Join(work, recordFile), filepath.Join(dir, recordFile))
}

func (b build) fill(ctx context.Context, tool *uv, python interpreter, target string) error {
	if err := os.Mkdir(target, 0o755); err != nil {
		return err
	}
	if err := b.fillUsing(tool, python, target); err != nil {
		return err
	}
	_, err := runPython(ctx, python.Executable, compileScript, target)
	return err
}

func writeTree(dir string, content tree) error {
	for name, data := range content {
		local, err := filepath.Localize(name)
		if err != nil {
			return fmt.Errorf("cannot write %q: %w", name, err)
		}
		file := filepath.Join(dir, local)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, data, modeOf(data)); err != nil {
			return err
		}
	}
	return nil
}

package diagnose

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/sim/document"
)

const (
	stdinName = "stdin"
	traceFile = "trace.jsonl"
	// mostFiles and mostBytes bound one diagnosis. Each file has the limits of any input too.
	mostFiles     = 1000
	mostBytes     = 64 << 20
	mostFromStdin = 16 << 20
)

// runFiles are all that is read of a run folder. The rest holds the answer.
var runFiles = []string{"status.json", "cluster.json", "debug.log", traceFile}

var errTooMuch = errors.New("over the limit of 1,000 files and 64 MiB in one diagnosis: name fewer files")

// reading gathers the files of one diagnosis.
type reading struct {
	seen.Input
	files []File
	// skipped says which files of folders were not read, and why.
	skipped      []string
	opened, size int
	tookStdin    bool
}

func (r *reading) path(path string, stdin io.Reader) error {
	if path == "-" {
		return r.stream(stdin)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return r.folder(path)
	}
	return r.file(path)
}

func (r *reading) stream(stdin io.Reader) error {
	if r.tookStdin {
		return errors.New("- is given twice, but standard input can be read only once")
	}
	r.tookStdin = true
	data, err := io.ReadAll(io.LimitReader(stdin, mostFromStdin+1))
	if err == nil && len(data) > mostFromStdin {
		err = errors.New("it is over the limit of 16 MiB")
	}
	if err != nil {
		return &document.Error{File: stdinName, Cause: err.Error()}
	}
	return r.add(stdinName, data)
}

func (r *reading) file(path string) error {
	data, err := document.ReadBytes(path)
	if err != nil {
		return err
	}
	return r.add(path, data)
}

func (r *reading) add(name string, data []byte) error {
	r.opened, r.size = r.opened+1, r.size+len(data)
	if r.opened > mostFiles || r.size > mostBytes {
		return fmt.Errorf("%s: %w", name, errTooMuch)
	}
	counts, err := r.Read(name, data)
	if err == nil {
		r.files = append(r.files, File{Name: name, Statuses: counts.Statuses, LogLines: counts.LogLines, Objects: counts.Objects})
	}
	return err
}

// folder reads what it can of a folder, and warns of each file that it cannot.
func (r *reading) folder(dir string) error {
	paths, err := filesIn(dir)
	if err != nil {
		return err
	}
	before := len(r.files)
	for _, path := range paths {
		switch err := r.file(path); {
		case errors.Is(err, errTooMuch):
			return err
		// A run's other files say nearly all that its trace does.
		case errors.Is(err, seen.ErrNothing), errors.Is(err, document.ErrLimit) && filepath.Base(path) == traceFile:
			r.skipped = append(r.skipped, "skipped "+err.Error())
		case err != nil:
			r.Unread = append(r.Unread, err)
		}
	}
	if len(r.files) == before && len(r.Unread) > 0 {
		return r.Unread[0]
	} else if len(r.files) == before {
		return &document.Error{File: dir, Cause: seen.ErrNothing.Error()}
	}
	return nil
}

// filesIn lists a folder at any depth. Of one that holds a run, it lists only that run's files.
func filesIn(dir string) ([]string, error) {
	var paths, runs []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, filepath.FromSlash(name))
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case len(paths) > mostFiles:
			return fmt.Errorf("%s: %w", dir, errTooMuch)
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir() && exists(filepath.Join(path, traceFile)):
			runs = append(runs, path)
			return fs.SkipDir
		case !entry.IsDir() && !hidden:
			paths = append(paths, path)
		}
		return nil
	})
	switch {
	case err != nil || len(runs) == 0:
		return paths, err
	case len(runs) > 1:
		cause := fmt.Sprintf("it holds %d runs, each of its own model: name one, such as %s", len(runs), runs[0])
		return nil, &document.Error{File: dir, Cause: cause}
	}
	paths = nil
	for _, name := range runFiles {
		paths = append(paths, filepath.Join(runs[0], name))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) }), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

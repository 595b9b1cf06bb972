// Package seeded builds tests on a Go runtime whose choices, inside a simulation, follow from a seed.
//
// The edits are made to the user's own Go sources, into a cache folder, and given to the go command as an overlay.
package seeded

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// toolchain is what go env says.
type toolchain struct{ GOROOT, GOVERSION, GOMODCACHE, GOFLAGS string }

// Command returns go test with these arguments, on the seeded runtime. Its files are kept under cache.
// notes is told when they are new, since the build is then long.
func Command(ctx context.Context, cache string, args []string, notes io.Writer) (*exec.Cmd, error) {
	// The module in that folder may ask for another Go.
	folder, _ := splitFolder(args)
	ask := slices.Concat([]string{"env"}, folder, []string{"-json", "GOROOT", "GOVERSION", "GOMODCACHE", "GOFLAGS"})
	described, err := exec.CommandContext(ctx, "go", ask...).Output()
	var t toolchain
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	} else if err == nil {
		err = json.Unmarshal(described, &t)
	}
	if err != nil {
		return nil, fmt.Errorf("squall test needs the go command: %w", err)
	}
	return t.command(cache, args, notes)
}

// splitFolder takes off -C, which has to come first.
func splitFolder(args []string) (folder, rest []string) {
	first := 0
	if len(args) > 1 && args[0] == "-C" {
		first = 2
	} else if len(args) > 0 && strings.HasPrefix(args[0], "-C=") {
		first = 1
	}
	return args[:first], args[first:]
}

// ErrOwnOverlay is the error for an overlay of the user's: the go command takes only one.
var ErrOwnOverlay = errors.New("squall test uses -overlay itself, and go test takes only one")

func (t toolchain) command(cache string, args []string, notes io.Writer) (*exec.Cmd, error) {
	if slices.ContainsFunc(slices.Concat(args, strings.Fields(t.GOFLAGS)), regexp.MustCompile(`^--?overlay(=|$)`).MatchString) {
		return nil, ErrOwnOverlay
	}
	files, err := t.editedSources()
	if err != nil {
		return nil, fmt.Errorf("squall test knows the sources of %s, and not those of this Go (%s in %s): %w.\n"+
			"Set GOTOOLCHAIN=%s to have the go command fetch and use one that it knows.\n"+
			"Plain go test works with any Go, but may not replay a finding exactly",
			strings.Join(slices.Sorted(maps.Keys(releases)), " and "), t.GOVERSION, t.GOROOT, err, newestTested)
	}
	program, environment := "go", os.Environ()
	// Go refuses an overlay on the module cache, where it keeps the toolchains that it has downloaded.
	if inside, err := filepath.Rel(t.GOMODCACHE, t.GOROOT); err == nil && t.GOMODCACHE != "" && filepath.IsLocal(inside) {
		original := t.GOROOT
		t.GOROOT = filepath.Join(cache, filepath.Base(original))
		if err := publish(t.GOROOT, func(dir string) error { return os.CopyFS(dir, os.DirFS(original)) }); err != nil {
			return nil, err
		}
		program, environment = filepath.Join(t.GOROOT, "bin", "go"), append(environment, "GOROOT="+t.GOROOT, "GOTOOLCHAIN=local")
	}
	overlay, err := t.writeOverlay(cache, files, notes)
	if err != nil {
		return nil, err
	}
	folder, rest := splitFolder(args)
	command := exec.Command(program, slices.Concat([]string{"test"}, folder, []string{"-overlay", overlay}, rest)...)
	command.Env = environment
	return command, nil
}

// edits returns nil for a release that is not known. A version may be followed by its experiments.
func (t toolchain) edits() []edit {
	name, _, _ := strings.Cut(t.GOVERSION, " ")
	return releases[version.Lang(name)]
}

// editedSources returns the overlay's files by their path under GOROOT/src. Edits keep every line's number.
func (t toolchain) editedSources() (map[string]string, error) {
	edits := t.edits()
	if edits == nil {
		return nil, errors.New("it is another release")
	}
	files := maps.Clone(additions)
	for _, e := range edits {
		if files[e.file] == "" {
			source, err := os.ReadFile(filepath.Join(t.GOROOT, "src", e.file))
			if err != nil {
				return nil, err
			}
			files[e.file] = string(source)
		}
		pattern := regexp.MustCompile(e.pattern)
		if found := len(pattern.FindAllString(files[e.file], -1)); found != e.times {
			return nil, fmt.Errorf("%s has %d places like %s, where %d are expected", e.file, found, e.pattern, e.times)
		}
		files[e.file] = pattern.ReplaceAllString(files[e.file], e.replacement)
	}
	return files, nil
}

func (t toolchain) writeOverlay(cache string, files map[string]string, notes io.Writer) (string, error) {
	const index = "overlay.json"
	dir := filepath.Join(cache, fmt.Sprintf("runtime-%.8x", sha256.Sum256(fmt.Append(nil, t.GOROOT, files))))
	return filepath.Join(dir, index), publish(dir, func(partial string) error {
		_, _ = fmt.Fprintf(notes, "squall test patches the runtime of %s, which every package depends on. "+
			"So this first build compiles them all again, and takes some minutes.\n", t.GOVERSION)
		var overlay struct{ Replace map[string]string }
		overlay.Replace = map[string]string{}
		for path, content := range files {
			name := strings.ReplaceAll(path, "/", "_")
			overlay.Replace[filepath.Join(t.GOROOT, "src", path)] = filepath.Join(dir, name)
			if err := os.WriteFile(filepath.Join(partial, name), []byte(content), 0o644); err != nil {
				return err
			}
		}
		data, _ := json.Marshal(overlay) // It holds only text.
		return os.WriteFile(filepath.Join(partial, index), data, 0o644)
	})
}

// publish makes a folder appear whole, unless it is there already. Another process may be doing the same.
func publish(dir string, fill func(partial string) error) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	if err = fill(partial); err == nil && os.Rename(partial, dir) != nil {
		_, err = os.Stat(dir)
	}
	return errors.Join(err, os.RemoveAll(partial))
}

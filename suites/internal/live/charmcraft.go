package live

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/suites/internal/wire"
)

// packed holds the files that charmcraft has written, with their content.
type packed struct {
	sync.Mutex
	files map[string][]byte
}

// charmcraft packs nothing: it writes a small file that deploys as the source tree.
func (s *Server) charmcraft(r wire.Request) (model.Reply, error) {
	flags := pflag.NewFlagSet("charmcraft", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	project, output := flags.StringP("project-dir", "p", ".", ""), flags.StringP("output", "o", ".", "")
	format := flags.String("format", "", "")
	// These say how to build, or how much to print.
	flags.BoolP("verbose", "v", false, "")
	flags.BoolP("quiet", "q", false, "")
	line{FlagSet: flags}.accept("destructive-mode", "use-lxd", "force", "debug")
	for _, name := range []string{"verbosity", "platform", "build-for", "bases-index"} {
		flags.String(name, "", "")
	}
	if err := flags.Parse(r.Args); err != nil || !slices.Equal(flags.Args(), []string{"pack"}) {
		return model.Reply{}, model.Lack("charmcraft " + strings.Join(r.Args, " ") + ": it only stands in for charmcraft pack")
	}
	source := charm.Resolve(*project, r.Dir)
	found, err := charm.ReadFolder(source)
	if err != nil {
		return model.Reply{}, err
	}
	file, err := s.packed.write(charm.Resolve(*output, r.Dir), found.Name, charm.Pointer(source))
	if err != nil {
		return model.Reply{}, err
	}
	file = filepath.Join(*output, file)
	if *format == "json" {
		return printed(*format, map[string][]string{"charms": {file}}, "")
	}
	return said("Packed %s", file)
}

// write returns the file's name. It leaves alone a charm that was really packed.
func (p *packed) write(dir, name string, content []byte) (string, error) {
	p.Lock()
	defer p.Unlock()
	file := fmt.Sprintf("%s_%s.charm", name, runtime.GOARCH)
	if path := filepath.Join(dir, file); charm.Pointed(path) == path {
		if _, err := os.Lstat(path); err == nil {
			file = fmt.Sprintf("%s_squall-%s.charm", name, runtime.GOARCH)
		}
	}
	path := filepath.Join(dir, file)
	if p.files == nil {
		p.files = map[string][]byte{}
	}
	p.files[path] = content
	return file, errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(path, content, 0o644))
}

func (p *packed) remove() {
	p.Lock()
	defer p.Unlock()
	for path, written := range p.files {
		if content, _ := os.ReadFile(path); bytes.Equal(content, written) {
			_ = os.Remove(path) // The test may have done so.
		}
	}
}

package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

const devNull = "/dev/null"

// redirect opens a command's files and sets its streams. ok is false if the command must not run.
func (s *script) redirect(child *process, redirects []*syntax.Redirect) (outputs []*stream, ok bool) {
	streams := map[string]**stream{"1": &child.stdout, "2": &child.stderr}
	for _, r := range redirects {
		from := streams["1"]
		if r.N != nil {
			from = streams[r.N.Value]
		}
		words := s.fields([]*syntax.Word{r.Word})
		// Shells differ on whether to split and glob the word.
		if from == nil || len(words) != 1 || !strings.Contains(r.Word.Lit(), `\`) && words[0] != s.literal(r.Word) {
			s.refuse()
			return nil, false
		}
		name := words[0]
		if r.Op == syntax.DplOut && streams[name] != nil {
			*from = *streams[name]
			continue
		}
		all := r.Op == syntax.RdrAll || r.Op == syntax.AppAll
		device := strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/")
		if r.Op != syntax.RdrOut && r.Op != syntax.AppOut && !all || device && name != devNull {
			s.refuse()
			return nil, false
		}
		to := &stream{}
		if name != devNull {
			to.file = s.open(child, name, r.Op == syntax.RdrOut || r.Op == syntax.RdrAll)
			if to.file == nil {
				return nil, false
			}
		}
		outputs = append(outputs, to)
		*from = to
		if all {
			child.stderr = to
		}
	}
	return outputs, true
}

func (s *script) open(child *process, name string, truncate bool) *files.Node {
	e, err := s.Disk.Open(s.abs(name), 0o644)
	if err == nil && truncate {
		err = s.Disk.Write(e.Node, nil)
	}
	if err == nil {
		return e.Node
	}
	dash := reason(err)
	if errors.Is(err, disk.ErrNotFound) || errors.Is(err, disk.ErrNotFolder) {
		dash = "Directory nonexistent"
	}
	s.complain(child, name+": "+reason(err), "cannot create "+name+": "+dash)
	return nil
}

func (s *script) flush(o *stream) {
	switch {
	case o.file == nil:
	case o.overflowed:
		s.check(disk.ErrFull, "write error")
	case len(o.data) > 0:
		s.check(s.Disk.Write(o.file, slices.Concat(o.file.Data, o.data)), "write error")
	}
}

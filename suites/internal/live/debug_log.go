package live

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/model"
)

// defaultLines is how many Juju shows unless it is told otherwise.
const defaultLines = 10

var levels = []string{"TRACE", "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}

// logFilter holds the flags of debug-log that choose entries.
type logFilter struct {
	level                            string
	include, exclude                 []string
	includedModules, excludedModules []string
}

func (s *Server) debugLog(ctx context.Context, l line) (model.Reply, error) {
	var f logFilter
	name, follows, replays := l.StringP("model", "m", "", ""), l.Bool("tail", false, ""), l.Bool("replay", false, "")
	limit, lines := l.Uint("limit", 0, ""), l.UintP("lines", "n", defaultLines, "")
	l.StringVarP(&f.level, "level", "l", levels[0], "")
	l.StringSliceVarP(&f.include, "include", "i", nil, "")
	l.StringSliceVarP(&f.exclude, "exclude", "x", nil, "")
	l.StringSliceVar(&f.includedModules, "include-module", nil, "")
	l.StringSliceVar(&f.excludedModules, "exclude-module", nil, "")
	l.accept("no-tail", "utc", "date", "ms", "location")
	if _, err := l.parse(0, 0, ""); err != nil {
		return model.Reply{}, err
	}
	f.level = strings.ToUpper(f.level)
	switch {
	case *follows:
		return model.Reply{}, model.Lack("juju debug-log --tail: no time passes while a call waits for more")
	case !slices.Contains(levels, f.level):
		return model.Reply{}, usageError{fmt.Errorf("the level %q is not one of %s", f.level, strings.Join(levels, ", "))}
	case l.Changed("date") || l.Changed("ms") || l.Changed("location"):
		s.warn("juju debug-log --date, --ms and --location have no effect")
	}
	m, err := s.findOrStart(ctx, cmp.Or(*name, l.model))
	if err != nil {
		return model.Reply{}, err
	}
	entries := slices.DeleteFunc(m.Log(), func(entry string) bool { return !f.takes(entry) })
	all := uint(len(entries))
	switch {
	case *replays && *limit > 0:
		entries = entries[:min(*limit, all)]
	case *limit > 0:
		entries = entries[all-min(*limit, all):]
	case !*replays && !l.Changed("limit"):
		entries = entries[all-min(*lines, all):]
	}
	return model.Reply{Stdout: strings.Join(append(entries, ""), "\n")}, nil
}

// takes reads "ENTITY: TIME LEVEL MODULE MESSAGE".
func (f logFilter) takes(entry string) bool {
	fields := strings.SplitN(entry, " ", 5)
	entity, level, module := strings.TrimSuffix(fields[0], ":"), fields[2], fields[3]
	isEntity := func(pattern string) bool {
		return slices.ContainsFunc([]string{pattern, "unit-" + strings.ReplaceAll(pattern, "/", "-"), "unit-" + pattern + "-[0-9]*"}, func(p string) bool {
			matches, _ := path.Match(p, entity) // A pattern that is malformed matches nothing.
			return matches
		})
	}
	isModule := func(prefix string) bool { return strings.HasPrefix(module+".", prefix+".") }
	return slices.Index(levels, level) >= slices.Index(levels, f.level) &&
		(len(f.include) == 0 || slices.ContainsFunc(f.include, isEntity)) && !slices.ContainsFunc(f.exclude, isEntity) &&
		(len(f.includedModules) == 0 || slices.ContainsFunc(f.includedModules, isModule)) && !slices.ContainsFunc(f.excludedModules, isModule)
}

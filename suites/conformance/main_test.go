package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/suites/internal/realtest"
)

var (
	sequenceCount = flag.Int("sequences", 5, "how many random workload sequences to compare")
	requestCount  = flag.Int("requests", 2080, "how many random API requests to compare; half as many again carry rich objects")
	firstSeed     = flag.Int("first-seed", 1, "the seed of the first sequence")
)

func TestMain(m *testing.M) { realtest.Main(m) }

var tester = sim.Identity{Name: "test", Role: sim.User}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fields is a value's leaves by path.
type fields map[string]string

func (f fields) add(path string, value any) {
	var tree any
	if err := json.Unmarshal(must(json.Marshal(value)), &tree); err != nil {
		panic(err)
	}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			if len(value) == 0 {
				f[path] = "{}"
			}
			for key, inner := range value {
				walk(path+"."+key, inner)
			}
		case []any:
			for i, inner := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), inner)
			}
		default:
			f[path] = fmt.Sprint(value)
		}
	}
	walk(path, tree)
}

// hide keeps that a field is there, and drops the value that a server made up for it.
func (f fields) hide(paths, values *regexp.Regexp) {
	for path, value := range f {
		if paths.MatchString(path) {
			f[path] = values.ReplaceAllString(value, "*")
		}
	}
}

func (f fields) differences(actual fields) (found []string) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(f)), maps.Keys(actual))))) {
		if f[path] != actual[path] {
			found = append(found, fmt.Sprintf("%s: simulated %q, real %q", path, f[path], actual[path]))
		}
	}
	return found
}

var details = regexp.MustCompile(`\[\d+\]|"[^"]*"`)

// reporter reports each sort of difference once.
type reporter map[string]bool

func (seen reporter) report(t *testing.T, context string, differences []string) {
	t.Helper()
	sort := details.ReplaceAllString(differences[0], "")
	if strings.HasPrefix(sort, "error") || strings.HasPrefix(sort, "code") {
		sort = differences[0] + context[strings.LastIndex(context, "\n")+1:][:12]
	}
	if !seen[sort] {
		if seen[sort] = true; len(differences) > 8 {
			differences = slices.Concat(differences[:5], []string{"and more"}, differences[len(differences)-2:])
		}
		t.Errorf("%s\n  %s", context, strings.Join(differences, "\n  "))
	}
	t.Fail()
}

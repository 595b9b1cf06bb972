package worker

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// A worker begins where this process did. Its test then makes the same changes.
var (
	firstEnvironment = os.Environ()
	firstFolder, _   = os.Getwd() // Without one, a worker begins in the present folder.
)

// overrides keep a worker from doing more than its test, from writing over the parent's reports, and from joining
// Ginkgo's own processes. With test.v, what the test logs is in the worker's output at once.
var overrides = []string{
	"test.v=true", "test.count=1", "test.cpu=", "test.timeout=0", "test.bench=", "test.fuzz=", "test.testlogfile=",
	"test.coverprofile=", "test.cpuprofile=", "test.memprofile=", "test.blockprofile=", "test.mutexprofile=", "test.trace=",
	"test.artifacts=false",
	"ginkgo.parallel.process=1", "ginkgo.parallel.total=1", "ginkgo.parallel.host=",
	"ginkgo.json-report=", "ginkgo.gojson-report=", "ginkgo.junit-report=", "ginkgo.teamcity-report=",
}

// Pattern returns the value of -run that chooses just the test of this name.
func Pattern(test string) string {
	parts := strings.Split(test, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}

// arguments returns this process's own, with what overrides them.
func arguments(test string) []string {
	given := os.Args[1:]
	end := max(0, len(given)-flag.NArg())
	if end > 0 && given[end-1] == "--" {
		end--
	}
	added := []string{"-test.run=" + Pattern(test)}
	for _, override := range overrides {
		name, _, _ := strings.Cut(override, "=")
		if flag.Lookup(name) != nil {
			added = append(added, "-"+override)
		}
	}
	// By default it is the time, and it decides the order of the specs.
	if seed := flag.Lookup("ginkgo.seed"); seed != nil {
		added = append(added, "-ginkgo.seed="+seed.Value.String())
	}
	return slices.Concat(given[:end], added, given[end:])
}

// command keeps a worker's temporary files in scratch, since one that crashes does not remove its own.
func command(test, scratch string, cores int) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := exec.Command(program, arguments(test)...)
	c.Dir = firstFolder
	c.Env = append(slices.Clip(firstEnvironment), role+"=1", "TMPDIR="+scratch, "TMP="+scratch, "GOTMPDIR="+scratch,
		fmt.Sprint("GOMAXPROCS=", cores))
	return c, nil
}

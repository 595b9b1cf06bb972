package hosted

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/properties/internal/worker"
	"github.com/squall/squall/sim/host"
)

// describeTest leaves out the build, which takes a moment to find.
func (s *Subject) describeTest() *campaign.Test {
	tool := "go"
	if host.Seeded() {
		tool = "squall"
	}
	// go test runs in the package's folder.
	folder, _ := os.Getwd()
	test := &campaign.Test{
		Name: s.t.Name(), Command: []string{tool, "test", "-C", folder, "-count=1", "-run", worker.Pattern(s.t.Name())},
	}
	if s.settings.Backend != campaign.Memory {
		test.Backend = s.settings.Backend
	}
	for _, i := range s.Invariants() {
		if s.checks(i.Name) {
			test.Invariants = append(test.Invariants, i.Name)
		}
	}
	for _, o := range s.objects {
		test.Objects = append(test.Objects, o.key.String())
	}
	return test
}

// fingerprint stands for all that decides what a run does, but for the seed and the code. It is the same on another
// machine. Of Existing it takes only the names, since those objects often hold keys that the test has just drawn.
func (s *Subject) fingerprint() string {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, s.t.Name(), s.settings.Strategy, s.settings.Backend, host.Seeded())
	_, _ = fmt.Fprintln(sum, s.Offer().Processes, s.Namespace, s.Quiet, s.Patience, subject.InvariantNames(s), s.Known)
	_, _ = fmt.Fprintln(sum, len(s.RBAC), s.ServiceAccount, s.Replicas, s.Previous != nil, s.hasEdits)
	for _, names := range [][]string{s.Enable, s.Disable, s.ExpectedErrors, s.Ignore} {
		_, _ = fmt.Fprintf(sum, "%q\n", slices.Sorted(slices.Values(names)))
	}
	for _, step := range s.Steps {
		_, _ = fmt.Fprintf(sum, "%q %t %q\n", step.name, step.isFault, step.values)
	}
	for _, o := range s.existing {
		_, _ = fmt.Fprintln(sum, o.key)
	}
	// API objects always encode.
	_ = json.NewEncoder(sum).Encode(s.installed.Objects())
	for _, o := range s.objects {
		_ = json.NewEncoder(sum).Encode(o.created())
		_, _ = fmt.Fprintf(sum, "%q\n", o.everyEdit())
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// build stands for the test binary. It is empty if that cannot be read.
var build = sync.OnceValue(func() string {
	path, _ := os.Executable() // Opening no path fails too.
	program, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = program.Close() }()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(sum, program)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x-%08x", size, sum.Sum32())
})

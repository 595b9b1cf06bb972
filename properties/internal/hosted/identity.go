package hosted

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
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

// Rerun implements play.Scripted.
func (s *Subject) Rerun() string {
	if !s.scripted {
		return ""
	}
	return s.describeTest().With(fmt.Sprint("SQUALL_SEED=", s.settings.Seed))
}

// fingerprint stands for all that decides what a run does, but for the seed and the code. It is the same on another
// machine. Of those of Existing that come from no file it takes only the names: they may hold keys that were just drawn.
func (s *Subject) fingerprint() string {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, s.t.Name(), s.settings.Strategy, s.settings.Backend, host.Seeded())
	_, _ = fmt.Fprintln(sum, s.Offer().Processes, s.Namespace, s.Quiet, s.Patience, s.FullWait)
	_, _ = fmt.Fprintln(sum, subject.InvariantNames(s), s.Known, len(s.StandIns))
	_, _ = fmt.Fprintln(sum, len(s.RBAC), s.ServiceAccount, s.Replicas, s.Previous != nil, s.hasEdits)
	for _, names := range [][]string{s.Enable, s.Disable, s.ExpectedErrors, s.Ignore} {
		_, _ = fmt.Fprintf(sum, "%q\n", slices.Sorted(slices.Values(names)))
	}
	for _, step := range s.Steps {
		_, _ = fmt.Fprintf(sum, "%q %t %q\n", step.name, step.isFault, step.values)
	}
	// API objects always encode.
	for _, o := range s.existing {
		_, _ = fmt.Fprintln(sum, o.key)
		_ = json.NewEncoder(sum).Encode(o.written)
	}
	for _, o := range s.objects {
		_ = json.NewEncoder(sum).Encode(o.created())
		_, _ = fmt.Fprintf(sum, "%q\n", o.everyEdit())
	}
	copyFiles(sum, s.CRDs, s.Webhooks, s.RBAC)
	if p := s.Previous; p != nil {
		copyFiles(sum, p.CRDs, p.Webhooks, p.RBAC)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// copyFiles writes the content of files, and of the manifests in folders. The subject has read them before.
func copyFiles(to io.Writer, paths ...[]string) {
	for _, path := range slices.Concat(paths...) {
		files := []string{path}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
		for _, file := range files {
			content, _ := os.ReadFile(file) // A folder has none.
			_, _ = fmt.Fprintf(to, "%d %s", len(content), content)
		}
	}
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

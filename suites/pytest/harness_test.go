//go:build linux

package pytest_test

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/juju"
	_ "github.com/squall/squall/suites/internal/cli" // A change to the command must end go test's cached result.
	"github.com/squall/squall/suites/internal/plugintest"
	"github.com/squall/squall/suites/internal/realtest"
)

const exampleCharms = "../examples/charms"

// installed holds the plugin and the command, outside the checkout.
var installed string

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(installed)
}

var install = sync.OnceValue(func() (err error) {
	// This builds the charms' environments, and finds out whether the machine can run them.
	if _, err := juju.Load(juju.Inputs{Paths: []string{filepath.Join(exampleCharms, "bundle.yaml")}, CharmCode: true}); err != nil {
		return err
	}
	if installed, err = os.MkdirTemp("", "squall-installed-"); err != nil {
		return err
	}
	if err := plugintest.Install(context.Background(), ".", installed); err != nil {
		return err
	}
	if output, err := exec.Command("go", "build", "-o", plugintest.Bin(installed), "../cmd/squall").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

// project is a user's folder: a copy of the example charms, with their tests and those of testdata.
type project struct {
	*testing.T
	*WithT
	dir, tmp string
	// cwd is inside dir.
	cwd string
	env []string
}

func newProject(t *testing.T) *project {
	t.Helper()
	t.Parallel()
	err := install()
	if errors.Is(err, charm.ErrCannotRun) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	realtest.Require(t, err)
	// The name would break a command line that is not quoted.
	p := &project{T: t, WithT: NewWithT(t), dir: filepath.Join(t.TempDir(), "a user's charms"), tmp: t.TempDir()}
	realtest.Require(t, os.CopyFS(p.dir, os.DirFS(exampleCharms)))
	realtest.Require(t, os.CopyFS(p.path("cases"), os.DirFS("testdata")))
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) addMistake(variant string) {
	apply := exec.Command("git", "apply", filepath.Join("variants", variant+".patch"))
	apply.Dir, apply.Env = p.dir, append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(p.dir))
	output, err := apply.CombinedOutput()
	p.Expect(err).NotTo(HaveOccurred(), "%s", output)
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	command := plugintest.Command(p.Context(), installed, program, args...)
	command.Dir, command.Env = p.path(p.cwd), append(append(command.Env, "TMPDIR="+p.tmp), p.env...)
	return command
}

// run returns the output, and fails the test unless the program exits with code.
func (p *project) run(code int, program string, args ...string) string {
	p.Helper()
	command := p.command(program, args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		p.Fatalf("%s: want the exit code %d, and got %v:\n%s", command, code, err, output)
	}
	return string(output)
}

// pytest returns the output, and what junit XML says of each test.
func (p *project) pytest(code int, args ...string) (string, []testCase) {
	p.Helper()
	file := filepath.Join(p.TempDir(), "junit.xml")
	output := p.run(code, "pytest", append([]string{"--squall", "--junit-xml=" + file}, args...)...)
	data, err := os.ReadFile(file)
	realtest.Require(p, err)
	var junit struct {
		Cases []testCase `xml:"testsuite>testcase"`
	}
	realtest.Require(p, xml.Unmarshal(data, &junit))
	return output, junit.Cases
}

type testCase struct {
	Name    string  `xml:"name,attr"`
	Seconds float64 `xml:"time,attr"`
	Failure string  `xml:"failure"`
	Error   string  `xml:"error"`
	Skipped string  `xml:"skipped"`
}

func (c testCase) outcome() string {
	switch {
	case c.Failure != "":
		return "failed"
	case c.Error != "":
		return "error"
	case c.Skipped != "":
		return "skipped"
	}
	return "passed"
}

// outcomes returns lines such as "test_deploy passed".
func outcomes(cases []testCase) (lines []string) {
	for _, c := range cases {
		lines = append(lines, c.Name+" "+c.outcome())
	}
	return lines
}

func allPassed(n int) OmegaMatcher { return And(HaveLen(n), HaveEach(HaveSuffix(" passed"))) }

// printed returns the rest of the first line that has the label.
func (p *project) printed(label, output string) string {
	p.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(label) + ` (.+)`).FindStringSubmatch(output)
	if found == nil {
		p.Fatalf("there is no %q in:\n%s", label, output)
	}
	return found[1]
}

// files lists what is in a folder, but for pytest's own cache.
func (p *project) files(dir string) (names []string) {
	realtest.Require(p, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." && !strings.Contains(name, ".pytest_cache") {
			names = append(names, name)
		}
		return err
	}))
	return names
}

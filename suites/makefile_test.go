//go:build unix

package suites_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/suites/internal/realtest"
)

// checkout is a folder with the project's Makefile and scripts, and stubs for the programs they call.
type checkout struct {
	*testing.T
	dir string
	env []string
}

// newCheckout makes copies, so that go test sees the files as inputs and does not cache past a change.
func newCheckout(t *testing.T) *checkout {
	c := &checkout{T: t, dir: t.TempDir()}
	for _, name := range []string{"Makefile", ".ci/api", ".ci/fuzz"} {
		c.write(name, string(must[[]byte](t)(os.ReadFile(filepath.Join("..", name)))))
	}
	c.env = []string{"PATH=" + filepath.Join(c.dir, "stubs")}
	return c
}

func (c *checkout) write(name, content string) {
	path := filepath.Join(c.dir, name)
	realtest.Require(c, os.MkdirAll(filepath.Dir(path), 0o755))
	realtest.Require(c, os.WriteFile(path, []byte(content), 0o755))
}

func (c *checkout) stub(name, script string) { c.write(name, "#!/bin/sh\n"+script+"\n") }

// allow puts real programs on the PATH, which otherwise has only stubs.
func (c *checkout) allow(programs ...string) {
	for _, name := range programs {
		c.stub("stubs/"+name, `exec "`+realtest.Program(c, name)+`" "$@"`)
	}
}

func (c *checkout) run(program string, args ...string) (string, error) {
	command := exec.CommandContext(c.Context(), program, args...)
	command.Dir, command.Env = c.dir, c.env
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c *checkout) make(args ...string) (string, error) {
	return c.run(realtest.Program(c, "make"), append([]string{"-s"}, args...)...)
}

func captured(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestMakeHelpListsEveryTarget(t *testing.T) {
	g, c := NewWithT(t), newCheckout(t)
	c.allow("awk")
	database := must[string](t)(c.make("--print-data-base", "--no-builtin-rules", "help"))
	g.Expect(database).To(ContainSubstring("\n.DEFAULT_GOAL := run\n"))
	// The tools that make installs are targets too, but their names are paths.
	targets := captured(`(?m)^([a-z][\w.-]*):(?: |$)`, database)
	g.Expect(targets).To(ContainElement("test"))
	g.Expect(captured(`(?m)^(\S+) +\S`, must[string](t)(c.make("help")))).To(ConsistOf(targets))
}

func TestMakeAssetsFailsWithoutBinaries(t *testing.T) {
	for name, tc := range map[string]struct{ program, script, assets, want string }{
		"micromamba fails":             {program: "micromamba", script: "echo offline; exit 1", want: "offline"},
		"micromamba fetches nothing":   {program: "micromamba", want: "no etcd"},
		"setup-envtest fails":          {program: "go", script: "exit 1", want: "No Kubernetes binaries"},
		"setup-envtest prints nothing": {program: "go", want: "no etcd"},
		"the folder lacks a binary":    {program: "go", assets: "half", want: "no kube-apiserver in 'half'"},
	} {
		t.Run(name, func(t *testing.T) {
			g, c := NewWithT(t), newCheckout(t)
			c.stub("stubs/"+tc.program, tc.script)
			c.stub("half/etcd", "")
			c.env = append(c.env, "KUBEBUILDER_ASSETS="+tc.assets)
			output, err := c.make("assets")
			g.Expect(err).To(HaveOccurred(), output)
			g.Expect(output).To(ContainSubstring(tc.want))
		})
	}
}

func TestMakeRunsNoTestWithoutBinaries(t *testing.T) {
	for _, target := range strings.Fields("test long exact subjects suites conformance bench") {
		t.Run(target, func(t *testing.T) {
			g, c := NewWithT(t), newCheckout(t)
			const tester = `case $1 in run) echo fetched ;; test) echo "testing with $KUBEBUILDER_ASSETS" ;; esac`
			c.stub("stubs/go", tester)
			c.stub("bin/squall", tester)
			output, err := c.make(target)
			g.Expect(err).To(HaveOccurred(), output)
			g.Expect(output).NotTo(ContainSubstring("testing"))

			c.stub("fetched/etcd", "")
			c.stub("fetched/kube-apiserver", "")
			g.Expect(c.make(target)).To(ContainSubstring("testing with fetched"))
		})
	}
}

func TestMakeAPIFailsOnAnyIncompatibleChange(t *testing.T) {
	for name, tc := range map[string]struct {
		apidiff, base, want string
		fails               bool
	}{
		"an addition":    {`[ "$2" = -incompatible ] || echo added`, "HEAD", "added", false},
		"a break":        {`echo in other words`, "HEAD", "could break", true},
		"apidiff fails":  {`[ "$2" != -incompatible ] || { echo unreadable >&2; exit 1; }`, "HEAD", "unreadable", true},
		"no such commit": {"", "HEAD~1", "--unshallow", true},
	} {
		t.Run(name, func(t *testing.T) {
			g, c := NewWithT(t), newCheckout(t)
			c.allow("git", "tar", "mktemp", "mkdir", "rm", "cat")
			c.stub("stubs/go", "echo example.com/module")
			c.stub(".tools/apidiff", tc.apidiff)
			must[string](t)(c.run("/bin/sh", "-c",
				"git init && git add Makefile && git -c user.name=a -c user.email=a@example.com commit -m a"))
			output, err := c.make("api", "BASE="+tc.base)
			g.Expect(err != nil).To(Equal(tc.fails), output)
			g.Expect(output).To(ContainSubstring(tc.want))
		})
	}
}

func TestMakeFuzzFailsWheneverTheFuzzerDoes(t *testing.T) {
	const late = `printf '%s\n' '--- FAIL: FuzzScenarios' '    context deadline exceeded' FAIL; exit 1`
	for name, tc := range map[string]struct {
		list, fuzz, replay, want string
		fails                    bool
	}{
		"nothing is found":   {"echo FuzzScenarios", "", "", "PASS", false},
		"an input fails":     {"echo FuzzScenarios", "exit 1", "echo shrunk; exit 1", "shrunk", true},
		"no input fails":     {"echo FuzzScenarios", late, "", "context deadline exceeded", true},
		"there is no target": {"", "", "", "no fuzz target", true},
	} {
		t.Run(name, func(t *testing.T) {
			g, c := NewWithT(t), newCheckout(t)
			c.allow("mkdir", "grep", "tail", "cat")
			c.stub("stubs/go", "")
			c.stub("bin/fuzz.test",
				"case $* in *-test.list*) "+tc.list+" ;; *-test.fuzz*) "+tc.fuzz+" ;; *) "+tc.replay+" ;; esac")
			output, err := c.make("fuzz")
			g.Expect(err != nil).To(Equal(tc.fails), output)
			g.Expect(output).To(ContainSubstring(tc.want))
		})
	}
}

func TestMakeMutantsPassesItsVariablesAsText(t *testing.T) {
	g, c := NewWithT(t), newCheckout(t)
	c.stub("stubs/go", "")
	c.stub("bin/mutants", `printf '<%s>' "$@"`)
	g.Expect(c.make("mutants")).To(Equal("<>"))
	g.Expect(c.make("mutants", "SAMPLE=1", "SAMPLE_SEED=2", "SEED=3", "RUNS=4", "JOBS=5", "JSON=a b.json",
		`MATCH=drop (a$|b), "c" 'd'; e`, "MUTANTS_FLAGS=-list -root old")).To(Equal(
		`<-sample><1><-sample-seed><2><-seed><3><-runs><4><-jobs><5><-match><drop (a$|b), "c" 'd'; e>` +
			`<-json><a b.json><-list><-root><old>`))

	c.stub("bin/mutants", "exit 1")
	_, err := c.make("mutants")
	g.Expect(err).To(HaveOccurred())
}

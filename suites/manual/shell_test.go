//go:build linux

package manual

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/squall/squall/suites/internal/realtest"
)

const (
	// insideVariable is set for the commands, so that one which runs this test does not do so for ever.
	insideVariable = "SQUALL_IN_MANUAL"
	// patience ends a page whose command hangs. It is generous, for a cold cache on a machine under load.
	patience = 20 * time.Minute
)

// notSource is what a clone lacks.
var notSource = []string{".git", ".tools", ".fuzz", "bin", "dist", "out"}

// shell runs bash in a copy of the checkout. The copy is mounted over the checkout, so nothing can write to that,
// and Go's build cache, which goes by paths, stays warm.
type shell struct {
	*testing.T
	// root is where the commands see the copy. scratch is outside it, and holds the copy and what they print.
	root, scratch string
	// bin is first on the PATH.
	bin string
}

func newShell(t *testing.T, bin string) *shell {
	if os.Getenv(insideVariable) != "" {
		t.Fatal("a command of the manual runs the test of the manual: mark it as long")
	}
	root, err := filepath.Abs(checkout)
	realtest.Require(t, err)
	root, err = filepath.EvalSymlinks(root)
	realtest.Require(t, err)
	s := &shell{T: t, root: root, scratch: t.TempDir(), bin: bin}
	realtest.Require(t, os.Mkdir(s.path("tmp"), 0o700))
	realtest.Require(t, fs.WalkDir(os.DirFS(root), ".", s.copy))
	return s
}

func (s *shell) path(name string) string { return filepath.Join(s.scratch, name) }

func (s *shell) copy(name string, entry fs.DirEntry, err error) error {
	from, to := filepath.Join(s.root, name), s.path(filepath.Join("clone", name))
	switch {
	case err != nil:
		return err
	case entry.IsDir() && slices.Contains(notSource, name):
		return fs.SkipDir
	case entry.IsDir():
		return os.Mkdir(to, 0o755)
	case !entry.Type().IsRegular() || slices.Contains(notSource, name):
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, info.Mode())
}

func (s *shell) environment() []string {
	assets := filepath.Dir(realtest.Program(s, "kube-controller-manager"))
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		has := func(prefix string) bool { return strings.HasPrefix(entry, prefix) }
		return slices.ContainsFunc([]string{"SQUALL", "JUJU_", "PYTEST_", "MAKE", "CHARM_PATH="}, has)
	})
	return append(inherited, insideVariable+"=1", "SQUALL_CORPUS=none", "TMPDIR="+s.path("tmp"), "GOBIN="+s.bin,
		"PATH="+strings.Join([]string{s.bin, assets, os.Getenv("PATH")}, ":"), "KUBEBUILDER_ASSETS="+assets,
		"KUBECONFIG="+os.DevNull, "NO_COLOR=1")
}

// run returns once the script and all that it has started have ended.
func (s *shell) run(script string) {
	s.Helper()
	realtest.Require(s, os.WriteFile(s.path("script"), []byte(script), 0o600))
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	tools := filepath.Join(s.root, ".tools")
	bash := exec.CommandContext(ctx, realtest.Program(s, "bwrap"), "--die-with-parent", "--dev-bind", "/", "/",
		"--bind", s.path("clone"), s.root, "--ro-bind-try", tools, tools, "--chdir", s.root,
		realtest.Program(s, "bash"), "-o", "pipefail", s.path("script"))
	var output strings.Builder
	bash.Env, bash.Stdout, bash.Stderr, bash.WaitDelay = s.environment(), &output, &output, time.Minute
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	bash.Cancel = func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) }

	// Each process inherits this pipe, so it closes with the last of them.
	ended, held, err := os.Pipe()
	realtest.Require(s, err)
	defer func() { _ = ended.Close() }()
	bash.ExtraFiles = []*os.File{held}
	if err := bash.Run(); err != nil {
		s.Errorf("the shell: %v\n%s", err, &output)
	}
	realtest.Require(s, held.Close())
	realtest.Require(s, ended.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(ended); err != nil {
		s.Errorf("a process has outlived the shell: %v", err)
		_ = bash.Cancel() // The test has failed already.
	}
}

// outcome is what came of a command. Its code is -1 if it did not end.
type outcome struct {
	code, seconds int
	output        string
}

// typeIn runs the commands in one shell, after a set-up that must succeed.
func (s *shell) typeIn(setUp string, commands []*command) (outcomes []outcome) {
	s.Helper()
	file := func(i int, ending string) string { return s.path(fmt.Sprint(i, ending)) }
	script, stops := "set -e\n"+setUp+"\nset +e\n", ""
	for i, c := range commands {
		output, keep := "'"+file(i, ".out")+"'", "echo $? $SECONDS >'"+file(i, ".code")+"'\n"
		if c.serves {
			script += fmt.Sprintf("exec {printed}< <(exec %s 2>%s); server%d=$!\n", c.text, output, i) +
				`read -r -u $printed path && ln -s "$path" PATH` + "\n"
			stops += fmt.Sprintf("SECONDS=0; kill -INT $server%[1]d; wait $server%[1]d; %s", i, keep)
		} else {
			script += fmt.Sprintf("SECONDS=0; {\n%s\n} >%s 2>&1; %s", c.text, output, keep)
		}
	}
	s.run(script + stops)
	for i := range commands {
		// The files are missing if the shell did not get so far.
		output, _ := os.ReadFile(file(i, ".out"))
		code, _ := os.ReadFile(file(i, ".code"))
		o := outcome{code: -1, output: string(output)}
		_, _ = fmt.Sscan(string(code), &o.code, &o.seconds)
		outcomes = append(outcomes, o)
	}
	return outcomes
}

//go:build unix

package source

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnEnvironmentIsBuiltOnce(t *testing.T) {
	m := newMachine(t)
	m.wheel("top", "1.0", "below")
	m.wheel("below", "1.0")
	m.wheel("below", "2.0")
	dir := charmWith(texts{
		requirementsFile: "top\n-c held.txt", "held.txt": "below<2", "uv.toml": "broken", ".python-version": "2.7",
	}).folder(t)
	t.Chdir(dir)
	code := read(t, ".")
	var group sync.WaitGroup
	var progress [3]strings.Builder
	for i := range progress {
		group.Go(func() {
			if _, err := code.Environment(t.Context(), Options{Progress: &progress[i]}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	said := progress[0].String() + progress[1].String() + progress[2].String()
	m.Expect(strings.Count(said, "Building the environment of . from requirements.txt")).To(Equal(1), said)
	m.Expect(said).To(ContainSubstring("+ top==1.0"))

	m.removeUV()
	found := m.environment(reread(t, code))
	m.Expect(m.installed(found)).To(Equal(texts{"top": "1.0", "below": "1.0"}))
	m.Expect(found).To(And(HaveField("Executable", m.python.Executable), HaveField("Prefix", m.python.Prefix)))
	m.Expect(filepath.Glob(filepath.Join(found.Packages[0], "__pycache__", "*.pyc"))).To(HaveLen(2))

	t.Setenv("UV_EXCLUDE_NEWER", "2024-01-01")
	_, err := code.Environment(t.Context(), Options{})
	m.Expect(err).To(And(MatchError(ErrMissingTool), MatchError(ContainSubstring("uv is needed"))))
}

func TestAnUnfinishedBuildIsNotKept(t *testing.T) {
	m := newMachine(t)
	code := read(t, charmWith(texts{requirementsFile: "late"}).folder(t))
	_, err := code.Environment(t.Context(), Options{})
	m.Expect(err).To(MatchError(ContainSubstring("late was not found")))

	m.wheel("late", "1.0")
	ctx, cancel := context.WithCancel(t.Context())
	_, err = code.Environment(ctx, Options{Progress: &interrupter{at: "+ late", cancel: cancel}})
	m.Expect(err).To(MatchError(context.Canceled))

	var progress strings.Builder
	found, err := code.Environment(t.Context(), Options{Progress: &progress})
	check(t, err)
	m.Expect(progress.String()).To(HavePrefix("Building"))
	m.Expect(m.installed(found)).To(Equal(texts{"late": "1.0"}))
}

// interrupter cancels a build once it has said something.
type interrupter struct {
	at, said string
	cancel   func()
}

func (i *interrupter) Write(text []byte) (int, error) {
	i.said += string(text)
	if strings.Contains(i.said, i.at) {
		i.cancel()
	}
	return len(text), nil
}

// lock has uv write a charm's lock file.
func (m *machine) lock(charm texts) string {
	dir := charm.folder(m.T)
	output, err := exec.Command("uv", "lock", "--directory", dir, "--python", m.python.Executable).CombinedOutput()
	m.Expect(err).NotTo(HaveOccurred(), string(output))
	return dir
}

func TestUVLock(t *testing.T) {
	m := newMachine(t)
	for _, name := range strings.Fields("base wanted unwanted grouped tester") {
		m.wheel(name, "1.0")
	}
	const project = `
		[project]
		name = "demo"
		version = "1"
		requires-python = ">=3.8"
		dependencies = ["base"]
		optional-dependencies = {a = ["wanted"], b = ["unwanted"]}
		[dependency-groups]
		dev = ["tester"]
		libs = ["grouped"]
		[build-system]
		requires = []
		build-backend = "absent"`
	dir := m.lock(charmWith(texts{
		projectFile: project, charmcraftFile: "parts: {charm: {plugin: uv, uv-extras: [a], uv-groups: [libs]}}",
	}))
	m.wheel("base", "2.0")
	found := m.environment(read(t, dir))
	m.Expect(m.installed(found)).To(Equal(texts{"base": "1.0", "wanted": "1.0", "grouped": "1.0"}))

	dir = m.lock(charmWith(texts{
		projectFile:           strings.Replace(project, "base", "near", 1) + "\n[tool.uv.sources]\nnear.path = 'near'",
		"near/" + projectFile: "[project]\nname = 'near'\nversion = '1'",
	}))
	_, err := read(t, dir).Environment(t.Context(), Options{})
	m.Expect(err).To(MatchError(MatchRegexp(`uv.lock:\d+: "./near" is a local dependency`)))
}

func TestPoetryLocks(t *testing.T) {
	m := newMachine(t)
	m.wheel("top", "1.0", "below")
	for _, name := range []string{"below", "tester"} {
		m.wheel(name, "1.0")
		m.wheel(name, "2.0")
	}
	for _, packages := range []string{
		`{name = "top", version = "1.0"}, {name = "below", version = "1.0"}, {name = "tester", version = "1.0"}`,
		`{name = "top", version = "1.0", groups = ["main"]}, {name = "below", version = "1.0", groups = ["main"]},
		 {name = "tester", version = "1.0", groups = ["main"], markers = "os_name == 'nt'"}`,
	} {
		code := read(t, charmWith(texts{
			projectFile: "[tool.poetry]\ndependencies = {python = '^3.8', top = '*'}\n" +
				"group.a.dependencies.tester = '*'",
			poetryLockFile: "package = [" + packages + "]\nmetadata.python-versions = '^3.8'",
		}).folder(t))
		m.Expect(m.installed(m.environment(code))).To(Equal(texts{"top": "1.0", "below": "1.0"}))
	}
}

func TestPackedAndEmptyEnvironmentsNeedNoUV(t *testing.T) {
	m := newMachine(t)
	m.removeUV()
	m.Expect(m.installed(m.environment(read(t, charmWith(nil).folder(t))))).To(BeEmpty())
	for _, dir := range []string{"venv/", "venv/lib/python" + m.python.Version.String() + "/site-packages/"} {
		code := read(t, charmWith(texts{
			manifestFile: "", dispatchFile: oldDispatch, requirementsFile: "absent",
			dir + "own.py": "1.0", dir + ".libs/a": "", "venv/bin/python": linkTo + "/usr/bin/python3",
		}).packed(t))
		found := m.environment(code)
		m.Expect(m.installed(found)).To(Equal(texts{"own": "1.0"}))
		m.Expect(filepath.Join(found.Packages[0], ".libs", "a")).To(BeARegularFile())
		m.Expect(filepath.Join(found.Packages[0], "__pycache__")).To(BeADirectory())
		m.Expect(m.environment(reread(t, code))).To(Equal(found))
		m.Expect(append(code.Warnings, found.Warnings...)).To(BeEmpty())
	}
}

func TestTheUsersEnvironment(t *testing.T) {
	m := newMachine(t)
	code := read(t, charmWith(texts{requirementsFile: "./local"}).folder(t))
	venv, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	environment := func() (Environment, error) { return code.Environment(t.Context(), Options{Venv: venv}) }
	m.Expect(environment()).Error().To(MatchError(ContainSubstring("not a virtual environment")))

	check(t, exec.Command("uv", "venv", "--python", m.python.Executable, venv).Run())
	packages := filepath.Join(venv, "lib", "python"+m.python.Version.String(), "site-packages")
	m.Expect(environment()).To(Equal(Environment{m.python.Executable, m.python.Prefix, []string{packages}, nil}))

	check(t, os.RemoveAll(packages))
	m.Expect(environment()).Error().To(MatchError(ContainSubstring("it has no folder")))

	texts{venvMarker: "version = 3.7.1\nhome = " + m.bin}.writeTo(t, venv)
	m.Expect(environment()).Error().To(MatchError(ContainSubstring("pyvenv.cfg:2: there is no working Python 3.7")))
}

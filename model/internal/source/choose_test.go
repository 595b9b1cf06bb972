//go:build unix

package source

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestRanges(t *testing.T) {
	for text, want := range map[string][]int{
		"": {8, 10, 12}, "*": {8, 10, 12}, ">=3.8, <3.12": {8, 10}, ">3.8": {8, 10, 12}, "<=3.10": {8},
		"~=3.10": {10, 12}, "~=3.10.0": {10}, "==3.10.*": {10}, "!=3.10.*": {8, 12}, ">=3.10.6": {12},
		"^3.10": {10, 12}, "~3.10": {10}, "3.8.* || >=3.12": {8, 12}, ">= 3.9 < 3.11": {10},
	} {
		r, err := parseRange(text)
		check(t, err)
		var got []int
		for _, minor := range []int{8, 10, 12} {
			if r.allows(version{3, minor, 5}) {
				got = append(got, minor)
			}
		}
		NewWithT(t).Expect(got).To(Equal(want), text)
	}
}

func TestBases(t *testing.T) {
	for text, want := range map[string][]int{
		"base: ubuntu@22.04\nplatforms: {amd64: }":                                              {10},
		"platforms: {'ubuntu@20.04:amd64': , a: {build-for: 'ubuntu@26.04:arm64'}}":             {14, 8},
		"bases: [{name: ubuntu, channel: 20.04}, {run-on: [{name: ubuntu, channel: '24.04'}]}]": {12, 8},
	} {
		code := read(t, charmWith(texts{charmcraftFile: text}).folder(t))
		NewWithT(t).Expect(code.recipe.pythons).To(Equal(want), text)
	}
}

// fakePyenv makes a machine whose only Pythons are those that the function returned puts into pyenv.
func fakePyenv(t *testing.T) (install func(minor int) string) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "UV_PYTHON_INSTALL_DIR", "PYENV_ROOT"} {
		t.Setenv(name, home)
	}
	t.Setenv("PATH", texts{"python3.10": "#!/bin/sh\nexit 127", "python3": "#!/bin/sh\nexit 127"}.folder(t))
	return func(minor int) string {
		name := fmt.Sprintf("versions/3.%d.1/bin/python3.%[1]d", minor)
		texts{name: fmt.Sprintf("#!/bin/sh\necho '{\"Executable\": \"'$0'\", \"Version\": [3, %d, 1], "+
			`"Suffix": ".cpython-3%[1]d-here.so"}'`, minor)}.writeTo(t, home)
		return filepath.Join(home, name)
	}
}

func TestTheNearestPythonStandsInUntilTheRightOneComes(t *testing.T) {
	g, install := NewWithT(t), fakePyenv(t)
	code := read(t, charmWith(texts{
		charmcraftFile: "base: ubuntu@22.04", projectFile: "project.requires-python = '>=3.10'",
	}).folder(t))
	environment := func() (Environment, error) { return code.Environment(t.Context(), Options{}) }
	install(9)
	_, err := environment()
	g.Expect(err).To(And(MatchError(ErrMissingTool), MatchError(HaveSuffix("run `uv python install 3.10`"))))

	install(14)
	near := install(12)
	g.Expect(environment()).To(And(HaveField("Executable", near),
		HaveField("Warnings", ConsistOf(HaveSuffix("runs with Python 3.12, but its base has 3.10")))))

	right := install(10)
	g.Expect(environment()).To(And(HaveField("Executable", right), HaveField("Warnings", BeEmpty())))

	check(t, os.Remove(right))
	g.Expect(environment()).To(HaveField("Executable", near))
}

func TestBinaryModulesNeedTheirOwnPython(t *testing.T) {
	g, install := NewWithT(t), fakePyenv(t)
	environment := func(module string) (Environment, error) {
		charm := charmWith(texts{dispatchFile: oldDispatch, "venv/" + module: ""})
		return read(t, charm.packed(t)).Environment(t.Context(), Options{})
	}
	install(12)
	_, err := environment("a.cpython-38-here.so")
	g.Expect(err).To(And(MatchError(ErrMissingTool), MatchError(ContainSubstring("it needs Python 3.8,"))))

	right := install(8)
	g.Expect(environment("a.cpython-38-here.so")).To(HaveField("Executable", right))
	_, err = environment("a.cpython-38-elsewhere.so")
	g.Expect(err).To(MatchError(ContainSubstring("another kind of machine")))
}

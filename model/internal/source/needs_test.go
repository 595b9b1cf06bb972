//go:build unix

package source

import (
	"testing"

	. "github.com/onsi/gomega"
)

const poetryLockText = `
[[package]]
name = "base"
version = "1.0"
groups = ["main", "unit"]
files = [{file = "base.whl", hash = "sha256:ab"}]

[[package]]
name = "colour"
version = "2.0"
groups = ["main", "charm"]
markers = {main = "os_name == 'nt'"}

[[package]]
name = "forked"
version = "3.0"
groups = ["charm"]
source = {type = "git", url = "git@example.com:a/b.git", resolved_reference = "abc"}

[[package]]
name = "near"
version = "1.0"
groups = ["unit"]
source = {type = "directory", url = "../near"}

[metadata]
python-versions = "^3.8"
`

func TestRequirements(t *testing.T) {
	fromMain := []string{"base==1.0 --hash=sha256:ab", "colour==2.0 ; (os_name == 'nt')"}
	fromCharm := []string{"colour==2.0", "forked @ git+ssh://git@example.com/a/b.git@abc"}
	for name, tc := range map[string]struct {
		charm texts
		want  []string
	}{
		"as people save it": {
			texts{requirementsFile: "\ufeff# a\r\nops >= 2  # b\r\n\r\na[b]==1 \\\r\n\t--hash=sha256:00\r\n-e .\r\n"},
			[]string{"ops >= 2", "a[b]==1 --hash=sha256:00"},
		},
		"includes": {
			texts{requirementsFile: "-r more/a.txt", "more/a.txt": "a\n-rb.txt\n-r a.txt", "more/b.txt": "b"},
			[]string{"a", "b"},
		},
		"the part's and the libraries'": {texts{
			charmcraftFile:           "parts: {charm: {charm-requirements: [r], charm-python-packages: [PIP>1, b]}}",
			"r":                      "a",
			uvLockFile:               "",
			"lib/charms/c/v0/lib.py": "PYDEPS = [\n  'c[x]',  # it's \"needed\"\n  \"d>1\",\n]\n",
		}, []string{"a", "b", "c[x]", "d>1"}},
		"a project":        {texts{projectFile: "[project]\ndependencies = ['a']"}, []string{"a"}},
		"Poetry's default": {texts{poetryLockFile: poetryLockText, requirementsFile: "a"}, fromMain},
		"Poetry's arguments": {texts{
			poetryLockFile: poetryLockText,
			charmcraftFile: "parts: {a: {plugin: poetry, poetry-export-extra-args: [--only, charm]}}",
		}, fromCharm},
		"Poetry's command": {texts{
			poetryLockFile: poetryLockText,
			charmcraftFile: "parts: {charm: {override-build: poetry export --with=charm --without main -o r.txt}}",
		}, fromCharm},
	} {
		t.Run(name, func(t *testing.T) {
			n, err := read(t, charmWith(tc.charm).folder(t)).needs()
			check(t, err)
			NewWithT(t).Expect(n.Requirements).To(Equal(tc.want))
		})
	}
}

func TestNothingLocalIsInstalled(t *testing.T) {
	for _, line := range []string{
		"./libs/a", "libs/a", "/a", "..", "a @ file:///a", "a @ ../a", "a@b", "git+file:///a", "a-1.0.tar.gz",
		"-e libs/a", "-f wheels", "--index-url=file:///a", "a @ https://example.com/${HOME}",
	} {
		_, err := read(t, charmWith(texts{requirementsFile: "ops\n" + line}).folder(t)).needs()
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`requirements.txt:2: .*give --venv`)), line)
	}
}

func TestBadNeedsNameTheirLine(t *testing.T) {
	for want, charm := range map[string]texts{
		`requirements.txt:2: "two words" is not`:    {requirementsFile: "\ntwo words"},
		"requirements.txt:1: ../a.txt is not among": {requirementsFile: "-r ../a.txt"},
		"pyproject.toml:2: not valid TOML":          {projectFile: "[project]\nname = \n"},
		"pyproject.toml:2: project.dependencies: ":  {projectFile: "[project]\ndependencies = 1"},
		`pyproject.toml:2: "new" is not a range`:    {projectFile: "[project]\nrequires-python = 'new'"},
		"pyproject.toml:1: there is no poetry.lock": {projectFile: "[tool.poetry.dependencies]\na = '1'"},
		"uv.lock: it locks no project":              {uvLockFile: "version = 1"},
		"poetry.lock: it lacks the metadata":        {poetryLockFile: ""},
		`poetry.lock:21: "../near" is a local depende`: {
			poetryLockFile: poetryLockText, charmcraftFile: "parts: {poetry: {poetry-with: [unit]}}",
		},
	} {
		_, err := read(t, charmWith(charm).folder(t)).needs()
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

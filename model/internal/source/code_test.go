//go:build unix

package source

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	oldDispatch = `#!/bin/sh

JUJU_DISPATCH_PATH="${JUJU_DISPATCH_PATH:-$0}" PYTHONPATH=lib:venv \
  exec ./src/charm.py
`
	newDispatch = `#!/bin/sh
dispatch_path="$(dirname $(realpath $0))"
python_path="${dispatch_path}/venv/bin/python"
if [ ! -e "${python_path}" ]; then
    ln -s $(which python3) "${python_path}"
fi
# A comment.
export PYTHONPATH="${dispatch_path}/lib:${dispatch_path}/src"
exec "${python_path}" "${dispatch_path}/src/main.py"
`
)

func TestReadLeavesOutWhatNoHookReads(t *testing.T) {
	g, charm := NewWithT(t), charmWith(texts{"src/tests/kept.py": "", "templates/a.j2": ""})
	for _, name := range strings.Fields(`.env .git/config src/.secret src/__pycache__/a.pyc venv/a.py build/a tests/a
		docs/a terraform/a src/node_modules/a a.charm a.rock env/pyvenv.cfg out/1/src/charm.py out/1/metadata.yaml`) {
		charm[name] = ""
	}
	code := read(t, charm.folder(t))
	g.Expect(sortedKeys(filesOf(code))).To(Equal(strings.Fields(
		"charmcraft.yaml metadata.yaml src/charm.py src/tests/kept.py templates/a.j2")))
	g.Expect(code.Warnings).To(BeEmpty())
}

func TestReadGeneratesTheFilesThatAreMissing(t *testing.T) {
	g := NewWithT(t)
	got := filesOf(read(t, charmWith(texts{"actions.yaml": "own: {}\n", charmcraftFile: `
name: demo
type: charm
title: Demo
links: {documentation: here}
requires: {db: &db {interface: sql}}
provides: {proxy: *db}
config: {options: {port: {type: string, default: "80"}}}
actions: {other: {}}
`}).folder(t)))
	g.Expect(got[metadataFile]).To(MatchYAML(`{name: demo, display-name: Demo, docs: here,
		requires: {db: {interface: sql}}, provides: {proxy: {interface: sql}}}`))
	g.Expect(got["config.yaml"]).To(MatchYAML(`{options: {port: {type: string, default: "80"}}}`))
	g.Expect(got["actions.yaml"]).To(Equal("own: {}\n"))
}

func TestLinksWorkOnlyInsideTheCharm(t *testing.T) {
	outside := texts{"secret": "password"}.folder(t)
	charm := charmWith(texts{
		"shared/a.py": "a", "lib": linkTo + "shared", "src/b.py": linkTo + "../lib/a.py",
		"src/absolute": linkTo + filepath.Join(outside, "secret"), "src/up": linkTo + "../..",
		"src/loop": linkTo + "..", "src/self": linkTo + "self", "src/dangling": linkTo + "none",
	})
	for name, location := range map[string]string{"folder": charm.folder(t), "archive": charm.packed(t)} {
		t.Run(name, func(t *testing.T) {
			g, code := NewWithT(t), read(t, location)
			g.Expect(filesOf(code)).To(And(
				HaveKeyWithValue("lib/a.py", "a"), HaveKeyWithValue("src/b.py", "a"), HaveLen(6)))
			g.Expect(code.Warnings).To(HaveExactElements(
				HaveSuffix("absolute is left out: it is a link that leads outside the charm"),
				HaveSuffix("dangling is left out: it is a link that leads nowhere"),
				HaveSuffix("loop is left out: it is a link to a folder that holds it"),
				HaveSuffix("self is left out: it is a link that leads nowhere"),
				HaveSuffix("up is left out: it is a link that leads outside the charm")))
		})
	}
}

func TestSavedFilesGiveTheSameCode(t *testing.T) {
	programs := texts{
		"hooks/stop": "true", "actions/go": "true", "bin/a": "#!/bin/sh", "bin/b": "\x7fELF", "bin/c": "c",
	}
	packed := charmWith(programs)
	packed[dispatchFile], packed["hooks/install"], packed["venv/ops.py"] = oldDispatch, linkTo+"../dispatch", ""
	nested := texts{charmcraftFile: "name: demo\nparts: {charm: {source: build/it}}", "build/it/src/charm.py": ""}
	for name, text := range programs {
		nested["build/it/"+name] = text
	}
	for name, location := range map[string]string{
		"source": charmWith(programs).folder(t), "packed": packed.packed(t), "nested": nested.folder(t),
	} {
		t.Run(name, func(t *testing.T) {
			g, code := NewWithT(t), read(t, location)
			again := reread(t, code)
			g.Expect(again.Folder).To(Equal(code.Folder))
			g.Expect(again.Saved()).To(Equal(code.Saved()))
			g.Expect([]string{code.Entry, again.Entry}).To(HaveEach(defaultEntry))
			g.Expect(code.Folder.Get(venvFolder)).To(BeNil())
			g.Expect(code.Folder.Get(metadataFile)).NotTo(BeNil())
			for name := range programs {
				g.Expect(code.Folder.Get(name).Mode == fs.FileMode(0o755)).To(Equal(name != "bin/c"), name)
			}
		})
	}
}

func TestReadGeneratesWhatAnExtensionAdds(t *testing.T) {
	g := NewWithT(t)
	code := read(t, texts{defaultEntry: "", charmcraftFile: `
name: demo
base: ubuntu@26.04
extensions: [django-framework]
requires: {db: {interface: sql}}
`}.folder(t))
	got := filesOf(code)
	g.Expect(got[metadataFile]).To(MatchYAML(`{name: demo, assumes: [k8s-api],
		containers: {app: {resource: app-image}}, resources: {app-image: {type: oci-image}},
		peers: {secret-storage: {interface: secret-storage}},
		requires: {db: {interface: sql}, logging: {interface: loki_push_api}, ingress: {interface: ingress, limit: 1}},
		provides: {metrics-endpoint: {interface: prometheus_scrape}, grafana-dashboard: {interface: grafana_dashboard}}}`))
	g.Expect(got["config.yaml"]).To(ContainSubstring("django-debug:\n    type: boolean\n    default: false\n"))
	g.Expect(got["actions.yaml"]).To(And(ContainSubstring("create-superuser:"), ContainSubstring("rotate-secret-key:")))
	g.Expect(code.recipe.charm.uvGroups).To(ConsistOf("charmlibs-pydeps"))
}

func TestEntry(t *testing.T) {
	for name, tc := range map[string]struct {
		charm texts
		want  string
	}{
		"the old dispatch":  {charmWith(texts{dispatchFile: oldDispatch}), defaultEntry},
		"the new dispatch":  {texts{dispatchFile: newDispatch, "src/main.py": ""}, "src/main.py"},
		"an added line":     {charmWith(texts{dispatchFile: "export A=1\n" + oldDispatch}), ""},
		"only hooks":        {texts{"hooks/install": "#!/bin/sh"}, ""},
		"an entry point":    {texts{charmcraftFile: "parts: {charm: {charm-entrypoint: ./a.py}}", "a.py": ""}, "a.py"},
		"a missing program": {texts{dispatchFile: oldDispatch}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			for _, location := range []string{tc.charm.folder(t), tc.charm.packed(t)} {
				g.Expect(Has(location)).To(BeTrue())
				g.Expect(read(t, location).Entry).To(Equal(tc.want))
			}
		})
	}
}

func TestReadWarnsOfWhatCharmcraftWouldAdd(t *testing.T) {
	g := NewWithT(t)
	code := read(t, charmWith(texts{"lib/charms/a_b/v1/here.py": "", "extra/file": "", charmcraftFile: `
extensions: [flask-framework]
charm-libs:
  - {lib: a-b.here, version: "1.4"}
  - {lib: a-b.absent, version: "0"}
parts:
  charm:
    override-build: echo > $CRAFT_PART_INSTALL/version; echo > ${CRAFT_PART_INSTALL}/made.txt
  tool: {plugin: dump, source: "https://example.com/tool"}
  extra: {plugin: dump, source: extra}
  set-up: {plugin: nil}
`}).folder(t))
	g.Expect(code.Warnings).To(ConsistOf(
		ContainSubstring("charmcraft.yaml:2: lib lacks traefik_k8s.ingress, observability_libs.juju_topology, "),
		HaveSuffix("charmcraft.yaml:5: lib lacks a-b.absent: run `charmcraft fetch-libs`"),
		ContainSubstring("charmcraft.yaml:7: the build script is not run, so made.txt"),
		ContainSubstring("charmcraft.yaml:9: the part tool is not fetched")))
	g.Expect(filesOf(code)).To(HaveKey("file"))
}

func TestReadRefuses(t *testing.T) {
	many := texts{}
	for i := range maxEntries + 1 {
		many[strconv.Itoa(i)] = linkTo
	}
	for want, location := range map[string]string{
		"it has no code":                texts{metadataFile: "name: demo"}.folder(t),
		"not a packed charm":            filepath.Join(texts{"a.charm": "text"}.folder(t), "a.charm"),
		"reaches outside the archive":   charmWith(texts{"src/../../a": ""}).packed(t),
		"twice":                         charmWith(texts{"./src/charm.py": ""}).packed(t),
		"as a file and as a folder":     charmWith(texts{"src": ""}).packed(t),
		"64 levels":                     charmWith(texts{strings.Repeat("a/", 70) + "a": ""}).packed(t),
		"50000 files":                   many.packed(t),
		"over the limit of 512 MiB":     oversized(t),
		"charmcraft.yaml:2: ":           charmWith(texts{charmcraftFile: "name: demo\nparts: [a]"}).folder(t),
		"../a.py is outside the charm":  texts{charmcraftFile: "parts: {charm: {charm-entrypoint: ../a.py}}"}.folder(t),
		"yaml: leads outside the charm": charmWith(texts{charmcraftFile: linkTo + ".."}).folder(t),
	} {
		_, err := Read(location)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
	NewWithT(t).Expect(Has(texts{metadataFile: "name: demo"}.folder(t))).To(BeFalse())
}

// oversized returns an archive with a file that says it is over the limit.
func oversized(t *testing.T) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "large.charm"))
	check(t, err)
	archive := zip.NewWriter(file)
	_, err = archive.CreateRaw(&zip.FileHeader{Name: "large", UncompressedSize64: maxBytes + 1})
	check(t, err)
	check(t, archive.Close())
	check(t, file.Close())
	return file.Name()
}

//go:build unix

package source

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// texts is files by slash path. A content that starts with linkTo makes a link.
type texts map[string]string

const linkTo = "-> "

// charmWith returns the least charm, with more files.
func charmWith(more texts) texts {
	all := texts{"src/charm.py": "import ops\n", charmcraftFile: "name: demo\n"}
	for name, text := range more {
		all[name] = text
	}
	return all
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (ts texts) writeTo(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range ts {
		file := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(file), 0o755))
		if target, link := strings.CutPrefix(text, linkTo); link {
			check(t, os.Symlink(target, file))
		} else {
			check(t, os.WriteFile(file, []byte(text), modeOf([]byte(text))))
		}
	}
	return dir
}

func (ts texts) folder(t *testing.T) string { return ts.writeTo(t, t.TempDir()) }

func (ts texts) zip(t *testing.T, file string) string {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range sortedKeys(ts) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		text, link := strings.CutPrefix(ts[name], linkTo)
		if link {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		member, err := archive.CreateHeader(header)
		check(t, err)
		_, err = member.Write([]byte(text))
		check(t, err)
	}
	check(t, archive.Close())
	check(t, os.WriteFile(file, data.Bytes(), 0o644))
	return file
}

func (ts texts) packed(t *testing.T) string {
	return ts.zip(t, filepath.Join(t.TempDir(), "demo.charm"))
}

func read(t *testing.T, location string) *Code {
	t.Helper()
	code, err := Read(location)
	check(t, err)
	return code
}

// reread reads a charm from its saved files.
func reread(t *testing.T, code *Code) *Code {
	t.Helper()
	dir := t.TempDir()
	for name, data := range code.Saved() {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	return read(t, dir)
}

func filesOf(code *Code) texts {
	found := texts{}
	for name, node := range code.Folder.All() {
		if !node.Mode.IsDir() {
			found[name[1:]] = string(node.Data)
		}
	}
	return found
}

func program(t *testing.T, name string) string {
	t.Helper()
	found, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("CI needs", name)
	} else if err != nil {
		t.Skip("install", name, "to run this")
	}
	return found
}

// machine has one Python, an empty cache, and no index but a folder of wheels.
type machine struct {
	*testing.T
	Gomega
	python      interpreter
	bin, wheels string
}

func newMachine(t *testing.T) *machine {
	python, err := describe(t.Context(), program(t, "python3"))
	check(t, err)
	home := t.TempDir()
	m := &machine{T: t, Gomega: NewWithT(t), python: python, bin: t.TempDir(), wheels: t.TempDir()}
	check(t, os.Symlink(python.Executable, filepath.Join(m.bin, "python3")))
	// The uv on PATH may be a shim that needs the real environment, so uv says where it is.
	output, err := exec.Command(program(t, "uv"), "run", "--no-project", "--no-config", "--python", python.Executable,
		"--", python.Executable, "-ISc", "import os; print(os.environ['UV'], end='')").Output()
	check(t, err)
	check(t, os.Symlink(string(output), filepath.Join(m.bin, "uv")))
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "UV_") || strings.HasPrefix(name, "XDG_") || name == "PYENV_ROOT" {
			t.Setenv(name, "")
			check(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", m.bin)
	t.Setenv("UV_FIND_LINKS", m.wheels)
	texts{".config/uv/uv.toml": "no-index = true\noffline = true\n"}.writeTo(t, home)
	return m
}

// wheel publishes a package with one module, which holds its version.
func (m *machine) wheel(name, version string, requires ...string) {
	info := name + "-" + version + ".dist-info/"
	metadata := "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n"
	for _, requirement := range requires {
		metadata += "Requires-Dist: " + requirement + "\n"
	}
	texts{
		name + ".py": version, info + "METADATA": metadata, info + "RECORD": "",
		info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	}.zip(m.T, filepath.Join(m.wheels, name+"-"+version+"-py3-none-any.whl"))
}

func (m *machine) removeUV() { check(m.T, os.Remove(filepath.Join(m.bin, "uv"))) }

func (m *machine) environment(code *Code) Environment {
	m.Helper()
	found, err := code.Environment(m.Context(), Options{})
	check(m.T, err)
	return found
}

// installed returns the content of an environment's modules by name.
func (m *machine) installed(found Environment) texts {
	modules, _ := filepath.Glob(filepath.Join(found.Packages[0], "*.py"))
	versions := texts{}
	for _, module := range modules {
		data, err := os.ReadFile(module)
		check(m.T, err)
		versions[strings.TrimSuffix(filepath.Base(module), ".py")] = string(data)
	}
	return versions
}

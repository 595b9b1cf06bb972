package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	repository  = "../../.."
	exampleDir  = "suites/examples/database"
	examplePath = squallModule + "/" + exampleDir
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// example copies the example operator into a module of its own, and then writes files given as pairs of name and
// content. It removes one whose content is "".
func example(t *testing.T, namesAndContents ...string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "my operator")
	must(t, os.CopyFS(root, os.DirFS(filepath.Join(repository, exampleDir))))
	put(t, filepath.Join(root, "go.mod"), "module "+examplePath+"\n\ngo 1.24\n")
	for i := 0; i < len(namesAndContents); i += 2 {
		path := filepath.Join(root, namesAndContents[i])
		if namesAndContents[i+1] == "" {
			must(t, os.RemoveAll(path))
		} else {
			put(t, path, namesAndContents[i+1])
		}
	}
	return root
}

// initialize returns the test that it has written.
func initialize(t *testing.T, o Options) string {
	t.Helper()
	plan, err := Prepare(o)
	must(t, err)
	_, err = plan.Write(false)
	must(t, err)
	return read(t, filepath.Join(plan.Out, testName))
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

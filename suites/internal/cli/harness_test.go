package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/squall/squall/properties/report"
)

// asCommand makes the test binary be the command, for tests that need another process.
const asCommand = "SQUALL_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type result struct {
	code           int
	stdout, stderr string
}

func squall(t *testing.T, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	code := Main(t.Context(), args, &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

func (r result) exits(t *testing.T, code int) result {
	t.Helper()
	if r.code != code {
		t.Fatalf("exit code %d, want %d\n%s%s", r.code, code, r.stdout, r.stderr)
	}
	return r
}

func (r result) summary(t *testing.T) report.Summary {
	t.Helper()
	var s report.Summary
	if err := json.Unmarshal([]byte(r.stdout), &s); err != nil {
		t.Fatalf("%v in\n%s%s", err, r.stdout, r.stderr)
	}
	return s
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

// inFolder writes files, given as pairs of name and content, and makes their folder the working one.
func inFolder(t *testing.T, namesAndContents ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(namesAndContents); i += 2 {
		if err := os.MkdirAll(filepath.Dir(namesAndContents[i]), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(namesAndContents[i], []byte(namesAndContents[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// steps returns a scenario whose first step is on line 4.
func steps(lines ...string) string {
	return "version: 1\nseed: 1\nsteps:\n  - " + strings.Join(lines, "\n  - ") + "\n"
}

func corpus(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("SQUALL_CORPUS")
	if dir == "none" {
		t.Skip("SQUALL_CORPUS=none")
	}
	if dir == "" && os.Getenv("CI") == "true" {
		t.Fatal("SQUALL_CORPUS must be set in CI, to a folder or to none")
	}
	if dir == "" {
		t.Skip("set SQUALL_CORPUS to a folder of public bundles and charms to run this")
	}
	return dir
}

package cli

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const operatorModule = "module example.com/database\n\ngo 1.26.0\n"

// inOperator makes the working folder one that holds the example operator, as a project of its own in "my operator".
func inOperator(t *testing.T) {
	t.Helper()
	const example = "../../examples/database"
	files := []string{"my operator/go.mod", operatorModule}
	err := fs.WalkDir(os.DirFS(example), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			text := strings.ReplaceAll(read(t, example+"/"+path), "github.com/squall/squall/suites/examples", "example.com")
			files = append(files, "my operator/"+path, text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, files...)
}

func TestInitSaysWhatItWroteAndWhatComesNext(t *testing.T) {
	inOperator(t)
	mustContain(t, squall(t, "init").exits(t, exitUsage).stderr, "is not a kubebuilder project")
	mustContain(t, squall(t, "init", "my operator", "--squall", "nowhere").exits(t, exitUsage).stderr, "neither a checkout")
	mustContain(t, squall(t, "init", "my operator", "--no-tidy").exits(t, exitHeld).stdout,
		"Manager:  cmd/main.go:", "Wrote:    my operator/test/squall/squall_test.go",
		"\n  go mod tidy -C 'my operator/test/squall'\n  go test -C 'my operator/test/squall' -v\n")
	mustContain(t, squall(t, "init", "my operator", "--squall", "v1.0.0").exits(t, exitUsage).stderr, "go.mod exists: --force")

	t.Setenv("PATH", "")
	failed := squall(t, "init", "my operator", "--force").exits(t, exitBroken)
	mustContain(t, failed.stdout+failed.stderr, "the test is written, but go mod tidy failed", "\n  go mod tidy -C ")
}

func TestWhatInitWritesPassesInAModuleOfItsOwn_Long(t *testing.T) {
	inOperator(t)
	squall(t, "init", "my operator").exits(t, exitHeld)
	t.Setenv("SQUALL_RUNS", "10")
	output, err := exec.CommandContext(t.Context(), "go", "test", "-C", "my operator/test/squall", "-v", "-vet=off").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	mustContain(t, string(output), "PASS: ", "rights-suffice ", ".spec.replicas")
	if got := read(t, "my operator/go.mod"); got != operatorModule {
		t.Errorf("the project's go.mod has become\n%s", got)
	}
}

package subjects

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// inModule returns the path of a file of a dependency, at the version that is linked.
func inModule(t *testing.T, module, path string) string {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		t.Fatalf("finding %s: %v", module, err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), path)
}

package subjects

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"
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

// patchedWebhooks returns a folder with the webhook configurations of another, as kustomize patches them from one
// within that. Unpatched, they would select every pod.
func patchedWebhooks(t *testing.T, from, patches string) string {
	t.Helper()
	to := t.TempDir()
	must := func(data []byte, err error) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	manifests := strings.Split(string(must(os.ReadFile(filepath.Join(from, "manifests.yaml")))), "---\n")
	for _, name := range []string{"mutating", "validating"} {
		i := slices.IndexFunc(manifests, func(m string) bool { return strings.Contains(m, "name: "+name+"-webhook-configuration") })
		patch, err := jsonpatch.DecodePatch(must(yaml.YAMLToJSON(must(os.ReadFile(filepath.Join(from, patches, name+"-patch.yaml"))))))
		if err != nil || i < 0 {
			t.Fatalf("no %s configuration, or no patch for it: %v", name, err)
		}
		if err := os.WriteFile(filepath.Join(to, name+".json"), must(patch.Apply(must(yaml.YAMLToJSON([]byte(manifests[i]))))), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return to
}

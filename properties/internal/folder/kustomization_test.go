package folder

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/squall/squall/sim/document"
)

func TestAKustomizationIsNamedByItsFileOrItsFolder(t *testing.T) {
	for _, name := range kustomizationNames {
		dir := t.TempDir()
		file := filepath.Join(dir, name)
		if found := KustomizationFile(dir) + KustomizationFile(file) + Kustomization(dir); found != "" {
			t.Errorf("an empty folder has %s", found)
		}
		if err := os.WriteFile(file, []byte("bases: [b]\nresources: [a.yaml]\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{dir, file} {
			if KustomizationFile(path) != file || Kustomization(path) != dir {
				t.Errorf("%s names %q in %q", path, KustomizationFile(path), Kustomization(path))
			}
		}
	}
}

func TestBasesAreResources(t *testing.T) {
	file, err := document.Parse("kustomization.yaml", []byte("bases: [b]\nresources: [a.yaml]\n"))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, resource := range Resources(file.Root()) {
		names = append(names, resource.Text())
	}
	if !slices.Equal(names, []string{"a.yaml", "b"}) {
		t.Error(names)
	}
}

package folder

import (
	"path/filepath"
	"slices"

	"github.com/squall/squall/sim/document"
)

var (
	// kustomizationNames are those that kustomize looks for.
	kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
	// PatchKeys are those under which a kustomization lists its patches.
	PatchKeys = []string{"patches", "patchesStrategicMerge", "patchesJson6902"}
)

// KustomizationFile returns the file of the kustomization that a path names, or "". The path may be its folder.
func KustomizationFile(path string) string {
	if slices.Contains(kustomizationNames, filepath.Base(path)) && holds(filepath.Dir(path), filepath.Base(path)) {
		return path
	}
	for _, name := range kustomizationNames {
		if holds(path, name) {
			return filepath.Join(path, name)
		}
	}
	return ""
}

// Kustomization returns the folder of that file, or "".
func Kustomization(path string) string {
	switch KustomizationFile(path) {
	case "":
		return ""
	case path:
		return filepath.Dir(path)
	}
	return path
}

// Resources returns the files and folders that a kustomization lists, under the present key and the former one.
func Resources(kustomization document.Node) []document.Node {
	return slices.Concat(kustomization.Get("resources").Items(), kustomization.Get("bases").Items())
}

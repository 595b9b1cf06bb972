package scaffold

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/squall/squall/sim/document"
)

const (
	crdFolder     = "config/crd"
	webhookFolder = "config/webhook"
	rbacFolder    = "config/rbac"
	samplesFolder = "config/samples"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func (p *project) readConfig(t *test, deployed deployment) error {
	definitions, err := p.readCRDs(t)
	if err != nil {
		return err
	}
	return errors.Join(p.readWebhooks(t), p.readRBAC(t, deployed), p.readSamples(t, definitions))
}

// manifestsIn returns the YAML and JSON files of a folder, less kustomize's own.
func (p *project) manifestsIn(folder string) (files []string) {
	entries, _ := os.ReadDir(p.path(folder)) // A missing one holds nothing.
	for _, entry := range entries {
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(entry.Name()))
		kustomizes := slices.Contains(kustomizationNames, entry.Name()) || entry.Name() == "kustomizeconfig.yaml"
		if isManifest && !entry.IsDir() && !kustomizes {
			files = append(files, path.Join(folder, entry.Name()))
		}
	}
	return files
}

// objectsIn returns the documents of some files that are of one of the kinds, or of any if none is given.
func (p *project) objectsIn(files []string, kinds ...string) (objects []document.Node, err error) {
	for _, file := range files {
		roots, fileErr := p.documents(file)
		for _, root := range roots {
			if len(kinds) == 0 || slices.Contains(kinds, root.TextAt("kind")) {
				objects = append(objects, root)
			}
		}
		err = errors.Join(err, fileErr)
	}
	return objects, err
}

// kustomization returns that of a folder, or a missing node.
func (p *project) kustomization(folder string) (document.Node, error) {
	for _, name := range kustomizationNames {
		if !exists(p.path(folder + "/" + name)) {
			continue
		}
		roots, err := p.documents(folder + "/" + name)
		if len(roots) == 0 {
			return document.Node{}, err
		}
		return roots[0], nil
	}
	return document.Node{}, nil
}

// patch is one that a kustomization applies. file is empty if it is written in place.
type patch struct {
	place, file, targetKind string
}

func (p *project) patchesOf(folder string) (patches []patch, err error) {
	root, err := p.kustomization(folder)
	for _, key := range []string{"patches", "patchesStrategicMerge", "patchesJson6902"} {
		for _, item := range root.At(key).Items() {
			next := patch{place: item.Place(), targetKind: item.TextAt("target", "kind")}
			if name := cmp.Or(item.TextAt("path"), item.TextAt()); name != "" && exists(p.path(folder+"/"+name)) {
				next.file = path.Join(folder, name)
			}
			patches = append(patches, next)
		}
	}
	return patches, err
}

// readCRDs takes the patches that switch on a conversion webhook too.
func (p *project) readCRDs(t *test) (definitions []document.Node, err error) {
	const crd = "CustomResourceDefinition"
	for _, folder := range []string{crdFolder + "/bases", crdFolder} {
		if len(definitions) == 0 && err == nil {
			definitions, err = p.objectsIn(p.manifestsIn(folder), crd)
			t.crds = []string{folder}
		}
	}
	if len(definitions) == 0 {
		t.crds = nil
		return nil, err
	}
	patches, patchesErr := p.patchesOf(crdFolder)
	err = errors.Join(err, patchesErr)
	for _, patch := range patches {
		var parts []document.Node
		if patch.file != "" {
			parts, patchesErr = p.objectsIn([]string{patch.file}, crd)
			err = errors.Join(err, patchesErr)
		}
		switch {
		case len(parts) > 0 && parts[0].At("spec").Has("conversion") && len(parts[0].At("spec").Entries()) == 1:
			t.crds = append(t.crds, patch.file)
		case len(parts) == 0 || parts[0].Has("spec"):
			p.note(patch.place, "this patch is not applied to the CRDs: give CRDs what kustomize builds")
		}
	}
	return definitions, err
}

func (p *project) readWebhooks(t *test) error {
	configurations, err := p.objectsIn(p.manifestsIn(webhookFolder), "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
	patches, patchesErr := p.patchesOf(webhookFolder)
	isPatch := func(n document.Node) bool {
		return slices.ContainsFunc(patches, func(patch patch) bool { return patch.file == n.FileName() })
	}
	configurations = slices.DeleteFunc(configurations, isPatch)
	switch {
	case len(configurations) == 0:
	case !t.wiring.HasWebhooks:
		p.note(configurations[0].Place(), "these webhooks are left out, since the manager does not seem to serve any")
	default:
		t.webhooks = slices.Compact(filesOf(configurations))
		for _, patch := range patches {
			p.note(patch.place, "this patch is not applied to the webhooks: give Webhooks what kustomize builds")
		}
	}
	return errors.Join(err, patchesErr, p.noteOldWebhooks())
}

func filesOf(objects []document.Node) (files []string) {
	for _, o := range objects {
		files = append(files, o.FileName())
	}
	return files
}

// readRBAC also puts the samples in the manager's own namespace, if it looks at or may act in no other.
func (p *project) readRBAC(t *test, deployed deployment) error {
	roles, err := p.objectsIn(p.manifestsIn(rbacFolder), "Role", "ClusterRole")
	if len(roles) == 0 {
		p.note(rbacFolder, "it holds no role, so the controller runs with every right: make manifests writes role.yaml")
	} else {
		t.rbac = []string{rbacFolder}
	}
	roles = slices.DeleteFunc(roles, func(role document.Node) bool { return role.FileName() != rbacFolder+"/role.yaml" })
	isClusterWide := func(role document.Node) bool { return role.TextAt("kind") == "ClusterRole" }
	if deployed.watched != "" {
		t.namespace = deployed.watched
	} else if len(roles) > 0 && !slices.ContainsFunc(roles, isClusterWide) {
		t.namespace = deployed.namespace
	}
	return err
}

// Package kustomization builds a kustomization, from local files only.
package kustomization

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/squall/squall/properties/internal/folder"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

// building is held during a build, since kustomize keeps its schema in a global.
var building sync.Mutex

// Build returns what kubectl kustomize prints for a folder. Messages count the lines of that.
func Build(dir string) (*document.File, error) {
	building.Lock()
	defer building.Unlock()
	options, disk := krusty.MakeDefaultOptions(), &localDisk{FileSystem: filesys.MakeFsOnDisk()}
	options.Reorder = krusty.ReorderOptionUnspecified
	// An absolute path is never taken for the address of a repository.
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(options).Run(disk, root)
	var data []byte
	if err == nil {
		data, err = built.AsYaml()
	}
	if disk.refusal != nil {
		return nil, disk.refusal
	}
	if err != nil {
		return nil, &document.Error{File: dir, Cause: "kustomize cannot build it: " + secret.Mask("", err.Error())}
	}
	file, err := document.Parse("kubectl kustomize "+dir, data)
	if err == nil {
		folder.Order(file)
	}
	return file, err
}

// localDisk refuses a file that would have kustomize download something, or run a program.
type localDisk struct {
	filesys.FileSystem
	refusal error
}

func (d *localDisk) ReadFile(path string) ([]byte, error) {
	data, err := document.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
	file, err := document.Parse(path, data)
	switch {
	case err == nil:
		err = checkLocal(file, isKustomization)
	case !isKustomization && !pluginSettings.Match(data):
		err = nil // It may be any file of a generated ConfigMap.
	}
	d.refusal = cmp.Or(d.refusal, err)
	if err == nil && file != nil && len(file.Documents) > 1 {
		// With other line ends, kustomize may read only the first document.
		return document.DecodeText(path, data)
	}
	return data, err
}

var (
	// pathKeys are those under which a kustomization, or the settings of one of its plugins, name other files.
	pathKeys = []string{
		"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
		"patchesStrategicMerge", "patches", "path", "paths", "files", "env", "envs", "targetFilePath",
	}
	pluginSettings = regexp.MustCompile(`apiVersion\W+builtin`)
	remote         = regexp.MustCompile(`(?i)^([^=]*=)?(git::|[a-z][a-z0-9+.-]*://|[a-z0-9._-]+@[^/]+[:/]|github\.com[:/])`)
)

const buildItYourself = "Build it with kustomize, and give the output to squall check -"

func checkLocal(file *document.File, isKustomization bool) error {
	for _, root := range file.Documents {
		if isKustomization || root.TextAt("apiVersion") == konfig.BuiltinPluginApiVersion {
			refuseRemote(root, "")
			if err := file.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

func refuseRemote(n document.Node, key string) {
	switch {
	case n.Missing():
	case key == "helmCharts" || key == "helmChartInflationGenerator":
		n.Errorf("Squall does not run Helm. %s", buildItYourself)
	case n.IsMap():
		for name, value := range n.All() {
			refuseRemote(value, name)
		}
	case n.IsList():
		for _, item := range n.Items() {
			refuseRemote(item, key)
		}
	case !slices.ContainsFunc(pathKeys, func(known string) bool { return strings.EqualFold(known, key) }):
	case remote.MatchString(n.Text()) && !strings.Contains(n.Text(), "\n"):
		n.Errorf("%s is remote, and Squall downloads nothing. %s", secret.Mask("", n.Text()), buildItYourself)
	default:
		// A plugin's settings may stand in the place of their file's name.
		if inline, err := document.Parse("", []byte(n.Text())); err == nil && checkLocal(inline, false) != nil {
			n.Errorf("these settings name something remote, and Squall downloads nothing. %s", buildItYourself)
		}
	}
}

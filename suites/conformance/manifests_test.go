package conformance

import (
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

var manifestFolder = flag.String("manifests", "", "a folder of further manifests, whose objects are sent to both servers")

// manifestsIn returns the built-in objects of each manifest below a folder.
func manifestsIn(t *testing.T, folder string) (paths []string, objects map[string][]kind.Object) {
	objects = map[string][]kind.Object{}
	must(0, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
			return err
		}
		file, err := document.Read(path)
		if err != nil || !manifest.Is(file) {
			return nil //nolint:nilerr // Charms hold templates, which are no YAML.
		}
		content, err := manifest.Read(file)
		if err != nil {
			t.Errorf("reading %s: %v", path, err)
		}
		// Definitions are compared by a test of their own.
		paths, objects[path] = append(paths, path), slices.DeleteFunc(content.Objects, func(o kind.Object) bool {
			return kind.Of(o) == kind.Definition || kind.Of(o).IsCustom()
		})
		return nil
	}))
	if len(paths) == 0 {
		t.Errorf("%s holds no manifest", folder)
	}
	return paths, objects
}

// requestsToInstall creates an object and applies it again. A workload's pod is tried too, since pods have more rules.
func requestsToInstall(o kind.Object) []sim.Request {
	if kind.Of(o).Namespaced && o.GetNamespace() == "" {
		o.SetNamespace(metav1.NamespaceDefault)
	}
	if k := kind.Of(o); k == kind.MutatingWebhooks || k == kind.ValidatingWebhooks {
		return []sim.Request{requestFor("try", nil, o)} // A stored one would be called.
	}
	requests := []sim.Request{requestFor("create", nil, o), requestFor("apply", nil, o)}
	if template := kind.Template(o); template != nil {
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name, pod.Namespace = o.GetName(), o.GetNamespace()
		requests = append(requests, requestFor("try", nil, pod))
	}
	return requests
}

func TestManifestsAgreeWithEnvtest_Long(t *testing.T) {
	seen, outcomes := reporter{}, map[string]int{}
	for _, folder := range slices.DeleteFunc([]string{"../../fixtures", "../examples", *manifestFolder}, func(f string) bool { return f == "" }) {
		paths, objects := manifestsIn(t, folder)
		for _, path := range paths {
			simulated, actual := bothSides(t, 1)
			for _, o := range objects[path] {
				namespace := sim.Key{Kind: kind.Namespace, Name: o.GetNamespace()}
				for _, s := range []*side{simulated, actual} {
					if kind.Of(o).Namespaced && namespace.Name != "" && s.Objects().Get(namespace) == nil {
						must(s.Do(tester, sim.Write(sim.VerbCreate, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name}})))
					}
				}
				theirRequests := requestsToInstall(o)
				for i, r := range requestsToInstall(o) {
					ours, ourMessage := simulated.send(func() sim.Request { return r })
					theirs, theirMessage := actual.send(func() sim.Request { return theirRequests[i] })
					outcomes[theirs["error"]]++
					if differences := ours.differences(theirs); len(differences) > 0 && !isKnownRefusal(r, ourMessage, theirMessage) {
						seen.report(t, fmt.Sprint(path, "\n", r, " in ", r.Namespace), append(differences, "simulated: "+ourMessage, "real: "+theirMessage))
					}
				}
			}
			simulated.Close()
			actual.Close()
		}
	}
	if t.Logf("outcomes: %v", outcomes); outcomes[""] == 0 {
		t.Error("no object was accepted")
	}
}

package fuzz

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/squall/squall/model/charm"
)

var checkout = flag.String("checkout", "../..", "the project's folder, for a fuzzer that runs outside it")

// fuzzDeployment wants a file to be refused with a place, or to give charms that can be saved.
func fuzzDeployment(f *testing.F, samples ...string) {
	for _, sample := range samples {
		data, err := os.ReadFile(filepath.Join(*checkout, "model", "internal", sample))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	name := filepath.Join(f.TempDir(), "f")
	f.Fuzz(func(t *testing.T, data []byte) {
		library, _ := charm.NewLibrary()
		bundle, err := library.ParseBundle(name, data)
		mustBeLocated(t, err)
		if err != nil || !charm.IsDeployment(name, data) {
			return
		}
		for _, app := range bundle.Applications {
			if _, err := charm.Parse("c", app.Charm.Files()); err != nil {
				t.Errorf("the charm of %s cannot be saved: %v", app.Name, err)
			}
		}
	})
}

func FuzzStatus(f *testing.F) {
	seed(f, "> \x1b[1mdb/0*\x1b[0m active idle 10.1.0.1 80/TCP\r\n",
		`$ x`+"\n"+`{"model":{"name":"m"},"applications":{"a":{"charm":"a","scale":1,"relations":{"p":["a"]}}}}`)
	fuzzDeployment(f, "printed/testdata/3.6.txt", "printed/testdata/3.6.yaml")
}

func FuzzTerraform(f *testing.F) {
	seed(f, `{"format_version":"1.0","values":{"root_module":{"resources":[{"type":"juju_application","name":"a",`+
		`"values":{"model":"m","charm":[{"name":"a"}],"storage":[{"label":"s","size":"1G"}]}}]}}}`)
	fuzzDeployment(f, "deployment/testdata/plan.json")
}

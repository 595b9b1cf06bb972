package envtest

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

const paints = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: paints.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Paint, plural: paints}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: example.com/v1, kind: Paint, metadata: {name: wall}}
`

func TestACustomKindIsListedAgainWhenItsWatchIsTooOld_Long(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := Start(Options{})
	if errors.Is(err, ErrNoBinaries) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(err)
	defer func() { must(server.Stop()) }()
	w, err := server.NewWorld(sim.Options{})
	must(err)
	defer w.Close()
	file, err := document.Parse("paints", []byte(paints))
	must(err)
	content, err := manifest.Read(file)
	must(err)
	user, wall := sim.Identity{Name: "user", Role: sim.User}, content.Objects[1]
	_, err = w.Do(user, sim.Write(sim.VerbCreate, content.Objects[0]))
	must(err)

	// This watch starts before the server's cache of the kind does.
	r, k := server.remote, kind.Of(wall)
	f := r.custom[k]
	f.stop()
	f.ctx, f.stop = context.WithCancel(r.ctx)
	r.custom[k] = f
	must(r.startWatch(f.ctx, sim.Request{Verb: sim.VerbList, Kind: k, APIVersion: f.apiVersion}, "1"))

	_, err = w.Do(user, sim.Write(sim.VerbCreate, wall))
	must(err)
	if w.Objects().Get(sim.KeyOf(wall)) == nil {
		t.Error("the world has not seen the object")
	}
}

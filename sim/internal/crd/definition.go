// Package crd applies CustomResourceDefinitions: it prunes, defaults, validates and converts custom resources.
package crd

import (
	"net/http"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Definition is a CustomResourceDefinition at work in one world.
type Definition struct {
	*apiextensionsv1.CustomResourceDefinition
	*compiled
	world *sim.World
}

// compiled is what follows from a definition's spec alone.
type compiled struct {
	// Storage is the version in which objects are stored.
	Storage  *Version
	versions map[string]*Version
	problems field.ErrorList
}

// compiledSpecs is shared by all worlds: a large schema takes longer to compile than a whole run takes.
var compiledSpecs sync.Map

func compile(spec *apiextensionsv1.CustomResourceDefinitionSpec) *compiled {
	hash := fingerprintOf(spec)
	if known, ok := compiledSpecs.Load(hash); ok {
		return known.(*compiled)
	}
	c := &compiled{versions: map[string]*Version{}}
	for i := range spec.Versions {
		v, problems := compileVersion(spec, &spec.Versions[i], versionsPath.Index(i))
		if c.versions[v.APIVersion], c.problems = v, append(c.problems, problems...); spec.Versions[i].Storage {
			c.Storage = v
		}
	}
	compiledSpecs.Store(hash, c)
	return c
}

// Version returns a served version by its apiVersion. The empty one means that of storage.
func (d *Definition) Version(apiVersion string) (*Version, error) {
	if apiVersion == "" {
		return d.Storage, nil
	}
	if v := d.versions[apiVersion]; v != nil && v.Served {
		return v, nil
	}
	return nil, NotServed()
}

// NotServed returns the error for a URL under which nothing is served.
func NotServed() error {
	return apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
}

// Registry finds the definitions in a world's cluster.
type Registry struct {
	world *sim.World
	known map[*kind.Kind]*Definition
}

// NewRegistry returns the registry of a world.
func NewRegistry(w *sim.World) *Registry {
	return &Registry{world: w, known: map[*kind.Kind]*Definition{}}
}

// Of returns the definition of a custom kind as it stands now.
func (r *Registry) Of(k *kind.Kind) (*Definition, error) {
	stored := sim.Lookup[*apiextensionsv1.CustomResourceDefinition](r.world.Objects(), "", k.GroupResource().String())
	if known := r.known[k]; known != nil && known.CustomResourceDefinition == stored {
		return known, nil
	}
	if stored == nil || kind.Defined(stored) != k {
		return nil, NotServed()
	}
	r.known[k] = &Definition{CustomResourceDefinition: stored, compiled: compile(&stored.Spec), world: r.world}
	return r.known[k], nil
}

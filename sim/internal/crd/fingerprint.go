package crd

import (
	"crypto/sha256"
	"runtime"
	"slices"
	"sync"
	"weak"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/kind"
)

type fingerprint = [sha256.Size]byte

// schemaPrints holds the fingerprint of each schema that is in use, by its address. Every world of a search is given
// the same immutable schemas, and to encode a large one takes longer than a whole run.
var schemaPrints sync.Map

func fingerprintOf(spec *apiextensionsv1.CustomResourceDefinitionSpec) fingerprint {
	rest := *spec
	rest.Versions = slices.Clone(spec.Versions)
	var data []byte
	for i := range rest.Versions {
		schema := fingerprintOfSchema(rest.Versions[i].Schema)
		data, rest.Versions[i].Schema = append(data, schema[:]...), nil
	}
	return sha256.Sum256(kind.Encode(data, &rest))
}

func fingerprintOfSchema(validation *apiextensionsv1.CustomResourceValidation) fingerprint {
	if validation == nil || validation.OpenAPIV3Schema == nil {
		return fingerprint{}
	}
	address := weak.Make(validation.OpenAPIV3Schema)
	if known, ok := schemaPrints.Load(address); ok {
		return known.(fingerprint)
	}
	sum := sha256.Sum256(kind.Encode(nil, validation))
	schemaPrints.Store(address, sum)
	runtime.AddCleanup(validation.OpenAPIV3Schema, schemaPrints.Delete, any(address))
	return sum
}

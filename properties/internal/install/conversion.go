package install

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// isConversionPatch is true of what kubebuilder keeps in config/crd/patches to switch on a conversion webhook.
func isConversionPatch(n document.Node) bool {
	return n.TextAt("kind") == kind.Definition.Kind && n.At("spec").Has("conversion") && len(n.At("spec").Entries()) == 1
}

// patchConversion applies one to the definition of its name.
func (s *Set) patchConversion(patch document.Node) {
	name := patch.TextAt("metadata", "name")
	i := slices.IndexFunc(s.objects, func(o kind.Object) bool { return kind.Of(o) == kind.Definition && o.GetName() == name })
	if i < 0 {
		patch.Errorf("this is a patch of %q, which no earlier path in CRDs defines", name)
		return
	}
	d := s.objects[i].(*apiextensionsv1.CustomResourceDefinition)
	d.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{}
	patch.At("spec", "conversion").Decode(d.Spec.Conversion)
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(d)
	s.patches++
}

package properties

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/hosted"
)

// Files stands for the objects of YAML and JSON files, or of folders such as config/samples, in [Subject.Objects] and
// [Subject.Existing]. They are read when the Subject is, and get the Go types of its Scheme. So the result is only
// for those two fields, alone or appended to other objects.
//
// In Objects, a built-in object beside custom ones is taken for one of Existing, and only the first of several
// namesakes is created. A warning names all that is left out.
func Files(paths ...string) []client.Object { return hosted.Files(paths...) }

package shared

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/squall/squall/sim/kind"
)

// Equivalent reports whether a and b mean the same, as Kubernetes decides what has changed. Unlike [kind.Same], it
// compares quantities by value: 1Gi is 1073741824.
func Equivalent(a, b kind.Message) bool {
	return kind.Same(a, b) || equality.Semantic.DeepEqual(a, b)
}

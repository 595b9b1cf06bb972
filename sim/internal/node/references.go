package node

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// missingReference says what a container's environment lacks, or returns "".
func missingReference(objects *sim.Cache, namespace string, c *corev1.Container) string {
	for _, r := range kind.EnvReferences(c) {
		problem := r.Problem(objects.Get(sim.Key{Kind: r.Kind, Namespace: namespace, Name: r.Name}))
		if problem != "" {
			return problem
		}
	}
	return ""
}

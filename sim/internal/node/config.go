package node

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// configError says why a container cannot be created, or returns "".
func configError(objects *sim.Cache, pod *corev1.Pod, c *corev1.Container) string {
	for _, r := range kind.EnvReferences(c) {
		problem := r.Problem(objects.Get(sim.Key{Kind: r.Kind, Namespace: pod.Namespace, Name: r.Name}))
		if problem != "" {
			return problem
		}
	}
	if isForbiddenRoot(pod.Spec.SecurityContext, c.SecurityContext) {
		return fmt.Sprintf("container's runAsUser breaks non-root policy (pod: %q, container: %s)", logName(pod), c.Name)
	}
	return ""
}

// isForbiddenRoot goes by runAsUser alone, since an image's own user is not known.
func isForbiddenRoot(ofPod *corev1.PodSecurityContext, own *corev1.SecurityContext) bool {
	var nonRoot *bool
	var user *int64
	if own != nil {
		nonRoot, user = own.RunAsNonRoot, own.RunAsUser
	}
	if ofPod != nil {
		nonRoot, user = cmp.Or(nonRoot, ofPod.RunAsNonRoot), cmp.Or(user, ofPod.RunAsUser)
	}
	return nonRoot != nil && *nonRoot && user != nil && *user == 0
}

package memory

import (
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var podSecurity = sync.OnceValues(func() (policy.Evaluator, error) {
	return policy.NewEvaluator(policy.DefaultChecks(), new(security.MajorMinorVersion(1, 34)))
})

// checkPodSecurity does the work of the PodSecurity admission plugin, less its warnings and its audit.
func (s *Server) checkPodSecurity(r *request, o, old kind.Object) error {
	if r.Subresource != "" {
		return nil
	}
	if r.Kind == kind.Namespace {
		return checkSecurityLabels(o)
	}
	pod, isPod := o.(*corev1.Pod)
	if !isPod {
		return nil
	}
	namespace := s.Get(sim.Key{Kind: kind.Namespace, Name: r.Namespace})
	if namespace == nil || namespace.GetLabels()[security.EnforceLevelLabel] == "" {
		return nil
	}
	if old != nil && sameImages(&pod.Spec, &old.(*corev1.Pod).Spec) {
		return nil
	}
	evaluator, err := podSecurity()
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	wanted, _ := security.PolicyToEvaluate(namespace.GetLabels(), allowEverything()) // They were checked when stored.
	result := policy.AggregateCheckResults(evaluator.EvaluatePod(wanted.Enforce, &pod.ObjectMeta, &pod.Spec))
	if result.Allowed {
		return nil
	}
	return apierrors.NewForbidden(r.Kind.GroupResource(), r.Name,
		fmt.Errorf("violates PodSecurity %q: %s", wanted.Enforce.String(), result.ForbiddenDetail()))
}

func allowEverything() security.Policy {
	privileged := security.LevelVersion{Level: security.LevelPrivileged, Version: security.LatestVersion()}
	return security.Policy{Enforce: privileged, Audit: privileged, Warn: privileged}
}

func checkSecurityLabels(namespace kind.Object) error {
	_, errs := security.PolicyToEvaluate(namespace.GetLabels(), allowEverything())
	if len(errs) > 0 {
		return invalid(kind.Namespace, namespace.GetName(), errs)
	}
	return nil
}

func sameImages(a, b *corev1.PodSpec) bool {
	same := func(a, b corev1.Container) bool { return a.Image == b.Image }
	return slices.EqualFunc(a.Containers, b.Containers, same) && slices.EqualFunc(a.InitContainers, b.InitContainers, same)
}

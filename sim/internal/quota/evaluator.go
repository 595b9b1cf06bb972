// Package quota measures what objects use of a ResourceQuota, for its admission and for its controller.
package quota

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"

	"github.com/squall/squall/sim/kind"
)

type scope = corev1.ScopedResourceSelectorRequirement

// Charge returns the quotas with a write's usage added to their status, or the refusal of one that it would exceed.
func Charge(quotas []corev1.ResourceQuota, k *kind.Kind, write admission.Attributes, now time.Time) ([]corev1.ResourceQuota, error) {
	return resourcequota.CheckRequest(quotas, write, evaluator{k, now}, nil)
}

// evaluator implements quotav1.Evaluator for any kind.
type evaluator struct {
	kind *kind.Kind
	now  time.Time
}

// countedByName holds the kinds that a quota can also count without the prefix "count/".
var countedByName = []corev1.ResourceName{
	corev1.ResourceServices, corev1.ResourcePersistentVolumeClaims, corev1.ResourceConfigMaps, corev1.ResourceSecrets,
	corev1.ResourceQuotas, corev1.ResourceReplicationControllers,
}

func (e evaluator) countNames() []corev1.ResourceName {
	if e.kind == kind.Event {
		return nil
	}
	names := []corev1.ResourceName{generic.ObjectCountQuotaResourceNameFor(e.GroupResource())}
	if short := corev1.ResourceName(e.kind.Resource); e.kind.Group == "" && slices.Contains(countedByName, short) {
		names = append(names, short)
	}
	return names
}

func (e evaluator) GroupResource() schema.GroupResource { return e.kind.GroupResource() }

func (e evaluator) Handles(write admission.Attributes) bool {
	if write.GetSubresource() != "" {
		return false
	}
	if old, isPod := write.GetOldObject().(*corev1.Pod); isPod {
		return hasDeadline(old) != hasDeadline(write.GetObject().(*corev1.Pod))
	}
	return write.GetOperation() == admission.Create || e.kind == kind.Service || e.kind == kind.Claim
}

func (e evaluator) MatchingResources(names []corev1.ResourceName) []corev1.ResourceName {
	counts := e.countNames()
	return slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name corev1.ResourceName) bool {
		return !slices.Contains(counts, name) && !e.measures(name)
	})
}

func (e evaluator) measures(name corev1.ResourceName) bool {
	switch e.kind {
	case kind.Pod:
		return isOfPods(name)
	case kind.Claim:
		return isOfClaims(name)
	case kind.Service:
		return name == corev1.ResourceServicesNodePorts || name == corev1.ResourceServicesLoadBalancers
	}
	return false
}

func (e evaluator) Usage(o runtime.Object) (corev1.ResourceList, error) { return e.usage(o), nil }

func (e evaluator) usage(o runtime.Object) corev1.ResourceList {
	used := corev1.ResourceList{}
	for _, name := range e.countNames() {
		used[name] = count(1)
	}
	switch o := o.(type) {
	case *corev1.Pod:
		addPod(used, o, e.now)
	case *corev1.PersistentVolumeClaim:
		addClaim(used, o)
	case *corev1.Service:
		addService(used, o)
	}
	return used
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

func (e evaluator) Constraints(required []corev1.ResourceName, o runtime.Object) error {
	if pod, isPod := o.(*corev1.Pod); isPod {
		return checkSpecified(required, pod)
	}
	return nil
}

func (e evaluator) Matches(q *corev1.ResourceQuota, o runtime.Object) (bool, error) {
	return generic.Matches(q, o, e.MatchingResources, func(s scope, o runtime.Object) (bool, error) {
		return inScope(s, o), nil
	})
}

func inScope(s scope, o runtime.Object) bool {
	switch o := o.(type) {
	case *corev1.Pod:
		return podInScope(s, o)
	case *corev1.PersistentVolumeClaim:
		return claimInScope(s, o)
	}
	return false
}

// selects reports whether a scope's operator holds for some of an object's classes, of which it may have none.
func selects(s scope, classes ...string) bool {
	classes = slices.DeleteFunc(classes, func(class string) bool { return class == "" })
	isListed := func(class string) bool { return slices.Contains(s.Values, class) }
	switch s.Operator {
	case corev1.ScopeSelectorOpIn:
		return slices.ContainsFunc(classes, isListed)
	case corev1.ScopeSelectorOpNotIn:
		return len(classes) == 0 || len(slices.DeleteFunc(classes, isListed)) > 0
	case corev1.ScopeSelectorOpDoesNotExist:
		return len(classes) == 0
	}
	return len(classes) > 0
}

// MatchingScopes and UncoveredQuotaScopes serve only a server that is configured to demand quotas.
func (evaluator) MatchingScopes(runtime.Object, []scope) ([]scope, error) { return nil, nil }

func (evaluator) UncoveredQuotaScopes(_, _ []scope) ([]scope, error) { return nil, nil }

// UsageStats would list a whole namespace. A [Ledger] follows changes instead.
func (evaluator) UsageStats(quotav1.UsageStatsOptions) (quotav1.UsageStats, error) {
	return quotav1.UsageStats{}, errors.ErrUnsupported
}

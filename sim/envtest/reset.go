package envtest

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const defaultAccount, rootCAName = "default", "kube-root-ca.crt"

func isLasting(namespace string) bool {
	return namespace == metav1.NamespaceDefault || namespace == metav1.NamespaceSystem
}

func isPermanent(o kind.Object) bool {
	if kind.Of(o) == kind.Namespace {
		return isLasting(o.GetName())
	}
	return isLasting(o.GetNamespace()) && isPublished(o)
}

// isPublished reports whether an object is one that the real controllers keep in each namespace, as they made it.
func isPublished(o kind.Object) bool {
	// An account as it is made has no fields for a manager to own.
	byOthers := slices.ContainsFunc(o.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager != controllerManager })
	switch {
	case byOthers || kind.Terminating(o):
		return false
	case kind.Of(o) == kind.ServiceAccount:
		return o.GetName() == defaultAccount
	}
	return kind.Of(o) == kind.ConfigMap && o.GetName() == rootCAName
}

// reset removes all that runs have made. Real controllers make some of it again meanwhile, hence the rounds.
func (r *remote) reset(contested bool) error {
	calm := time.Duration(0)
	if contested {
		calm = 200 * time.Millisecond
	}
	for deadline := time.Now().Add(time.Minute); ; {
		for r.pump(calm, nil, nil) {
		}
		left := slices.DeleteFunc(r.objects.List(nil), func(o kind.Object) bool {
			return isPermanent(o) && (contested || kind.Of(o) == kind.Namespace)
		})
		if len(left) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s will not go", sim.KeyOf(left[0]))
		}
		// Workloads go before their pods, and namespaces last.
		slices.Reverse(left)
		slices.SortStableFunc(left, func(a, b kind.Object) int { return removalOrder(a) - removalOrder(b) })
		for _, o := range left {
			if err := r.erase(o); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				return err
			}
		}
		r.pumpUntil(time.Second, nil, func() bool {
			return !slices.ContainsFunc(left, func(o kind.Object) bool {
				now := r.objects.Get(sim.KeyOf(o))
				return now != nil && now.GetUID() == o.GetUID()
			})
		})
	}
}

func removalOrder(o kind.Object) int {
	switch k := kind.Of(o); {
	case k == kind.MutatingWebhooks || k == kind.ValidatingWebhooks:
		return -1 // Nothing answers them any longer.
	case k == kind.Job:
		return 0
	case k == kind.CronJob:
		return -1
	case isPublished(o):
		return 3 // Until its namespace has gone, it would be made again.
	case kind.Template(o) == nil:
		return 2
	case metav1.GetControllerOfNoCopy(o) != nil:
		return 1
	}
	return 0
}

func (r *remote) erase(o kind.Object) error {
	request := sim.Deletion(o)
	request.Delete.GracePeriodSeconds, request.Delete.PropagationPolicy = new(int64), new(metav1.DeletePropagationBackground)
	if _, err := r.do(request); err != nil && !apierrors.IsConflict(err) {
		return err
	}
	if namespace, ok := o.(*corev1.Namespace); ok {
		finalize := sim.Write(sim.VerbUpdate, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name}})
		finalize.Subresource = "finalize"
		_, err := r.do(finalize)
		return err
	}
	if len(o.GetFinalizers()) == 0 || (kind.Of(o) == kind.Definition && !kind.Terminating(o)) {
		return nil
	}
	request.Verb, request.PatchType, request.Patch = sim.VerbPatch, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)
	_, err := r.do(request)
	return err
}

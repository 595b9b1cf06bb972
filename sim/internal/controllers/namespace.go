package controllers

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var namespaces = controller{
	name:     "namespace-controller",
	kind:     kind.Namespace,
	concerns: kind.Terminating,
	sync:     func(s session, o kind.Object) error { return emptyNamespace(s, o.(*corev1.Namespace)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(nil, func(c sim.Change) {
			if c.New != nil {
				return
			}
			if namespace := sim.Lookup[*corev1.Namespace](v.Cache, "", c.Old.GetNamespace()); namespace != nil {
				q.addObject(namespace)
			}
		})
	},
}

func emptyNamespace(s session, namespace *corev1.Namespace) error {
	if !kind.Terminating(namespace) {
		return nil
	}
	contents := slices.DeleteFunc(s.List(nil), func(o kind.Object) bool { return o.GetNamespace() != namespace.Name })
	if len(contents) == 0 {
		namespace = kind.ShallowCopy(namespace)
		namespace.Spec.Finalizers = slices.DeleteFunc(slices.Clone(namespace.Spec.Finalizers), func(f corev1.FinalizerName) bool {
			return f == corev1.FinalizerKubernetes
		})
		return s.updatePart(namespace, "finalize")
	}
	var errs []error
	for _, o := range contents {
		if !kind.Terminating(o) {
			errs = append(errs, s.delete(o))
		}
	}
	return errors.Join(errs...)
}

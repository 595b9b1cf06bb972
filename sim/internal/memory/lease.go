package memory

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var leaseRules = typedRules[*coordinationv1.Lease]{
	needsVersion:    true,
	createsOnUpdate: true,
	admit: func(_ *Server, lease, _ *coordinationv1.Lease) error {
		lease.Spec.Strategy, lease.Spec.PreferredHolder = nil, nil // Coordinated leader election is off by default.
		return nil
	},
	validate: func(lease, _ *coordinationv1.Lease) field.ErrorList {
		var p problems
		if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil && *seconds <= 0 {
			p.add(field.Invalid(specPath.Child("leaseDurationSeconds"), *seconds, "must be greater than 0"))
		}
		p.notNegatives(specPath, map[string]*int32{"leaseTransitions": lease.Spec.LeaseTransitions})
		return p.list()
	},
}

package memory

import (
	corev1 "k8s.io/api/core/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/quota"
	"github.com/squall/squall/sim/kind"
)

var quotaKind = kind.Of(&corev1.ResourceQuota{})

// inNamespace returns the objects of a kind that govern a request. It costs little where the cluster has none.
func (s *Server) inNamespace(k *kind.Kind, r *request) []kind.Object {
	if r.Namespace == "" || s.world.Objects().Count(k) == 0 {
		return nil
	}
	return s.Matching(sim.Request{Kind: k, Namespace: r.Namespace})
}

// checkQuotas does the work of the ResourceQuota admission plugin. It returns the quotas as the write leaves them.
func (s *Server) checkQuotas(r *request, o, old kind.Object) ([]corev1.ResourceQuota, error) {
	if r.Subresource != "" {
		return nil, nil
	}
	var quotas []corev1.ResourceQuota
	for _, stored := range s.inNamespace(quotaKind, r) {
		quotas = append(quotas, *stored.(*corev1.ResourceQuota))
	}
	if quotas == nil {
		return nil, nil
	}
	return quota.Charge(quotas, r.Kind, s.forWebhooks(r, o, old).Attributes(), s.world.Time())
}

// storeUsage stores what checkQuotas returned.
func (s *Server) storeUsage(quotas []corev1.ResourceQuota) {
	for i := range quotas {
		charged := &quotas[i]
		old := s.Get(sim.KeyOf(charged)).(*corev1.ResourceQuota)
		if !quotav1.Equals(old.Status.Used, charged.Status.Used) {
			s.commit(sim.Change{Op: sim.Modified, Kind: quotaKind, Old: old, New: charged})
		}
	}
}

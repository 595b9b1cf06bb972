package juju

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/kind"
)

// ToDelete implements judge.Requests.
func (l *ledger) ToDelete(owner *judge.Owner, claim *corev1.PersistentVolumeClaim) bool {
	if model.IsOperators(claim) {
		return owner.Removed
	}
	return l.claimsRemoved[claim.UID] || (!l.claimsReleased[claim.UID] && (l.destroysStorage || l.storageDestroyed[owner]))
}

// Released implements judge.Requests. Juju may delete a claim only when it must.
func (l *ledger) Released(owner *judge.Owner, claim *corev1.PersistentVolumeClaim) bool {
	return l.ToDelete(owner, claim)
}

// ToSet implements judge.Requests. A request counts until the world has settled.
func (l *ledger) ToSet(owner *judge.Owner, o kind.Object, path string) bool {
	switch {
	case path == ".spec.replicas":
		return true // The scale stands as a request for as long as the application does.
	case kind.Of(o) == kind.Volume:
		return l.volumesKept[o.GetName()] != nil || l.volumesDestroyed[o.GetName()]
	case kind.Of(o) == kind.Service && strings.HasPrefix(path, ".spec.ports") && l.applications[owner.Name].ports.due():
		return true
	case owner.Asks == owner.AsksWhenSettled:
		return false
	case strings.Contains(path, ".metadata."):
		return strings.Contains(path, "juju.is/")
	case kind.Of(o) == kind.Service:
		// No command sets a Service's type, and only a podspec sets its ports.
		return !l.applications[owner.Name].charm.Sidecar && strings.HasPrefix(path, ".spec.ports")
	}
	return true
}

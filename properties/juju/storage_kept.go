package juju

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// storageKept adds the volumes that are imported, attached or released to what the shared invariant says of claims.
func storageKept(l *ledger) judge.Invariant {
	shared := invariant.StorageKept()
	watchClaims := shared.Watch
	shared.Watch = func(h *judge.History, check *judge.Check) func(sim.Event) {
		claims := watchClaims(h, check)
		return func(e sim.Event) {
			claims(e)
			c, _ := e.Fact.(sim.Change)
			if len(l.volumesKept) == 0 || c.Kind == nil {
				return
			}
			if volume, ok := c.Old.(*corev1.PersistentVolume); ok && c.BeginsDeletion() {
				l.judgeVolumeDeletion(volume, e.By, check)
			}
			if pod, ok := c.New.(*corev1.Pod); ok && len(l.ClaimsInUse(pod)) > 0 {
				l.judgeAttachments(pod, check)
			}
		}
	}
	return shared
}

func (l *ledger) judgeVolumeDeletion(volume *corev1.PersistentVolume, by sim.Identity, check *judge.Check) {
	if l.volumesKept[volume.Name] == nil {
		return
	}
	delete(l.volumesKept, volume.Name)
	if ref := volume.Spec.ClaimRef; ref != nil {
		claim := sim.Lookup[*corev1.PersistentVolumeClaim](l.Objects, ref.Namespace, ref.Name)
		if claim != nil && (ref.UID == "" || ref.UID == claim.UID) && l.isDoomed(claim) {
			check.Held()
			return
		}
	}
	check.Breach("volume-deleted", "", judge.Names(volume), "%s deleted the volume %s, whose data was to be kept", by.Name, volume.Name)
}

// judgeAttachments looks at the first pod of each unit that was given storage.
func (l *ledger) judgeAttachments(pod *corev1.Pod, check *judge.Check) {
	ordinal, _ := kind.PodOrdinal(pod)
	for _, volume := range slices.Sorted(maps.Keys(l.volumesKept)) {
		wish := l.volumesKept[volume]
		if wish.app == nil || wish.app.Owner != l.OwnerOf(pod) || wish.ordinal != ordinal {
			continue
		}
		mounts := func(claim *corev1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName == volume }
		switch {
		case slices.ContainsFunc(l.ClaimsInUse(pod), mounts):
			check.Held()
			wish.app = nil
		case wish.contested:
			check.Excuse("an earlier unit of that number may have had a claim on its way")
		default:
			check.Breach("not-attached", wish.app.Name, judge.Names(pod), "pod %s does not mount the volume %s, which was attached to it", pod.Name, volume)
		}
	}
}

// judgeRecordAgain objects to a record of a released claim, unless a pod has had cause to mount that again.
func (l *ledger) judgeRecordAgain(record status.Storage, check *judge.Check) {
	uid, claim := types.UID(record.ProviderID), l.claimOf(record)
	if !l.claimsReleased[uid] || record.Life == status.Removed {
		return
	}
	delete(l.claimsReleased, uid)
	if claim == nil {
		return
	}
	_, ordinal, _ := kind.CutOrdinal(claim.Name)
	if owner := l.MadeFor(claim); owner != nil && ordinal < owner.Ceiling {
		check.Held()
	} else {
		check.Breach("storage", applicationOf(claim), judge.Names(claim), "the claim %s was released, but is %s again", claim.Name, record.ID)
	}
}

// judgeSize holds a new claim to the size that a refresh has asked for.
func (l *ledger) judgeSize(c sim.Change, check *judge.Check) {
	claim, app := c.New.(*corev1.PersistentVolumeClaim), l.applications[applicationOf(c.New)]
	if app == nil || app.Owner != l.OwnerOf(claim) || claim.Spec.VolumeName != "" {
		return
	}
	asked, resized := app.sizes[storeOf(claim)]
	_, ordinal, _ := kind.CutOrdinal(claim.Name)
	switch size := claim.Spec.Resources.Requests.Storage(); {
	case !resized || ordinal < asked.from:
	case size.Value() == asked.mib<<20:
		check.Held()
	case app.lostClaim:
		check.Excuse("the StatefulSet controller makes a deleted claim again from its template")
	default:
		check.Breach("ignored", app.Name, judge.Names(claim), "the claim %s has the size %s, but %dMi was asked for", claim.Name, size, asked.mib)
	}
}

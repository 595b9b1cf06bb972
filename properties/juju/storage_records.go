package juju

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// judgeStorage holds Juju's storage records to the claims of a settled cluster.
func (l *ledger) judgeStorage(check *judge.Check) {
	records := map[string]status.Storage{}
	for _, record := range l.status.Storage() {
		claim := sim.Lookup[*corev1.PersistentVolumeClaim](l.Objects, status.ModelName, record.Claim)
		other, repeated := records[record.ProviderID]
		switch involves := []string{"persistentvolumeclaim/" + record.Claim}; {
		case record.Claim == "" && record.Life != status.Alive:
			check.Breach("storage", "", nil, "the storage %s is still being removed", record.ID)
		case record.Claim == "":
		case claim == nil || string(claim.UID) != record.ProviderID:
			check.Breach("storage", "", involves, "Juju still has the storage %s, but its claim %s is gone", record.ID, record.Claim)
		case repeated:
			check.Breach("storage", applicationOf(claim), involves, "%s and %s both stand for the claim %s", other.ID, record.ID, record.Claim)
		}
		records[record.ProviderID] = record
	}
	for _, name := range slices.Sorted(maps.Keys(l.volumesDestroyed)) {
		if volume := l.Objects.Get(sim.Key{Kind: kind.Volume, Name: name}); volume != nil {
			check.Breach("storage", "", judge.Names(volume), "the volume %s is still there, though its storage was destroyed", name)
		}
	}
	named, mounted := l.claimsOfPods()
	for _, claim := range sim.Only[*corev1.PersistentVolumeClaim](l.Objects.List(kind.Claim)) {
		if l.MadeFor(claim) == nil || model.IsOperators(claim) {
			continue
		}
		record, recorded := records[string(claim.UID)]
		bound := claim.Status.Phase == corev1.ClaimBound
		fail := func(but string) {
			check.Breach("storage", applicationOf(claim), judge.Names(claim), "the storage %s is %s, but %s", record.ID, record.Status, but)
		}
		switch {
		case !recorded && l.claimsReleased[claim.UID] && !mounted[claim.Name]:
			check.Held()
		case !recorded:
			check.Breach("storage", applicationOf(claim), judge.Names(claim), "Juju has no storage for the claim %s", claim.Name)
		case bound == (record.Status == status.Pending):
			fail("its claim is " + string(claim.Status.Phase))
		case record.Status == status.Detached && mounted[claim.Name]:
			fail("a unit's pod mounts its claim")
		case record.Status == status.Attached && !named[claim.Name] && !l.isHindered(applicationOf(claim)):
			fail("no pod has its claim")
		default:
			check.Held()
		}
	}
}

// claimsOfPods returns the claims that some pod names, and those that the pod of a living unit mounts.
func (l *ledger) claimsOfPods() (named, mounted map[string]bool) {
	named, mounted = map[string]bool{}, map[string]bool{}
	for _, app := range l.all() {
		ofUnits := map[string]bool{}
		for _, u := range l.status.Units(app.Name) {
			ofUnits[u.ProviderID] = u.Life == status.Alive
		}
		for _, pod := range l.pods(app.Name) {
			for _, name := range kind.PodClaims(pod) {
				named[name] = true
				mounted[name] = mounted[name] || (kind.PodReady(pod) && (ofUnits[pod.Name] || ofUnits[string(pod.UID)]))
			}
		}
	}
	return named, mounted
}

func (l *ledger) isHindered(name string) bool {
	app := l.applications[name]
	return app != nil && (app.cause != "" || l.hindrance(app) != "")
}

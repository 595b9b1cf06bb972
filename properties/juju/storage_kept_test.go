package juju

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func TestAVolumeThatIsToBeKeptOrAttachedMustBe(t *testing.T) {
	neverRetains := func(r *sim.Request) bool { return r.Kind != kind.Volume || r.Verb != sim.VerbPatch }
	claimsAnEmptyOne := func(r *sim.Request) bool {
		if claim, ok := r.Object.(*corev1.PersistentVolumeClaim); ok {
			claim.Spec.VolumeName = ""
		}
		if volume, ok := r.Object.(*corev1.PersistentVolume); ok {
			volume.Spec.ClaimRef.Name = "another"
		}
		return true
	}
	attach := []string{"juju remove-application web", "wait gone web", "juju deploy sample-sidecar-store db --attach-storage data/0"}
	for name, c := range map[string]struct {
		spoil  func(*sim.Request) bool
		steps  []string
		breach string
	}{
		"lost on its way":     {neverRetains, attach, "volume-deleted"},
		"lost with the model": {neverRetains, []string{"juju destroy-model --release-storage"}, "volume-deleted"},
		"left out of the pod": {claimsAnEmptyOne, attach, "not-attached"},
	} {
		t.Run(name, func(t *testing.T) {
			steps := append([]string{"juju deploy sample-sidecar-store web", "settle"}, c.steps...)
			sound := playAgainst(t, func(*sim.Request) bool { return true }, steps...)
			if len(sound.Violations)+len(sound.Refusals) > 0 {
				t.Errorf("unspoiled: %+v, %+v", sound.Violations, sound.Refusals)
			}
			got := playAgainst(t, c.spoil, steps...).Violations
			if len(got) == 0 || got[0].Invariant != "storage-kept" || got[0].Kind != c.breach {
				t.Errorf("want storage-kept to find %s, and got %+v", c.breach, got)
			}
		})
	}
}

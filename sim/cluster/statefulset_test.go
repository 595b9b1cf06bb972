package cluster_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func withStorage(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*simtest.Claim("data")}
	return set
}

func TestAnOrderedSetMovesOnePodAtATime(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		steps := podSteps(w)
		set := settled(w, simtest.StatefulSet("db", 2))
		simtest.Sequence(t, "creation", steps(), "add db-0", "ready db-0", "add db-1", "ready db-1")
		set = setImage(w, set, "app:2")
		simtest.Sequence(t, "update", steps(), "stop db-1", "gone db-1", "add db-1", "ready db-1", "stop db-0", "gone db-0", "add db-0", "ready db-0")
		simtest.Equal(t, "current revision", set.Status.CurrentRevision, set.Status.UpdateRevision)
		simtest.Equal(t, "observed generation", set.Status.ObservedGeneration, 2)
		change(w, set, func(s *appsv1.StatefulSet) { *s.Spec.Replicas = 0 })
		simtest.Sequence(t, "scale-down", steps(), "stop db-1", "gone db-1", "stop db-0", "gone db-0")
	})
}

func TestAParallelSetWaitsForNoPod(t *testing.T) {
	w, c := start(t, 1)
	if err := c.PowerOff("node-1"); err != nil {
		t.Fatal(err)
	}
	set := simtest.StatefulSet("db", 3)
	// These pods never become ready, and never go.
	set.Spec.Template.Spec.NodeName, set.Spec.PodManagementPolicy = "node-1", appsv1.ParallelPodManagement
	set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	steps := podSteps(w)
	change(w, settled(w, set), func(s *appsv1.StatefulSet) { *s.Spec.Replicas = 0 })
	taken := steps()
	slices.Sort(taken[1:3]) // They are of one batch.
	simtest.Sequence(t, "steps", taken, "add db-0", "add db-1", "add db-2", "stop db-2", "stop db-1", "stop db-0")
}

func TestThePodsOfAParallelSetsBatchComeInAnyOrder(t *testing.T) {
	orders := map[string]bool{}
	for seed := range uint64(10) {
		w, _ := start(t, seed)
		set, steps := simtest.StatefulSet("db", 4), podSteps(w)
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		settled(w, set)
		added := slices.DeleteFunc(steps(), func(step string) bool { return !strings.HasPrefix(step, "add ") })
		orders[strings.ReplaceAll(strings.Join(added, ""), "add db-", "")] = true
	}
	simtest.Sequence(t, "orders", slices.Sorted(maps.Keys(orders)), "0123", "0213")
}

func TestPodsBelowThePartitionKeepTheOldTemplate(t *testing.T) {
	w, _ := start(t, 1)
	set := change(w, settled(w, simtest.StatefulSet("db", 3)), func(s *appsv1.StatefulSet) { *s.Spec.UpdateStrategy.RollingUpdate.Partition = 2 })
	setImage(w, set, "app:2")
	send(w, sim.Deletion(pods(w)[0]))
	simtest.Sequence(t, "images", readyImages(w), "app:1", "app:1", "app:2")
}

func TestOnDeleteUpdatesOnlyDeletedPods(t *testing.T) {
	w, _ := start(t, 1)
	set := simtest.StatefulSet("db", 2)
	set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	setImage(w, settled(w, set), "app:2")
	send(w, sim.Deletion(pods(w)[0]))
	simtest.Sequence(t, "images", readyImages(w), "app:2", "app:1")
}

func TestClaimsOutliveTheirPodsAndTheirSet(t *testing.T) {
	w, _ := start(t, 1)
	set := settled(w, withStorage(simtest.StatefulSet("db", 2)))
	claims := simtest.All[*corev1.PersistentVolumeClaim](w)
	simtest.Sequence(t, "claims", simtest.Names(claims), "data-db-0", "data-db-1")
	change(w, set, func(s *appsv1.StatefulSet) { *s.Spec.Replicas = 1 })
	change(w, set, func(s *appsv1.StatefulSet) { *s.Spec.Replicas = 2 })
	simtest.Sequence(t, "mounted", kind.PodClaims(pods(w)[1]), "data-db-1")
	send(w, sim.Deletion(set))
	for _, claim := range claims {
		simtest.Equal(t, claim.Name+" is kept", w.Has(claim), true)
	}
}

func TestClaimRetentionPolicies(t *testing.T) {
	const remove = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	eachSeed(t, func(t *testing.T, w simtest.World) {
		claims := func() []string { return simtest.Names(simtest.All[*corev1.PersistentVolumeClaim](w)) }
		set := change(w, settled(w, withStorage(simtest.StatefulSet("db", 2))), func(s *appsv1.StatefulSet) { s.Spec.PersistentVolumeClaimRetentionPolicy.WhenScaled = remove })
		first := simtest.All[*corev1.PersistentVolumeClaim](w)[0]
		send(w, sim.Deletion(pods(w)[0]))
		simtest.Equal(t, "kept when its pod is only replaced", w.Has(first), true)
		change(w, set, func(s *appsv1.StatefulSet) { *s.Spec.Replicas = 1 })
		simtest.Sequence(t, "after a scale-down", claims(), "data-db-0")
		change(w, set, func(s *appsv1.StatefulSet) { s.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted = remove })
		send(w, sim.Deletion(set))
		simtest.Sequence(t, "after the set's deletion", claims())
	})
}

func TestAPendingPodsClaimIsMadeAgain(t *testing.T) {
	w, _ := start(t, 1)
	set := withStorage(simtest.StatefulSet("db", 1))
	set.Spec.Template.Spec.NodeSelector = map[string]string{"no": "node"}
	settled(w, set)
	first := simtest.All[*corev1.PersistentVolumeClaim](w)[0]
	send(w, sim.Deletion(first))
	claims := simtest.All[*corev1.PersistentVolumeClaim](w)
	simtest.Equal(t, "a new claim", len(claims) == 1 && claims[0].UID != first.UID, true)
}

func TestANewRetentionPolicyReachesUnchangedPods(t *testing.T) {
	w, _ := start(t, 1)
	set := settled(w, withStorage(simtest.StatefulSet("db", 1)))
	change(w, set, func(set *appsv1.StatefulSet) {
		set.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	})
	simtest.Equal(t, "the claim's owners", len(simtest.All[*corev1.PersistentVolumeClaim](w)[0].OwnerReferences), 1)
}

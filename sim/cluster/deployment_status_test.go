package cluster_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func conditionOf(d *appsv1.Deployment, which appsv1.DeploymentConditionType) (c appsv1.DeploymentCondition) {
	if i := slices.IndexFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == which }); i >= 0 {
		c = d.Status.Conditions[i]
	}
	return c
}

// progressReasons returns a function that gives the reasons that Progressing has taken since it was last called.
func progressReasons(w simtest.World) func() []string {
	var reasons []string
	last := ""
	w.Objects().Subscribe(kind.Deployment, func(c sim.Change) {
		if reason := conditionOf(c.Object().(*appsv1.Deployment), appsv1.DeploymentProgressing).Reason; reason != last {
			reasons, last = append(reasons, reason), reason
		}
	})
	return func() (taken []string) {
		taken, reasons = reasons, nil
		return taken
	}
}

// strand gives a workload a template whose pods cannot start.
func strand[T kind.Object](o T) {
	kind.Template(o).Spec.NodeSelector = map[string]string{"no": "such-node"}
}

// refuse has the creations of a kind fail until the returned function is called.
func refuse(w simtest.World, k *kind.Kind) (allow func()) {
	return w.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
		if call.Verb == sim.VerbCreate && call.Kind == k {
			return sim.Response{}, apierrors.NewForbidden(k.GroupResource(), "x", errors.New("no room"))
		}
		return next(call)
	})
}

// warningsOn returns the Warning Events about objects of a kind.
func warningsOn(w simtest.World, k *kind.Kind) (warnings []string) {
	for _, e := range simtest.All[*corev1.Event](w) {
		if e.Type == corev1.EventTypeWarning && e.InvolvedObject.Kind == k.Kind {
			warnings = append(warnings, e.Reason+": "+e.Message)
		}
	}
	return warnings
}

func TestProgressingFollowsARolloutButNoChangeOfScale(t *testing.T) {
	w, _ := start(t, 1)
	reasons := progressReasons(w)
	d := settled(w, simtest.Deployment("web", 2))
	simtest.Sequence(t, "at first", reasons(), "NewReplicaSetCreated", "ReplicaSetUpdated", "NewReplicaSetAvailable")
	change(w, d, func(d *appsv1.Deployment) { *d.Spec.Replicas = 3 })
	simtest.Sequence(t, "in a scale-up", reasons())
	change(w, d, func(d *appsv1.Deployment) { d.Spec.Paused = true })
	setImage(w, d, "app:2")
	simtest.Sequence(t, "in a pause", reasons(), "DeploymentPaused")
	simtest.Sequence(t, "history in a pause", revisions(w), "1 app:1")
	change(w, d, func(d *appsv1.Deployment) { d.Spec.Paused = false })
	simtest.Sequence(t, "after it", reasons(),
		"DeploymentResumed", "NewReplicaSetCreated", "ReplicaSetUpdated", "NewReplicaSetAvailable")
}

func TestASettledWorldHasPassedEachProgressDeadline(t *testing.T) {
	for _, deadline := range []time.Duration{time.Minute, 10 * time.Minute, 5 * time.Hour} {
		w, _ := start(t, 1)
		d := simtest.Deployment("web", 2)
		d.Spec.ProgressDeadlineSeconds = new(int32(deadline.Seconds()))
		settled(w, d)
		if w.Now() > 11*time.Minute {
			t.Errorf("a finished rollout was awaited until %v", w.Now())
		}
		began := w.Time()
		d = change(w, d, strand)
		c := conditionOf(d, appsv1.DeploymentProgressing)
		simtest.Equal(t, "progressing", fmt.Sprint(c.Status, " ", c.Reason), "False ProgressDeadlineExceeded")
		simtest.Equal(t, "time taken", c.LastUpdateTime.Sub(began).Truncate(time.Minute), deadline)
		simtest.Equal(t, "available", conditionOf(d, appsv1.DeploymentAvailable).Status, corev1.ConditionTrue)
		d = change(w, d, func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector = nil })
		simtest.Equal(t, "after a roll-back", conditionOf(d, appsv1.DeploymentProgressing).Reason, "NewReplicaSetAvailable")
	}
}

// The numbers are those of the example in Kubernetes' manual.
func TestAStuckRolloutScalesInProportion(t *testing.T) {
	w, _ := start(t, 1)
	d := simtest.Deployment("web", 10)
	d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
		MaxSurge: new(intstr.FromInt(3)), MaxUnavailable: new(intstr.FromInt(2)),
	}
	sizes := func() (sizes []int32) {
		for _, set := range simtest.All[*appsv1.ReplicaSet](w) {
			sizes = append(sizes, *set.Spec.Replicas)
		}
		return slices.Sorted(slices.Values(sizes))
	}
	change(w, settled(w, d), strand)
	simtest.Sequence(t, "stuck", sizes(), 5, 8)
	change(w, d, func(d *appsv1.Deployment) { *d.Spec.Replicas = 15 })
	simtest.Sequence(t, "scaled up", sizes(), 7, 11)
	change(w, d, func(d *appsv1.Deployment) { *d.Spec.Replicas = 0 })
	simtest.Sequence(t, "scaled to nothing", sizes(), 0, 0)
}

func TestAReplicaSetKeepsTheCauseOfItsChange(t *testing.T) {
	const cause = "kubernetes.io/change-cause"
	w, _ := start(t, 1)
	d := simtest.Deployment("web", 1)
	d.Annotations = map[string]string{cause: "first", corev1.LastAppliedConfigAnnotation: "{}"}
	change(w, settled(w, d), func(d *appsv1.Deployment) { d.Annotations[cause] = "second" })
	annotations := simtest.All[*appsv1.ReplicaSet](w)[0].Annotations
	simtest.Equal(t, "cause", annotations[cause], "second")
	simtest.Equal(t, "last applied", annotations[corev1.LastAppliedConfigAnnotation], "")
}

func TestARolloutWaitsForMinReadySeconds(t *testing.T) {
	const minReady = 2 * time.Hour
	d, set := simtest.Deployment("web", 3), simtest.StatefulSet("db", 3)
	d.Spec.MinReadySeconds, d.Spec.ProgressDeadlineSeconds = int32(minReady.Seconds()), new(int32(3*3600))
	set.Spec.MinReadySeconds = d.Spec.MinReadySeconds
	for _, o := range []kind.Object{d, set} {
		w, _ := start(t, 1)
		o = settled(w, o)
		began := w.Now()
		switch o := setImage(w, o, "app:2").(type) {
		case *appsv1.Deployment:
			simtest.Equal(t, "available", o.Status.AvailableReplicas, 3)
		case *appsv1.StatefulSet:
			simtest.Equal(t, "available", o.Status.AvailableReplicas, 3)
		}
		simtest.Sequence(t, "images", readyImages(w), "app:2", "app:2", "app:2")
		simtest.Equal(t, "time taken", (w.Now() - began).Truncate(time.Hour), 3*minReady)
	}
}

func TestRefusedPodsAreReportedAndMadeOnceTheRefusalEnds(t *testing.T) {
	const forbidden = ` "x" is forbidden: no room`
	for _, c := range []struct {
		workload       kind.Object
		refused, about *kind.Kind
		message        string
	}{
		{simtest.Deployment("web", 2), kind.Pod, kind.ReplicaSet, "Error creating: pods" + forbidden},
		{simtest.StatefulSet("db", 2), kind.Pod, kind.StatefulSet, "create Pod db-0 in StatefulSet db failed error: pods" + forbidden},
		{withStorage(simtest.StatefulSet("db", 2)), kind.Claim, kind.StatefulSet,
			"create Pod db-0 in StatefulSet db failed error: failed to create PVC data-db-0: persistentvolumeclaims" + forbidden},
		{newJob(batchv1.JobSpec{Parallelism: new(int32(2))}), kind.Pod, kind.Job, "Error creating: pods" + forbidden},
	} {
		w, _ := start(t, 1)
		attempts := 0
		w.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
			attempts++
			return next(call)
		})
		allow := refuse(w, c.refused)
		settled(w, c.workload)
		simtest.Sequence(t, "warnings", warningsOn(w, c.about), "FailedCreate: "+c.message)
		w.RunFor(7 * 24 * time.Hour)
		if attempts > 100 {
			t.Errorf("an idle week took %d requests", attempts)
		}
		allow()
		settled(w, simtest.ConfigMap("any-change"))
		simtest.Equal(t, "pods", len(pods(w)), 2)
	}
}

func TestADeploymentShowsItsReplicaSetsFailureWhileItLasts(t *testing.T) {
	w, _ := start(t, 1)
	allow := refuse(w, kind.Pod)
	d := settled(w, simtest.Deployment("web", 2))
	failure := conditionOf(d, appsv1.DeploymentReplicaFailure)
	simtest.Equal(t, "failure", failure.Reason+": "+failure.Message, `FailedCreate: pods "x" is forbidden: no room`)
	simtest.Equal(t, "progressing", conditionOf(d, appsv1.DeploymentProgressing).Reason, "ProgressDeadlineExceeded")
	allow()
	w.RunFor(2 * time.Minute)
	simtest.Equal(t, "conditions afterwards", len(simtest.Current(w, d).Status.Conditions), 2)
}

func TestADeploymentSaysThatItsReplicaSetIsRefused(t *testing.T) {
	w, _ := start(t, 1)
	refuse(w, kind.ReplicaSet)
	c := conditionOf(settled(w, simtest.Deployment("web", 2)), appsv1.DeploymentProgressing)
	if c.Reason != "ReplicaSetCreateError" || !strings.HasPrefix(c.Message, `Failed to create new replica set "web-`) {
		t.Errorf("Progressing is %+v", c)
	}
}

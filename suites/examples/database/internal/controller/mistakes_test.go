package controller

import (
	"context"
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/host"
	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

var firstSeed = flag.Uint64("mistakes-seed", 1, "the seed of the search for each mistake")

func (r *DatabaseReconciler) with(steps ...step) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		return r.run(ctx, request, steps...)
	}
}

func envFromAMap(r *DatabaseReconciler) reconcile.Func {
	return r.with(r.ensureSettings, r.ensureSchema, func(ctx context.Context, db *databasev1.Database) error {
		wanted := statefulSet(db)
		container := &wanted.Spec.Template.Spec.Containers[0]
		container.Env = nil
		for name, value := range db.Spec.Settings {
			container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
		}
		set := wanted.DeepCopy()
		if err := r.ensure(ctx, db, set); err != nil || (*set.Spec.Replicas == *db.Spec.Replicas && equality.Semantic.DeepDerivative(wanted.Spec.Template, set.Spec.Template)) {
			return err
		}
		return r.replaceSpec(ctx, set, wanted)
	}, r.updateStatus)
}

func comparesWithDefaults(r *DatabaseReconciler) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (result ctrl.Result, err error) {
		_, err = r.run(ctx, request, r.ensureSettings, r.ensureSchema, func(ctx context.Context, db *databasev1.Database) error {
			set, wanted := statefulSet(db), statefulSet(db)
			if err := r.ensure(ctx, db, set); err != nil || equality.Semantic.DeepEqual(wanted.Spec, set.Spec) {
				return err
			}
			result.RequeueAfter = time.Second // To see that the update took.
			return r.replaceSpec(ctx, set, wanted)
		}, r.updateStatus)
		return result, err
	}
}

func deletesClaimsByName(r *DatabaseReconciler) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		db := &databasev1.Database{}
		if err := r.Get(ctx, request.NamespacedName, db); apierrors.IsNotFound(err) || db.DeletionTimestamp != nil {
			return ctrl.Result{}, r.DeleteAllOf(ctx, &corev1.PersistentVolumeClaim{}, client.InNamespace(request.Namespace), client.MatchingLabels{nameLabel: request.Name})
		}
		return r.Reconcile(ctx, request)
	}
}

func twoWritesWithNoRecovery(r *DatabaseReconciler) reconcile.Func {
	return r.with(func(ctx context.Context, db *databasev1.Database) error {
		secret := credentials(db)
		isNew := apierrors.IsNotFound(r.Get(ctx, client.ObjectKeyFromObject(secret), &corev1.Secret{}))
		if err := r.ensure(ctx, db, secret); err != nil || !isNew {
			return err
		}
		return r.ensure(ctx, db, configuration(db))
	}, r.ensureSchema, r.ensureStatefulSet, r.updateStatus)
}

func retriesAGeneratedName(r *DatabaseReconciler) reconcile.Func {
	// It remembers what it has made, so a lagging cache alone does not fool it.
	made := map[string]bool{}
	return r.with(r.ensureSettings, func(ctx context.Context, db *databasev1.Database) error {
		var jobs batchv1.JobList
		if err := r.List(ctx, &jobs, client.MatchingLabels(memberLabels(db))); err != nil || len(jobs.Items) > 0 || made[string(db.UID)] {
			return err
		}
		err := retry.OnError(retry.DefaultRetry, apierrors.IsInternalError, func() error {
			job := schemaJob(db)
			job.Name, job.GenerateName = "", job.Name+"-"
			return r.Create(ctx, job)
		})
		made[string(db.UID)] = err == nil
		return err
	}, r.ensureStatefulSet, r.updateStatus)
}

func cleansUpOnTerminating(r *DatabaseReconciler) reconcile.Func {
	return r.with(r.ensureSettings, r.ensureSchema, r.ensureStatefulSet, func(ctx context.Context, db *databasev1.Database) error {
		pods, err := r.pods(ctx, db)
		if err != nil {
			return err
		}
		members := slices.Clone(db.Status.Members)
		for _, pod := range pods {
			if pod.DeletionTimestamp != nil {
				members = slices.DeleteFunc(members, func(name string) bool { return name == pod.Name })
			} else if serves(&pod) && !slices.Contains(members, pod.Name) {
				members = append(members, pod.Name)
			}
		}
		return r.publish(ctx, db, members)
	})
}

// The deletion is churn as well, but that says less.
func TestAClaimDeletedAtRestIsReportedAsLostStorage(t *testing.T) {
	starts := 0
	cluster, err := properties.Start(t, operator(func(r *DatabaseReconciler) reconcile.Func {
		if starts++; starts == 1 {
			return r.Reconcile
		}
		return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			return ctrl.Result{}, r.DeleteAllOf(ctx, &corev1.PersistentVolumeClaim{}, client.InNamespace(request.Namespace))
		}
	}))
	if err == nil {
		err = cluster.Do("create database/db", "settle", "fault reboot controller", "settle")
	}
	if err == nil || !strings.Contains(err.Error(), "VIOLATION of storage-kept") {
		t.Errorf("want a violation of storage-kept, and got: %v", err)
	}
}

func TestEachClassicMistakeIsFoundAndShrunk(t *testing.T) {
	if !host.Seeded() {
		t.Skip("what a search finds first follows from its seed only under squall test: run make exact")
	}
	for _, mistake := range []struct {
		name   string
		with   func(*DatabaseReconciler) reconcile.Func
		breaks []string
		// faulty is a pattern for the write in which the mistake is made, or after which one is left out.
		faulty string
	}{
		{"an env list built from a map", envFromAMap, []string{"no-churn", "same-end-state"}, `statefulset/\S+ modified .*\n.*\.env: \[`},
		{"comparing with server defaults", comparesWithDefaults, []string{"no-hot-loop"}, `statefulset/\S+ update: 200 OK \(\d+ times`},
		{"deleting claims by name", deletesClaimsByName, []string{"storage-kept"}, `controller +persistentvolumeclaim/\S+ marked for deletion`},
		{"two writes with no recovery", twoWritesWithNoRecovery, []string{"units-converge", "same-end-state"}, `controller +secret/\S+-credentials added`},
		{"generateName retried after a timeout", retriesAGeneratedName, []string{"same-end-state"}, `(?s)job/\S+-schema-\w+ added.*job/\S+-schema-\w+ added`},
		{"clean-up that must see a Terminating pod", cleansUpOnTerminating, []string{"units-converge"}, `controller +database/\S+ modified.*\n +\.status`},
		{"a finalizer removed by apply", appliesItsFinalizer, []string{"stays-deleted"}, `controller +database/\S+ added again`},
		{"a restart that follows the ConfigMap", marksPodsAfterTheConfig, []string{"as-asked", "same-end-state"}, `configmap/\S+-config modified`},
		{"claims grown after the StatefulSet is deleted", growsClaimsAfterDeleting, []string{"as-asked"}, `controller +statefulset/\S+ marked for deletion`},
		{"claims deleted once a scale-down is seen", deletesClaimsOnceScaledDown, []string{"as-asked"}, `controller +statefulset/\S+ modified .*\n +\.spec\.replicas`},
	} {
		t.Run(mistake.name, func(t *testing.T) {
			subject := operator(mistake.with)
			subject.Seed, subject.Runs, subject.Out = *firstSeed, 300, t.TempDir()
			if strings.HasPrefix(mistake.name, "claims deleted") {
				subject.Enable = nil // It deletes claims on purpose.
			}
			summary, err := properties.Explore(t, subject)
			if summary == nil || len(summary.Violations) != 1 {
				t.Fatalf("not found: %v", err)
			}
			found := summary.Violations[0]
			if !regexp.MustCompile(mistake.faulty).MatchString(found.Story) {
				t.Errorf("what led to it lacks %s:", mistake.faulty)
			}
			if !slices.Contains(mistake.breaks, found.Invariant) || len(found.Steps) > 8 {
				t.Errorf("want one of %v in at most 8 steps:", mistake.breaks)
			}
			t.Log(err)
		})
	}
}

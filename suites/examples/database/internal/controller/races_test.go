package controller

import (
	"context"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim/kind"
	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

// These variants do right as long as nothing comes between their steps.

// appliesItsFinalizer sets and drops a finalizer by server-side apply, which creates what is not there.
func appliesItsFinalizer(r *DatabaseReconciler) reconcile.Func {
	const finalizer = "example.com/backup"
	apply := func(ctx context.Context, db *databasev1.Database, finalizers ...string) error {
		o := &unstructured.Unstructured{}
		o.SetGroupVersionKind(databasev1.GroupVersion.WithKind("Database"))
		o.SetNamespace(db.Namespace)
		o.SetName(db.Name)
		o.SetFinalizers(finalizers)
		if len(finalizers) > 0 {
			o.SetUID(db.UID)
		}
		return r.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("database"))
	}
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		db := &databasev1.Database{}
		switch err := r.Get(ctx, request.NamespacedName, db); {
		case err != nil:
			return ctrl.Result{}, client.IgnoreNotFound(err)
		case db.DeletionTimestamp != nil && controllerutil.ContainsFinalizer(db, finalizer):
			return ctrl.Result{}, apply(ctx, db)
		case db.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(db, finalizer):
			_ = apply(ctx, db, finalizer) // It is tried again at the next change.
		}
		return r.Reconcile(ctx, request)
	}
}

// marksPodsAfterTheConfig keeps the settings in the ConfigMap, and restarts the pods when it has changed that.
func marksPodsAfterTheConfig(r *DatabaseReconciler) reconcile.Func {
	const mark = "example.com/restarted"
	return r.with(r.ensureSettings, r.ensureSchema, func(ctx context.Context, db *databasev1.Database) error {
		config, bare := configuration(db), db.DeepCopy()
		bare.Spec.Settings = nil
		set, wanted := statefulSet(bare), statefulSet(bare)
		if err := r.ensure(ctx, db, config); err != nil {
			return err
		}
		edited := !maps.Equal(config.Data, db.Spec.Settings) && generationOf(config) < db.Generation
		if edited {
			config.Data, config.Annotations = db.Spec.Settings, wanted.Annotations
			if err := r.Update(ctx, config); err != nil {
				return err
			}
		}
		if err := r.ensure(ctx, db, set); err != nil || generationOf(set) >= db.Generation {
			return err
		}
		wanted.Spec.Template.Annotations = set.Spec.Template.Annotations
		if edited {
			wanted.Spec.Template.Annotations = map[string]string{mark: time.Now().UTC().Format(time.RFC3339Nano)}
		}
		return r.replaceSpec(ctx, set, wanted)
	}, r.growClaims, r.updateStatus)
}

// growsClaimsAfterDeleting replaces the StatefulSet to change its template for claims, and only then grows them.
func growsClaimsAfterDeleting(r *DatabaseReconciler) reconcile.Func {
	return r.with(r.ensureSettings, r.ensureSchema, func(ctx context.Context, db *databasev1.Database) error {
		set := statefulSet(db)
		if err := r.ensure(ctx, db, set); err != nil || set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().Cmp(storage(db)) >= 0 {
			return err
		}
		claims, err := r.claims(ctx, db)
		for _, claim := range claims {
			if claim.Status.Phase != corev1.ClaimBound {
				return nil
			}
		}
		if err != nil || set.Status.ReadyReplicas != *set.Spec.Replicas || set.Status.ObservedGeneration != set.Generation {
			return err
		}
		if err := r.Delete(ctx, set, client.Preconditions{UID: &set.UID}, client.PropagationPolicy(metav1.DeletePropagationForeground)); err != nil {
			return err
		}
		if err := r.growClaims(ctx, db); err != nil {
			return err
		}
		return errNameTaken
	}, r.ensureStatefulSet, r.updateStatus)
}

// deletesClaimsOnceScaledDown deletes the claims of departed members when it sees that they have gone.
func deletesClaimsOnceScaledDown(r *DatabaseReconciler) reconcile.Func {
	return r.with(r.ensureSettings, r.ensureSchema, r.ensureStatefulSet, func(ctx context.Context, db *databasev1.Database) error {
		set := &appsv1.StatefulSet{}
		err := r.Get(ctx, client.ObjectKeyFromObject(db), set)
		if err != nil || generationOf(set) != db.Generation || set.Status.ObservedGeneration != set.Generation || set.Status.Replicas != *db.Spec.Replicas {
			return client.IgnoreNotFound(err)
		}
		claims, err := r.claims(ctx, db)
		for i := 0; i < len(claims) && err == nil; i++ {
			if _, ordinal, _ := kind.CutOrdinal(claims[i].Name); ordinal >= int(*db.Spec.Replicas) && claims[i].DeletionTimestamp == nil {
				err = client.IgnoreNotFound(r.Delete(ctx, &claims[i], client.Preconditions{UID: &claims[i].UID}))
			}
		}
		return err
	}, r.growClaims, r.updateStatus)
}

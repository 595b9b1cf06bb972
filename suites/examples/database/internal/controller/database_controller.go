// Package controller runs databases.
package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

// errNameTaken means that an earlier database's object is still there. Its removal brings another reconcile.
var errNameTaken = errors.New("the name is still taken")

// DatabaseReconciler gives each database its credentials, its configuration, a StatefulSet and a Job that loads the schema.
type DatabaseReconciler struct{ client.Client }

// SetupWithManager registers the controller.
func (r *DatabaseReconciler) SetupWithManager(manager ctrl.Manager) error {
	return watches(manager).Complete(r)
}

func watches(manager ctrl.Manager) *builder.Builder {
	return ctrl.NewControllerManagedBy(manager).For(&databasev1.Database{}).
		Owns(&corev1.Secret{}).Owns(&corev1.ConfigMap{}).Owns(&appsv1.StatefulSet{}).Owns(&batchv1.Job{}).
		Owns(&corev1.PersistentVolumeClaim{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, pod client.Object) []ctrl.Request {
			if name := pod.GetLabels()[nameLabel]; name != "" {
				return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: name}}}
			}
			return nil
		}))
}

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=create;get;list;watch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;update;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=create;get;list;update;watch
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=create;get;list;watch
// +kubebuilder:rbac:groups=example.com,resources=databases,verbs=get;list;watch
// +kubebuilder:rbac:groups=example.com,resources=databases/finalizers;databases/status,verbs=update

// Reconcile brings one database to its spec. The garbage collector removes all that belongs to a deleted one.
func (r *DatabaseReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return r.run(ctx, request, r.ensureSettings, r.ensureSchema, r.ensureStatefulSet, r.growClaims, r.updateStatus)
}

// step is a part of the work. Each looks at what there is, so that it may be cut short anywhere.
type step func(context.Context, *databasev1.Database) error

func (r *DatabaseReconciler) run(ctx context.Context, request ctrl.Request, steps ...step) (ctrl.Result, error) {
	db := &databasev1.Database{}
	if err := r.Get(ctx, request.NamespacedName, db); err != nil || db.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return r.take(ctx, db, steps...)
}

func (r *DatabaseReconciler) take(ctx context.Context, db *databasev1.Database, steps ...step) (ctrl.Result, error) {
	for _, step := range steps {
		if err := step(ctx, db); errors.Is(err, errNameTaken) {
			break
		} else if err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, nil
}

// ensure creates an object if it is missing, and leaves in it what the cluster has.
func (r *DatabaseReconciler) ensure(ctx context.Context, db *databasev1.Database, o client.Object) error {
	switch err := r.Get(ctx, client.ObjectKeyFromObject(o), o); {
	case apierrors.IsNotFound(err):
		ctrl.LoggerFrom(ctx).Info("Creating", "object", o.GetName())
		return r.Create(ctx, o)
	case err == nil && (!metav1.IsControlledBy(o, db) || o.GetDeletionTimestamp() != nil):
		return errNameTaken
	default:
		return err
	}
}

func (r *DatabaseReconciler) ensureSettings(ctx context.Context, db *databasev1.Database) error {
	if err := r.ensure(ctx, db, credentials(db)); err != nil {
		return err
	}
	return r.ensure(ctx, db, configuration(db))
}

func (r *DatabaseReconciler) ensureSchema(ctx context.Context, db *databasev1.Database) error {
	return r.ensure(ctx, db, schemaJob(db))
}

func (r *DatabaseReconciler) ensureStatefulSet(ctx context.Context, db *databasev1.Database) error {
	set := statefulSet(db)
	if err := r.ensure(ctx, db, set); err != nil {
		return err
	}
	// Comparing generations needs no knowledge of the server's defaults, and a stale database cannot undo a newer one's work.
	if generationOf(set) >= db.Generation {
		return nil
	}
	return r.replaceSpec(ctx, set, statefulSet(db))
}

// generationOf returns that of the database from which an object was last written.
func generationOf(o client.Object) int64 {
	generation, _ := strconv.ParseInt(o.GetAnnotations()[generationAnnotation], 10, 64)
	return generation
}

func (r *DatabaseReconciler) replaceSpec(ctx context.Context, set, wanted *appsv1.StatefulSet) error {
	ctrl.LoggerFrom(ctx).Info("Updating", "object", set.Name)
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, generationAnnotation, wanted.Annotations[generationAnnotation])
	set.Spec.Replicas, set.Spec.Template = wanted.Spec.Replicas, wanted.Spec.Template
	return r.Update(ctx, set)
}

func (r *DatabaseReconciler) claims(ctx context.Context, db *databasev1.Database) ([]corev1.PersistentVolumeClaim, error) {
	var claims corev1.PersistentVolumeClaimList
	err := r.List(ctx, &claims, client.InNamespace(db.Namespace), client.MatchingLabels(memberLabels(db)))
	return claims.Items, err
}

// growClaims works on the claims themselves, since a StatefulSet's template for them cannot change.
func (r *DatabaseReconciler) growClaims(ctx context.Context, db *databasev1.Database) error {
	claims, err := r.claims(ctx, db)
	for i := 0; i < len(claims) && err == nil; i++ {
		claim := &claims[i]
		if claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(storage(db)) < 0 {
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = storage(db)
			err = r.Update(ctx, claim)
		}
	}
	return err
}

func (r *DatabaseReconciler) pods(ctx context.Context, db *databasev1.Database) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := r.List(ctx, &pods, client.InNamespace(db.Namespace), client.MatchingLabels(memberLabels(db)))
	return pods.Items, err
}

func serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (r *DatabaseReconciler) updateStatus(ctx context.Context, db *databasev1.Database) error {
	pods, err := r.pods(ctx, db)
	if err != nil {
		return err
	}
	var members []string
	for i := range pods {
		if serves(&pods[i]) {
			members = append(members, pods[i].Name)
		}
	}
	return r.publish(ctx, db, members)
}

func (r *DatabaseReconciler) publish(ctx context.Context, db *databasev1.Database, members []string) error {
	before := db.Status.DeepCopy()
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Members", Message: fmt.Sprintf("%d of %d serve", len(members), *db.Spec.Replicas)}
	if len(members) == int(*db.Spec.Replicas) {
		ready.Status = metav1.ConditionTrue
	}
	db.Status.ObservedGeneration, db.Status.Members = db.Generation, slices.Sorted(slices.Values(members))
	if meta.SetStatusCondition(&db.Status.Conditions, ready); equality.Semantic.DeepEqual(before, &db.Status) {
		return nil
	}
	return r.Status().Update(ctx, db)
}

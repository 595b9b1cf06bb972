package controller

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

const (
	nameLabel            = "example.com/database"
	uidLabel             = "example.com/uid"
	generationAnnotation = "example.com/generation"
)

// memberLabels hold the UID, since a later database may have the same name.
func memberLabels(db *databasev1.Database) map[string]string {
	return map[string]string{nameLabel: db.Name, uidLabel: string(db.UID)}
}

func ownedBy(db *databasev1.Database, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: db.Namespace, Name: name, Labels: memberLabels(db),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(db, databasev1.GroupVersion.WithKind("Database"))},
	}
}

func image(db *databasev1.Database) string {
	return "example.com/database:" + cmp.Or(db.Spec.Version, "1.0")
}

func storage(db *databasev1.Database) resource.Quantity {
	return *resource.NewQuantity(db.Spec.StorageGiB<<30, resource.BinarySI)
}

func credentials(db *databasev1.Database) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: ownedBy(db, db.Name+"-credentials"), StringData: map[string]string{"PASSWORD": rand.Text()}}
}

func configuration(db *databasev1.Database) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: ownedBy(db, db.Name+"-config"), Data: map[string]string{"CLUSTER": db.Name}}
}

// schemaJob has a fixed name, so that a create can be sent again when its answer was lost.
func schemaJob(db *databasev1.Database) *batchv1.Job {
	return &batchv1.Job{ObjectMeta: ownedBy(db, db.Name+"-schema"), Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "load", Image: image(db)}},
	}}}}
}

func statefulSet(db *databasev1.Database) *appsv1.StatefulSet {
	// A claim is the database's own by its name and by its owner, so no later database mounts or deletes it.
	claim := corev1.PersistentVolumeClaim{ObjectMeta: ownedBy(db, "data-"+string(db.UID)[:8]), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: storage(db)}},
	}}
	container := corev1.Container{
		Name: "database", Image: image(db), VolumeMounts: []corev1.VolumeMount{{Name: claim.Name, MountPath: "/data"}},
		EnvFrom: []corev1.EnvFromSource{
			{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: db.Name + "-credentials"}}},
			{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: db.Name + "-config"}}},
		},
	}
	for _, name := range slices.Sorted(maps.Keys(db.Spec.Settings)) {
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: db.Spec.Settings[name]})
	}
	set := &appsv1.StatefulSet{ObjectMeta: ownedBy(db, db.Name), Spec: appsv1.StatefulSetSpec{
		Replicas: db.Spec.Replicas, Selector: &metav1.LabelSelector{MatchLabels: memberLabels(db)}, VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: memberLabels(db)}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}},
	}}
	set.Annotations = map[string]string{generationAnnotation: strconv.FormatInt(db.Generation, 10)}
	return set
}

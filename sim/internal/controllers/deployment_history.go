package controllers

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	revisionAnnotation  = "deployment.kubernetes.io/revision"
	revisionsAnnotation = "deployment.kubernetes.io/revision-history"
)

// ownAnnotations are those that a Deployment does not hand down to its ReplicaSet.
var ownAnnotations = []string{
	corev1.LastAppliedConfigAnnotation, revisionAnnotation, revisionsAnnotation, desiredAnnotation, maxAnnotation,
	appsv1.DeprecatedRollbackTo,
}

func revisionNumber(set *appsv1.ReplicaSet) int {
	n, _ := strconv.Atoi(set.Annotations[revisionAnnotation])
	return n
}

func (r *rollout) nextRevision() int {
	if len(r.old) == 0 {
		return 1
	}
	return revisionNumber(r.old[len(r.old)-1]) + 1
}

// handDown adds the Deployment's annotations, such as the cause of a change. It copies the map only if it must.
func (r *rollout) handDown(annotations map[string]string) map[string]string {
	for key, value := range r.d.Annotations {
		if held, has := annotations[key]; (!has || held != value) && !slices.Contains(ownAnnotations, key) {
			annotations = with(annotations, key, value)
		}
	}
	return annotations
}

// refreshLatest has the latest ReplicaSet follow the Deployment, and renumbers one that a roll-back has brought back.
func (r *rollout) refreshLatest() error {
	if r.latest == nil {
		return nil
	}
	annotations := r.handDown(r.latest.Annotations)
	if earlier := annotations[revisionAnnotation]; revisionNumber(r.latest) < r.nextRevision() {
		annotations = with(annotations, revisionAnnotation, strconv.Itoa(r.nextRevision()))
		if earlier != "" {
			annotations[revisionsAnnotation] = strings.TrimPrefix(annotations[revisionsAnnotation]+","+earlier, ",")
		}
	}
	if r.latest.Spec.MinReadySeconds != r.d.Spec.MinReadySeconds || !maps.Equal(annotations, r.latest.Annotations) {
		set := kind.ShallowCopy(r.latest)
		set.Annotations, set.Spec.MinReadySeconds = annotations, r.d.Spec.MinReadySeconds
		set, err := write(r.session, sim.VerbUpdate, set)
		if err != nil {
			return err
		}
		r.latest = set
	}
	if r.progressing() == nil {
		r.setProgress(corev1.ConditionTrue, "FoundNewReplicaSet", fmt.Sprintf("Found new replica set %q", r.latest.Name))
	}
	return nil
}

func (r *rollout) createLatest(replicas int32) error {
	template, selector := r.d.Spec.Template.DeepCopy(), r.d.Spec.Selector.DeepCopy()
	template.Labels = with(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey, r.hash)
	selector.MatchLabels = with(selector.MatchLabels, appsv1.DefaultDeploymentUniqueLabelKey, r.hash)
	name := fmt.Sprintf("%.242s-%s", r.d.Name, r.hash)
	annotations := r.handDown(r.withScale(map[string]string{revisionAnnotation: strconv.Itoa(r.nextRevision())}))
	set, err := write(r.session, sim.VerbCreate, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: r.d.Namespace, Labels: template.Labels,
			Annotations: annotations, OwnerReferences: controlledBy(r.d),
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &replicas, MinReadySeconds: r.d.Spec.MinReadySeconds, Selector: selector, Template: *template,
		},
	})
	switch {
	case err == nil:
		r.latest = set
		r.setProgress(corev1.ConditionTrue, "NewReplicaSetCreated", fmt.Sprintf("Created new replica set %q", name))
	case !apierrors.IsAlreadyExists(err) && !namespaceIsGoing(err):
		message := fmt.Sprintf("Failed to create new replica set %q: %v", name, err)
		r.setProgress(corev1.ConditionFalse, replicaSetRefused, message)
		r.warn(r.d, replicaSetRefused, message)
	}
	return err
}

func (r *rollout) trimHistory() error {
	kept := slices.DeleteFunc(slices.Clone(r.old), func(set *appsv1.ReplicaSet) bool { return kind.Terminating(set) })
	for _, set := range kept[:max(0, len(kept)-int(max(*r.d.Spec.RevisionHistoryLimit, 0)))] {
		if *set.Spec.Replicas == 0 && set.Status.Replicas == 0 && set.Status.ObservedGeneration == set.Generation {
			if err := r.delete(set); err != nil {
				return err
			}
		}
	}
	return nil
}

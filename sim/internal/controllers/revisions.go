package controllers

import (
	"cmp"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/sim/kind"
)

// revisionData is the part of a workload that a ControllerRevision keeps.
type revisionData struct {
	Spec struct {
		Template struct {
			*corev1.PodTemplateSpec
			// Patch makes the data a strategic merge patch that restores the template.
			Patch string `json:"$patch"`
		} `json:"template"`
	} `json:"spec"`
}

// revisions are a workload's past and present templates, oldest first.
type revisions []*appsv1.ControllerRevision

// recordRevision makes sure that a workload's present template is its newest revision.
func recordRevision(s session, owner kind.Object, selector *metav1.LabelSelector, hashLabel, hash string) (revisions, error) {
	name := owner.GetName() + "-" + hash
	history, err := claim[*appsv1.ControllerRevision](s, owner, selector, nil)
	if err != nil || kind.Terminating(owner) {
		return history, err
	}
	slices.SortFunc(history, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	next := int64(1)
	if len(history) > 0 {
		newest := history[len(history)-1]
		if newest.Name == name {
			return history, nil
		}
		next = newest.Revision + 1
	}
	if earlier := revisions(history).named(name); earlier != nil {
		earlier = kind.ShallowCopy(earlier)
		earlier.Revision = next
		return history, s.update(earlier)
	}
	var data revisionData
	data.Spec.Template.PodTemplateSpec, data.Spec.Template.Patch = kind.Template(owner), "replace"
	raw, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	return history, s.create(&appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: owner.GetNamespace(), OwnerReferences: controlledBy(owner),
			Labels: with(data.Spec.Template.Labels, hashLabel, hash), Annotations: owner.GetAnnotations(),
		},
		Data:     runtime.RawExtension{Raw: raw},
		Revision: next,
	})
}

func (r revisions) named(name string) *appsv1.ControllerRevision {
	if i := slices.IndexFunc(r, func(revision *appsv1.ControllerRevision) bool { return revision.Name == name }); i >= 0 {
		return r[i]
	}
	return nil
}

// template returns a revision's template, or nil if it is not on record.
func (r revisions) template(name string) *corev1.PodTemplateSpec {
	var data revisionData
	if revision := r.named(name); revision == nil || json.Unmarshal(revision.Data.Raw, &data) != nil {
		return nil
	}
	return data.Spec.Template.PodTemplateSpec
}

// trim deletes the oldest of the revisions that are not in use, down to the limit.
func (r revisions) trim(s session, limit int32, inUse func(name string) bool) error {
	unused := slices.DeleteFunc(slices.Clone(r), func(revision *appsv1.ControllerRevision) bool { return inUse(revision.Name) })
	for _, revision := range unused[:max(0, len(unused)-int(max(limit, 0)))] {
		if err := s.delete(revision); err != nil {
			return err
		}
	}
	return nil
}

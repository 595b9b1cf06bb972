package crd

import (
	"math"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/kind"
)

// Scale says where a custom resource keeps what its scale subresource shows.
type Scale apiextensionsv1.CustomResourceSubresourceScale

func steps(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }

// ReplicasPath returns the fields that lead to the wanted number of replicas.
func (s *Scale) ReplicasPath() []string { return steps(s.SpecReplicasPath) }

// Read returns an object's scale, less its metadata.
func (s *Scale) Read(o *kind.Custom) (autoscalingv1.ScaleSpec, autoscalingv1.ScaleStatus) {
	t := open(o)
	// What is missing counts as zero, and validation has refused any other type.
	wanted, _, _ := unstructured.NestedInt64(t, s.ReplicasPath()...)
	running, _, _ := unstructured.NestedInt64(t, steps(s.StatusReplicasPath)...)
	status := autoscalingv1.ScaleStatus{Replicas: int32(running)}
	if s.LabelSelectorPath != nil {
		status.Selector, _, _ = unstructured.NestedString(t, steps(*s.LabelSelectorPath)...)
	}
	return autoscalingv1.ScaleSpec{Replicas: int32(wanted)}, status
}

// Write sets an object's replicas.
func (s *Scale) Write(o *kind.Custom, replicas int32) error {
	t := open(o)
	err := unstructured.SetNestedField(t, int64(replicas), s.ReplicasPath()...)
	store(o, t)
	return err
}

// Drop removes an object's replicas.
func (s *Scale) Drop(o *kind.Custom) {
	t := open(o)
	unstructured.RemoveNestedField(t, s.ReplicasPath()...)
	store(o, t)
}

func (s *Scale) validate(t tree) (problems field.ErrorList) {
	if s == nil {
		return nil
	}
	for _, path := range []string{s.SpecReplicasPath, s.StatusReplicasPath} {
		if n, _, err := unstructured.NestedInt64(t, steps(path)...); err != nil || n < 0 || n > math.MaxInt32 {
			problems = append(problems, field.Invalid(field.NewPath(path), n, "should be a non-negative 32-bit integer"))
		}
	}
	return problems
}

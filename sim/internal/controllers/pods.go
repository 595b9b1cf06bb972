package controllers

import (
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/squall/squall/sim/kind"
)

func podFrom(template *corev1.PodTemplateSpec, owner kind.Object) *corev1.Pod {
	template = template.DeepCopy()
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       owner.GetNamespace(),
			GenerateName:    owner.GetName() + "-",
			Labels:          template.Labels,
			Annotations:     template.Annotations,
			Finalizers:      template.Finalizers,
			OwnerReferences: controlledBy(owner),
		},
		Spec: template.Spec,
	}
}

type hashedTemplate struct {
	generation int64
	hash       string
}

const tenDigits = 1_000_000_000

// templateHash hashes a workload's template once for each generation of its spec.
func (v *view) templateHash(workload kind.Object) string {
	known, found := v.templateHashes[workload.GetUID()]
	if !found || known.generation != workload.GetGeneration() {
		// Most real ones have ten digits. Here all have, so that luck never decides whether a name is too long.
		sum := strconv.FormatUint(tenDigits+uint64(kind.Hash(kind.Template(workload))), 10)
		known = hashedTemplate{generation: workload.GetGeneration(), hash: rand.SafeEncodeString(sum)}
		v.templateHashes[workload.GetUID()] = known
	}
	return known.hash
}

// with returns a copy of labels that has one more.
func with(labels map[string]string, key, value string) map[string]string {
	result := make(map[string]string, len(labels)+1)
	maps.Copy(result, labels)
	result[key] = value
	return result
}

// active reports whether a pod counts towards a workload's replicas.
func active(pod *corev1.Pod) bool { return !kind.Terminating(pod) && !kind.PodFinished(pod) }

func count(pods []*corev1.Pod, counts func(*corev1.Pod) bool) (n int32) {
	for _, pod := range pods {
		if counts(pod) {
			n++
		}
	}
	return n
}

// share resolves a number or a percentage, which the API server has checked.
func share(limit *intstr.IntOrString, of int32, roundUp bool) int32 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(limit, int(of), roundUp)
	return int32(n)
}

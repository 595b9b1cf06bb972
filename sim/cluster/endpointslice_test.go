package cluster_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestSlicesFollowAServiceAndItsPods(t *testing.T) {
	w, _ := start(t, 1)
	sizes := func() (ready []int) {
		for _, slice := range simtest.All[*discoveryv1.EndpointSlice](w) {
			ready = append(ready, len(slices.DeleteFunc(slices.Clone(slice.Endpoints), func(e discoveryv1.Endpoint) bool { return !*e.Conditions.Ready })))
		}
		return ready
	}
	service := settled(w, simtest.Service("web", ""))
	simtest.Sequence(t, "with no selector", sizes())
	change(w, service, func(s *corev1.Service) { s.Spec.Selector = map[string]string{"app": "web"} })
	simtest.Sequence(t, "with no pods", sizes(), 0)
	settled(w, simtest.Deployment("other", 1))
	web := settled(w, simtest.Deployment("web", 102))
	simtest.Sequence(t, "with more pods than a slice holds", sizes(), 100, 2)
	change(w, web, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(2)) })
	simtest.Sequence(t, "after scaling down", sizes(), 2)
	change(w, pods(w)[0], func(p *corev1.Pod) { p.Labels = map[string]string{"app": "web"} })
	simtest.Sequence(t, "after a pod is relabelled", sizes(), 3)
	send(w, sim.Deletion(simtest.All[*discoveryv1.EndpointSlice](w)[0]))
	simtest.Sequence(t, "after the slice is deleted", sizes(), 3)
	send(w, sim.Deletion(service))
	simtest.Sequence(t, "after the Service is deleted", sizes())
}

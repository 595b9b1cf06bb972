package cluster_test

import (
	"maps"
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

func TestAnEndpointStaysInItsSlice(t *testing.T) {
	w, _ := start(t, 1)
	service := simtest.Service("web", "")
	service.Spec.Selector = map[string]string{"app": "web"}
	settled(w, service)
	settled(w, simtest.Deployment("web", 150))
	before := slicesByPod(w)
	send(w, sim.Deletion(pods(w)[0]))
	send(w, sim.Deletion(pods(w)[0]))

	after := slicesByPod(w)
	simtest.Sequence(t, "the endpoints", slices.Sorted(maps.Keys(after)), simtest.Names(pods(w))...)
	for pod, slice := range after {
		if earlier := before[pod]; earlier != "" && earlier != slice {
			t.Errorf("%s moved from %s to %s", pod, earlier, slice)
		}
	}
}

func slicesByPod(w simtest.World) map[string]string {
	byPod := map[string]string{}
	for _, slice := range simtest.All[*discoveryv1.EndpointSlice](w) {
		for _, e := range slice.Endpoints {
			byPod[e.TargetRef.Name] = slice.Name
		}
	}
	return byPod
}

func TestAnEndpointHasTheZoneOfItsNode(t *testing.T) {
	w, _ := start(t, 1)
	settled(w, simtest.Deployment("web", 2))
	settled(w, simtest.With(simtest.Service("web", ""), func(s *corev1.Service) { s.Spec.Selector = map[string]string{"app": "web"} }))
	zones := map[string]string{"node-1": "zone-a", "node-2": "zone-b"}
	endpoints := simtest.All[*discoveryv1.EndpointSlice](w)[0].Endpoints
	simtest.Equal(t, "endpoints", len(endpoints), 2)
	for _, e := range endpoints {
		simtest.Equal(t, "zone", *e.Zone, zones[*e.NodeName])
	}
}

package controllers

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/shared"
)

// layout is the slices that a Service should have. As in Kubernetes an endpoint stays in its slice, so a pod's
// change rewrites one slice and not all those after it.
type layout struct {
	service *corev1.Service
	// Each slice's endpoints are sorted by pod. The lists are replaced, never changed: stored slices share them.
	slices []*discoveryv1.EndpointSlice
	byPod  map[string]*discoveryv1.EndpointSlice
	// changed names the pods that have yet to be placed again.
	changed []string
}

// note does nothing for a Service that has no layout yet.
func (l *layout) note(pod string) {
	if l != nil {
		l.changed = append(l.changed, pod)
	}
}

// slicesFor groups a Service's pods by the ports that they serve it on. With no pods there is one empty slice.
func (v *view) slicesFor(service *corev1.Service) []*discoveryv1.EndpointSlice {
	l := v.layouts[service.UID]
	current := l != nil && l.service == service
	if current {
		l.update(v.Cache)
	}
	if !current || (len(l.slices) > 1 && len(l.byPod) <= endpointsPerSlice) {
		l = &layout{service: service, byPod: map[string]*discoveryv1.EndpointSlice{}}
		v.layouts[service.UID] = l
		for _, pod := range v.podsLabelled(service.Namespace, service.Spec.Selector) {
			l.place(v.Cache, pod.Name, pod)
		}
	}
	if len(l.slices) == 0 {
		return []*discoveryv1.EndpointSlice{emptySlice(service, nil)}
	}
	return l.slices
}

func (l *layout) update(cache *sim.Cache) {
	slices.Sort(l.changed)
	for _, name := range slices.Compact(l.changed) {
		l.place(cache, name, sim.Lookup[*corev1.Pod](cache, l.service.Namespace, name))
	}
	l.changed = l.changed[:0]
	l.slices = slices.DeleteFunc(l.slices, func(s *discoveryv1.EndpointSlice) bool { return len(s.Endpoints) == 0 })
}

// place adds, changes or removes the endpoint of a pod, which is nil if it is gone.
func (l *layout) place(cache *sim.Cache, name string, pod *corev1.Pod) {
	before := l.byPod[name]
	if reachabilityOf(pod).address == "" || !hasLabels(pod, l.service.Spec.Selector) {
		if before != nil {
			setEndpoint(before, name)
			delete(l.byPod, name)
		}
		return
	}
	slice, ports := before, portsOf(l.service, pod)
	if before == nil || !shared.EqualLists(before.Ports, ports) {
		l.place(cache, name, nil)
		slice = l.sliceWithRoom(ports)
	}
	setEndpoint(slice, name, endpointOf(l.service, pod, sim.Lookup[*corev1.Node](cache, "", pod.Spec.NodeName)))
	l.byPod[name] = slice
}

func (l *layout) sliceWithRoom(ports []discoveryv1.EndpointPort) *discoveryv1.EndpointSlice {
	for _, slice := range l.slices {
		if len(slice.Endpoints) < endpointsPerSlice && shared.EqualLists(slice.Ports, ports) {
			return slice
		}
	}
	slice := emptySlice(l.service, ports)
	l.slices = append(l.slices, slice)
	return slice
}

// setEndpoint gives a pod the endpoint, or none.
func setEndpoint(slice *discoveryv1.EndpointSlice, pod string, endpoint ...discoveryv1.Endpoint) {
	from, found := slices.BinarySearchFunc(slice.Endpoints, pod, func(e discoveryv1.Endpoint, pod string) int {
		return strings.Compare(e.TargetRef.Name, pod)
	})
	to := from
	if found {
		to++
	}
	slice.Endpoints = slices.Concat(slice.Endpoints[:from], endpoint, slice.Endpoints[to:])
}

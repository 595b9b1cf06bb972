package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

const (
	sliceManager      = "endpointslice-controller.k8s.io"
	endpointsPerSlice = 100
)

var endpointSlices = controller{
	name:     "endpointslice-controller",
	kind:     kind.Service,
	lags:     true,
	expects:  kind.EndpointSlice,
	concerns: selectsPods,
	sync:     func(s session, o kind.Object) error { return syncSlices(s, o.(*corev1.Service)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.EndpointSlice, func(c sim.Change) {
			for _, slice := range [...]kind.Object{c.Old, c.New} {
				if key, managed := serviceOf(slice); managed {
					q.add(key)
				}
			}
		})
		v.Subscribe(kind.Pod, func(c sim.Change) {
			old, _ := c.Old.(*corev1.Pod)
			pod, _ := c.New.(*corev1.Pod)
			relabelled := old != nil && pod != nil && !shared.EqualMaps(old.Labels, pod.Labels)
			if relabelled || reachabilityOf(old) != reachabilityOf(pod) {
				for _, service := range v.servicesOfEither(old, pod, relabelled) {
					v.layouts[service.GetUID()].note(c.Object().GetName())
					q.addObject(service)
				}
			}
		})
	},
}

func selectsPods(o kind.Object) bool {
	service := o.(*corev1.Service)
	return len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName && !kind.Terminating(service)
}

// serviceOf returns the Service that a slice was made for, if this controller made it.
func serviceOf(slice kind.Object) (_ sim.Key, managed bool) {
	if slice == nil || slice.GetLabels()[discoveryv1.LabelManagedBy] != sliceManager {
		return sim.Key{}, false
	}
	return sim.Key{Kind: kind.Service, Namespace: slice.GetNamespace(), Name: slice.GetLabels()[discoveryv1.LabelServiceName]}, true
}

// reachability is the part of an endpoint that changes in a pod's life. It is zero for a pod that is no endpoint.
type reachability struct {
	address              string
	serving, terminating bool
}

func reachabilityOf(pod *corev1.Pod) reachability {
	if pod == nil || pod.Status.PodIP == "" || kind.PodFinished(pod) {
		return reachability{}
	}
	return reachability{address: pod.Status.PodIP, serving: passesProbes(pod), terminating: kind.Terminating(pod)}
}

// passesProbes is readiness that holds on while a pod is being deleted.
func passesProbes(pod *corev1.Pod) bool {
	ready := kind.PodCondition(pod, corev1.PodReady)
	return ready != nil && ready.Status == corev1.ConditionTrue
}

func (v *view) servicesOfEither(old, pod *corev1.Pod, relabelled bool) []kind.Object {
	services := v.servicesOf(old)
	if relabelled || len(services) == 0 {
		services = append(services, v.servicesOf(pod)...)
	}
	return services
}

func (v *view) servicesOf(pod *corev1.Pod) (services []kind.Object) {
	if reachabilityOf(pod).address == "" {
		return nil
	}
	for _, term := range labelTerms(pod.Namespace, pod.Labels) {
		for _, service := range v.servicesByLabel.Get(term) {
			if hasLabels(pod, service.(*corev1.Service).Spec.Selector) {
				services = append(services, service)
			}
		}
	}
	return services
}

func syncSlices(s session, service *corev1.Service) error {
	if !selectsPods(service) || s.expecting() {
		return nil
	}
	spare := slices.DeleteFunc(s.slicesByService.Get(qualified(service.Namespace, service.Name)), kind.Terminating)
	for _, slice := range s.slicesFor(service) {
		// The slices of an earlier Service of this name are not reused.
		i := slices.IndexFunc(spare, func(old kind.Object) bool { return metav1.IsControlledBy(old, service) })
		if i < 0 {
			// The new slice has the Service queued again, and its name decides which endpoints go where.
			return s.create(kind.ShallowCopy(slice))
		}
		old := spare[i].(*discoveryv1.EndpointSlice)
		spare = slices.Delete(spare, i, i+1)
		if shared.EqualLists(old.Endpoints, slice.Endpoints) && shared.EqualLists(old.Ports, slice.Ports) &&
			shared.EqualMaps(old.Labels, slice.Labels) {
			continue
		}
		updated := kind.ShallowCopy(old)
		updated.Labels, updated.Ports, updated.Endpoints = slice.Labels, slice.Ports, slice.Endpoints
		if err := s.update(updated); err != nil {
			return err
		}
	}
	for _, slice := range spare {
		if err := s.delete(slice); err != nil {
			return err
		}
	}
	return nil
}

func emptySlice(service *corev1.Service, ports []discoveryv1.EndpointPort) *discoveryv1.EndpointSlice {
	marks := labels.Merge(service.Labels, labels.Set{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: sliceManager})
	if delete(marks, corev1.IsHeadlessService); service.Spec.ClusterIP == corev1.ClusterIPNone {
		marks[corev1.IsHeadlessService] = ""
	}
	return &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: service.Namespace, GenerateName: service.Name + "-", Labels: marks, OwnerReferences: controlledBy(service)},
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports:       ports,
	}
}

// endpointOf takes nil for a node that is gone.
func endpointOf(service *corev1.Service, pod *corev1.Pod, node *corev1.Node) discoveryv1.Endpoint {
	r := reachabilityOf(pod)
	endpoint := discoveryv1.Endpoint{
		Addresses: []string{r.address},
		Conditions: discoveryv1.EndpointConditions{
			Ready: new(service.Spec.PublishNotReadyAddresses || kind.PodReady(pod)), Serving: new(r.serving), Terminating: new(r.terminating),
		},
		TargetRef: &corev1.ObjectReference{Kind: kind.Pod.Kind, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		NodeName:  new(pod.Spec.NodeName),
	}
	if node != nil && node.Labels[corev1.LabelTopologyZone] != "" {
		endpoint.Zone = new(node.Labels[corev1.LabelTopologyZone])
	}
	if pod.Spec.Hostname != "" && pod.Spec.Subdomain == service.Name {
		endpoint.Hostname = new(pod.Spec.Hostname)
	}
	if node != nil && node.Labels[corev1.LabelTopologyZone] != "" {
		endpoint.Zone = new(node.Labels[corev1.LabelTopologyZone])
	}
	return endpoint
}

// portsOf leaves out a port whose name the pod does not know.
func portsOf(service *corev1.Service, pod *corev1.Pod) (ports []discoveryv1.EndpointPort) {
	for i := range service.Spec.Ports {
		port := &service.Spec.Ports[i]
		if number, found := targetOf(port, pod); found {
			ports = append(ports, discoveryv1.EndpointPort{Name: new(port.Name), Protocol: new(port.Protocol), Port: &number, AppProtocol: port.AppProtocol})
		}
	}
	return ports
}

func targetOf(port *corev1.ServicePort, pod *corev1.Pod) (number int32, found bool) {
	if port.TargetPort.Type == intstr.Int {
		return port.TargetPort.IntVal, true
	}
	for i := range pod.Spec.Containers {
		if number, found := namedPort(&pod.Spec.Containers[i], port); found {
			return number, true
		}
	}
	for i := range pod.Spec.InitContainers {
		c := &pod.Spec.InitContainers[i]
		isSidecar := c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
		if number, found := namedPort(c, port); found && isSidecar {
			return number, true
		}
	}
	return 0, false
}

func namedPort(c *corev1.Container, port *corev1.ServicePort) (number int32, found bool) {
	for _, offered := range c.Ports {
		if offered.Name == port.TargetPort.StrVal && offered.Protocol == port.Protocol {
			return offered.ContainerPort, true
		}
	}
	return 0, false
}

package admission

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

// ErrUnserved is a host's answer for a path that none of its programs has served.
var ErrUnserved = errors.New("connection refused")

// Call gives a review to the hosted program that serves a webhook, and returns its answer. Any other webhook runs no
// code. It has no answer, and allows the request if it can be reached. review is called only if there is a host.
func Call(w *sim.World, at registrationv1.WebhookClientConfig, timeout time.Duration, review func() ([]byte, error)) ([]byte, error) {
	if !w.ServesWebhooks() {
		return nil, reach(w.Objects(), at, timeout)
	}
	data, err := review()
	if err != nil {
		return nil, err
	}
	answer, err := w.CallWebhook(Path(at), data)
	if errors.Is(err, ErrUnserved) && at.Service != nil && reach(w.Objects(), at, timeout) == nil {
		return nil, nil
	}
	return answer, err
}

// Path returns the path under which a webhook is served.
func Path(at registrationv1.WebhookClientConfig) string {
	if at.Service != nil {
		return crd.WebhookPath(at.Service.Path, at.URL)
	}
	return crd.WebhookPath(nil, at.URL)
}

// reach returns why a call would find nobody. What is outside the cluster is taken to be up.
func reach(objects *sim.Cache, at registrationv1.WebhookClientConfig, timeout time.Duration) error {
	ref := at.Service
	if ref == nil {
		return nil
	}
	port := ptr.Deref(ref.Port, 443)
	err := findEndpoint(objects, ref, port)
	if err == nil {
		return nil
	}
	address := fmt.Sprintf("https://%s.%s.svc:%d%s?timeout=%s", ref.Name, ref.Namespace, port, Path(at), timeout)
	return &url.Error{Op: "Post", URL: address, Err: err}
}

func findEndpoint(objects *sim.Cache, ref *registrationv1.ServiceReference, port int32) error {
	service := sim.Lookup[*corev1.Service](objects, ref.Namespace, ref.Name)
	if service == nil {
		return apierrors.NewNotFound(corev1.Resource("service"), ref.Name)
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if i < 0 {
		return fmt.Errorf("no service port %d found for service %q", port, ref.Name)
	}
	portName := service.Spec.Ports[i].Name
	for _, slice := range sim.Only[*discoveryv1.EndpointSlice](objects.List(kind.EndpointSlice)) {
		isOwn := slice.Namespace == ref.Namespace && slice.Labels[discoveryv1.LabelServiceName] == ref.Name
		if isOwn && serves(slice, portName) {
			return nil
		}
	}
	// A real cluster mirrors hand-made Endpoints into slices.
	if len(service.Spec.Selector) == 0 && hasAddresses(objects, service) {
		return nil
	}
	return fmt.Errorf("no endpoints available for service %q", ref.Name)
}

func serves(slice *discoveryv1.EndpointSlice, portName string) bool {
	isPort := func(p discoveryv1.EndpointPort) bool { return ptr.Deref(p.Name, "") == portName }
	isReady := func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }
	return slices.ContainsFunc(slice.Ports, isPort) && slices.ContainsFunc(slice.Endpoints, isReady)
}

//nolint:staticcheck // Endpoints are deprecated, and still served.
func hasAddresses(objects *sim.Cache, service *corev1.Service) bool {
	endpoints := sim.Lookup[*corev1.Endpoints](objects, service.Namespace, service.Name)
	return endpoints != nil && slices.ContainsFunc(endpoints.Subsets, func(s corev1.EndpointSubset) bool {
		return len(s.Addresses) > 0
	})
}

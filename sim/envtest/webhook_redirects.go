package envtest

import (
	"reflect"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

type address = admissionv1.WebhookClientConfig

// redirects points the API server at the webhook server, while the world sees the addresses that it wrote.
// Nil changes nothing.
type redirects struct {
	server *webhookServer
	// written holds those addresses. Each one's index is the tag of its replacement.
	written []address
}

func (r *redirects) outward(o kind.Object) kind.Object {
	if r == nil {
		return o
	}
	return withAddresses(o, func(a address) address {
		i := slices.IndexFunc(r.written, func(other address) bool { return reflect.DeepEqual(a, other) })
		if i < 0 {
			i, r.written = len(r.written), append(r.written, a)
		}
		var servicePath *string
		if a.Service != nil {
			servicePath = a.Service.Path
		}
		return r.server.address(strconv.Itoa(i), crd.WebhookPath(servicePath, a.URL))
	})
}

func (r *redirects) inward(o kind.Object) kind.Object {
	if r == nil {
		return o
	}
	return withAddresses(o, func(a address) address {
		i, err := strconv.Atoi(r.server.tagOf(a))
		if err != nil || i < 0 || i >= len(r.written) {
			return a
		}
		return r.written[i]
	})
}

// withAddresses returns an object with the address of each of its webhooks replaced.
func withAddresses(o kind.Object, replace func(address) address) kind.Object {
	switch o := o.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		o = o.DeepCopy()
		for i, hook := range o.Webhooks {
			o.Webhooks[i].ClientConfig = replace(hook.ClientConfig)
		}
		return o
	case *admissionv1.ValidatingWebhookConfiguration:
		o = o.DeepCopy()
		for i, hook := range o.Webhooks {
			o.Webhooks[i].ClientConfig = replace(hook.ClientConfig)
		}
		return o
	case *apiextensionsv1.CustomResourceDefinition:
		if c := o.Spec.Conversion; c == nil || c.Webhook == nil || c.Webhook.ClientConfig == nil {
			return o
		}
		o = o.DeepCopy()
		c := o.Spec.Conversion.Webhook.ClientConfig
		service := (*admissionv1.ServiceReference)(c.Service)
		a := replace(address{URL: c.URL, Service: service, CABundle: c.CABundle})
		c.URL, c.Service, c.CABundle = a.URL, (*apiextensionsv1.ServiceReference)(a.Service), a.CABundle
		return o
	}
	return o
}

package envtest

import (
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/internal/admission"
	"github.com/squall/squall/sim/kind"
)

// installer is the field manager that installs a hosted controller's webhooks.
const installer = "installer"

type address = admissionv1.WebhookClientConfig

// redirects points the API server at the webhook server, while the world sees the addresses that it wrote.
// Nil changes nothing.
type redirects struct {
	// start returns the webhook server, which is nil in server until it is needed.
	start  func() *webhookServer
	server *webhookServer
	// written holds those addresses. Each one's index is the tag of its replacement.
	written []address
	// hasGuest says that a controller is hosted in real time. guestHost is then the loopback server of its webhooks.
	hasGuest  bool
	guestHost string
}

func (r *redirects) outward(o kind.Object, manager string) kind.Object {
	if r == nil {
		return o
	}
	return withAddresses(o, func(a address) address {
		host := loopbackHost(a)
		if r.hasGuest && manager == installer && r.guestHost == "" {
			r.guestHost = host
		}
		if host != "" && host == r.guestHost {
			return a
		}
		if a.Service != nil && a.Service.Port == nil {
			a = *a.DeepCopy()
			a.Service.Port = new(int32(443)) // The server would have filled it in.
		}
		i := slices.IndexFunc(r.written, func(other address) bool { return reflect.DeepEqual(a, other) })
		if i < 0 {
			i, r.written = len(r.written), append(r.written, a)
		}
		r.server = r.start()
		return r.server.address(strconv.Itoa(i), admission.Path(a))
	})
}

// loopbackHost returns the host and port of a URL on loopback, and nothing for any other address.
func loopbackHost(a address) string {
	if a.URL == nil {
		return ""
	}
	parsed, err := url.Parse(*a.URL)
	if err != nil {
		return ""
	}
	host, err := netip.ParseAddrPort(parsed.Host)
	if err != nil || !host.Addr().IsLoopback() {
		return ""
	}
	return parsed.Host
}

func (r *redirects) inward(o kind.Object) kind.Object {
	if r == nil || r.server == nil {
		return o
	}
	return withAddresses(o, func(a address) address {
		if written, known := r.original(r.server.tagOf(a)); known {
			return written
		}
		return a
	})
}

// original returns the address that a tag stands for.
func (r *redirects) original(tag string) (_ address, known bool) {
	i, err := strconv.Atoi(tag)
	if err != nil || i < 0 || i >= len(r.written) {
		return address{}, false
	}
	return r.written[i], true
}

// withAddresses returns an object with the address of each of its webhooks replaced. One with no rules is never called.
func withAddresses(o kind.Object, replace func(address) address) kind.Object {
	switch o := o.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		o = o.DeepCopy()
		for i, hook := range o.Webhooks {
			if len(hook.Rules) > 0 {
				o.Webhooks[i].ClientConfig = replace(hook.ClientConfig)
			}
		}
		return o
	case *admissionv1.ValidatingWebhookConfiguration:
		o = o.DeepCopy()
		for i, hook := range o.Webhooks {
			if len(hook.Rules) > 0 {
				o.Webhooks[i].ClientConfig = replace(hook.ClientConfig)
			}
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

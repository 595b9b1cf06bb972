package install

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/kind"
)

// Served is a server on loopback through which a real API server reaches a controller's webhooks.
type Served struct{ *httptest.Server }

// Serve starts one.
func Serve(webhooks http.Handler) *Served {
	server := httptest.NewUnstartedServer(webhooks)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // The API server drops connections as it likes.
	server.StartTLS()
	return &Served{server}
}

// redirect returns a copy of an object whose webhooks point at the server, if there is one.
func (s *Served) redirect(o kind.Object) kind.Object {
	if s == nil {
		return kind.ShallowCopy(o)
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	point := func(config *admissionv1.WebhookClientConfig) {
		var path *string
		if config.Service != nil {
			path = config.Service.Path
		}
		*config = admissionv1.WebhookClientConfig{URL: s.address(path, config.URL), CABundle: authority}
	}
	o = o.DeepCopyObject().(kind.Object)
	switch o := o.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for i := range o.Webhooks {
			point(&o.Webhooks[i].ClientConfig)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for i := range o.Webhooks {
			point(&o.Webhooks[i].ClientConfig)
		}
	case *apiextensionsv1.CustomResourceDefinition:
		if webhook := o.Spec.Conversion.Webhook; webhook != nil && webhook.ClientConfig != nil {
			var path *string
			if webhook.ClientConfig.Service != nil {
				path = webhook.ClientConfig.Service.Path
			}
			webhook.ClientConfig = &apiextensionsv1.WebhookClientConfig{URL: s.address(path, webhook.ClientConfig.URL), CABundle: authority}
		}
	}
	return o
}

func (s *Served) address(path, original *string) *string {
	if path != nil {
		return new(s.URL + *path)
	}
	if original != nil {
		if parsed, err := url.Parse(*original); err == nil {
			return new(s.URL + parsed.Path)
		}
	}
	return &s.URL
}

package properties_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	jsonpatch "gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/envtest"
)

func gauge(version, field string, value int64) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/" + version, "kind": "Gauge", "metadata": map[string]any{"name": "a", "namespace": "default"}, field: value,
	}}
}

func convertGauges(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	_ = json.NewDecoder(r.Body).Decode(&review)
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		o := &unstructured.Unstructured{}
		_ = o.UnmarshalJSON(raw.Raw)
		if metres, ok := o.Object["metres"].(int64); ok {
			o.Object["centimetres"] = metres * 100
			delete(o.Object, "metres")
		} else if centimetres, ok := o.Object["centimetres"].(int64); ok {
			o.Object["metres"] = centimetres / 100
			delete(o.Object, "centimetres")
		}
		o.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: o})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

// hooks has a webhook of each sort. The mutating one reads from the cluster.
func hooks() properties.Subject {
	return properties.Subject{
		CRDs: []string{"testdata/crds"}, Webhooks: []string{"testdata/webhooks.yaml"}, Existing: []client.Object{source("stamp", "approved")},
		RealQuiet: time.Second,
		Setup: func(m ctrl.Manager) error {
			server := m.GetWebhookServer()
			server.Register("/convert", http.HandlerFunc(convertGauges))
			server.Register("/stamp", &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, _ admission.Request) admission.Response {
				stamp := &corev1.ConfigMap{}
				if err := m.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: "default", Name: "stamp"}, stamp); err != nil {
					return admission.Errored(http.StatusInternalServerError, err)
				}
				return admission.Patched("", jsonpatch.NewOperation("add", "/data/stamp", stamp.Data["value"]))
			})})
			server.Register("/guard", &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
				return admission.ValidationResponse(!strings.Contains(string(r.Object.Raw), `"centimetres":900`) && r.Operation != "DELETE", "not that")
			})})
			// A program that asks for nothing would be waited for.
			return m.GetAPIReader().List(context.Background(), &corev1.ConfigMapList{})
		},
	}
}

func TestWebhooksAreCalledAlikeInProcessAndByARealServer_Long(t *testing.T) {
	for _, backend := range []string{"memory", "envtest", "control-plane"} {
		t.Run(backend, func(t *testing.T) {
			if backend == "envtest" {
				useEnvtest(t)
			}
			s, ctx := hooks(), t.Context()
			s.ControlPlane = backend == "control-plane"
			script, err := properties.Start(t, s)
			if errors.Is(err, envtest.ErrNoBinaries) && os.Getenv("CI") != "true" {
				t.Skip(err)
			}
			must(t, errors.Join(err, script.Settle()))

			plain, stamped := source("plain", "1"), source("stamped", "1")
			stamped.Labels = map[string]string{"stamp": "yes"}
			must(t, errors.Join(script.Create(ctx, plain), script.Create(ctx, stamped)))
			if plain.Data["stamp"] != "" || stamped.Data["stamp"] != "approved" {
				t.Errorf("plain: %v, stamped: %v", plain.Data, stamped.Data)
			}

			// The guard is registered for v2, and so sees a v1 write converted.
			err = script.Create(ctx, gauge("v1", "metres", 9))
			mustSay(t, err, `admission webhook "guard.example.com" denied the request: not that`)
			if !apierrors.IsForbidden(err) {
				t.Errorf("not forbidden: %v", err)
			}
			must(t, script.Create(ctx, gauge("v2", "centimetres", 200)))
			stored := gauge("v1", "metres", 0)
			must(t, script.Get(ctx, client.ObjectKeyFromObject(stored), stored))
			if stored.Object["metres"] != int64(2) {
				t.Errorf("as v1: %v", stored.Object)
			}
			mustSay(t, script.Delete(ctx, stored), "denied the request")

			must(t, script.Fault("reboot controller"))
			mustSay(t, script.Delete(ctx, stored), "webhook")
			must(t, script.Settle())
			mustSay(t, script.Delete(ctx, stored), "denied the request")
		})
	}
}

func TestAWebhookCanStartAnInformer(t *testing.T) {
	s := hooks()
	s.Setup = func(m ctrl.Manager) error {
		m.GetWebhookServer().Register("/stamp", &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, _ admission.Request) admission.Response {
			var all corev1.ConfigMapList
			return admission.ValidationResponse(m.GetClient().List(ctx, &all, client.HasLabels{"stamp"}) == nil && len(all.Items) == 0, "one too many")
		})})
		return nil
	}
	script := start(t, s)
	first, second := source("first", "1"), source("second", "1")
	first.Labels, second.Labels = map[string]string{"stamp": "yes"}, map[string]string{"stamp": "yes"}
	must(t, script.Create(t.Context(), first))
	mustSay(t, script.Create(t.Context(), second), "one too many")
}

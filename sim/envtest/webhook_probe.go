package envtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// probeName names the probe's webhook, its configurations, and the label that it selects. No run sees them.
const probeName = "probe.squall.invalid"

// awaitWebhooks returns once the server acts on every write so far of a kind of webhook configuration.
// It learns of them late but in order, so this writes one more, and waits for that to be called.
func (r *remote) awaitWebhooks(k *kind.Kind) error {
	r.webhooks.probes++
	path, called := fmt.Sprintf("/%s/%d", probeName, r.webhooks.probes), false
	answer := r.answer
	defer func() { r.answer = answer }()
	r.answer = func(call *webhookCall) ([]byte, error) {
		called = called || call.path == path
		if review := readAdmission(call.review); review != nil && review.Request.Name == probeName {
			return admitAll(call)
		}
		return answer(call)
	}

	_, err := r.do(probeConfiguration(k, r.webhooks.address("probe", path)))
	for deadline := r.now().Add(requestTimeout); err == nil && !called; {
		if r.now().After(deadline) {
			return errors.New("the API server does not call webhooks on loopback")
		}
		probe := sim.Write(sim.VerbCreate, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Name: probeName, Namespace: metav1.NamespaceSystem, Labels: map[string]string{probeName: ""},
		}})
		probe.DryRun = true
		_, err = r.do(probe)
		if apierrors.IsForbidden(err) {
			// A quota or a webhook's failing condition may refuse the probe before it is seen.
			r.errands.Run(func() { time.Sleep(200 * time.Millisecond) })
			return nil
		}
	}
	return err
}

func probeConfiguration(k *kind.Kind, at address) sim.Request {
	// A mutating configuration has these fields too.
	data, _ := json.Marshal(admissionv1.ValidatingWebhookConfiguration{ // API objects always encode.
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: k.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: probeName},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:                    probeName,
			ClientConfig:            at,
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{probeName: ""}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule: admissionv1.Rule{
					APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"},
				},
			}},
		}},
	})
	return sim.Request{
		Verb: sim.VerbPatch, Kind: k, Name: probeName,
		PatchType: types.ApplyPatchType, Patch: data, Manager: "squall",
	}
}

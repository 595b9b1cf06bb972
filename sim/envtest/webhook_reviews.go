package envtest

import (
	"encoding/json"
	"errors"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/admission"
)

// readAdmission returns nil for any other review, such as a conversion's.
func readAdmission(data []byte) *admissionv1.AdmissionReview {
	review := &admissionv1.AdmissionReview{}
	err := json.Unmarshal(data, review)
	if err != nil || review.Kind != "AdmissionReview" || review.Request == nil {
		return nil
	}
	return review
}

// admitAll answers as a webhook that runs no code: it allows a write, and converts only the version.
func admitAll(call *webhookCall) ([]byte, error) {
	review := readAdmission(call.review)
	if review == nil {
		return relabel(call.review)
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	return json.Marshal(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
}

func relabel(data []byte) ([]byte, error) {
	var review apiextensionsv1.ConversionReview
	err := json.Unmarshal(data, &review)
	if err != nil || review.Request == nil {
		return nil, errors.New("that is no review")
	}
	response := &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		o := &unstructured.Unstructured{}
		err = errors.Join(err, o.UnmarshalJSON(raw.Raw))
		o.SetAPIVersion(review.Request.DesiredAPIVersion)
		response.ConvertedObjects = append(response.ConvertedObjects, runtime.RawExtension{Object: o})
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(apiextensionsv1.ConversionReview{TypeMeta: review.TypeMeta, Response: response})
}

// callWebhook passes the server's call on as the one in memory would make it.
func (b *backend) callWebhook(call *webhookCall) ([]byte, error) {
	review := readAdmission(call.review)
	at, known := b.redirects.original(call.tag)
	switch {
	case review == nil && b.world.ServesWebhooks():
		// A conversion must hand back the server's own UID, so it is shown that.
		return b.world.CallWebhook(call.path, call.review)
	case review == nil || !known:
		return admitAll(call)
	case b.sending.SkipWebhooks && b.isSending(review.Request):
		return admitAll(call)
	}
	answer, err := admission.Call(b.world, at, call.timeout, func() ([]byte, error) { return b.inwardReview(review) })
	if answer == nil && err == nil {
		return admitAll(call)
	}
	return answer, err
}

// isSending tells the world's own request from those of real controllers.
func (b *backend) isSending(r *admissionv1.AdmissionRequest) bool {
	return b.alone || (b.sending.Kind != nil && r.Resource.Resource == b.sending.Kind.Resource && r.Name == b.sending.Name)
}

func (b *backend) inwardReview(review *admissionv1.AdmissionReview) ([]byte, error) {
	request := review.Request
	if b.isSending(request) {
		request.UserInfo = admission.User(b.world, b.sending)
	}
	err := errors.Join(b.inwardReviewed(&request.Object), b.inwardReviewed(&request.OldObject))
	if err != nil {
		return nil, err
	}
	return json.Marshal(review)
}

// inwardReviewed gives an object the UID, version and times under which a webhook finds it in the cluster.
func (b *backend) inwardReviewed(raw *runtime.RawExtension) error {
	if raw.Raw == nil {
		return nil
	}
	o := &unstructured.Unstructured{}
	err := o.UnmarshalJSON(raw.Raw)
	if err != nil {
		return err
	}
	o.SetUID(orItself(b.ownUIDs, o.GetUID()))
	o.SetResourceVersion(orItself(b.ownVersions, o.GetResourceVersion()))
	if !o.GetCreationTimestamp().Time.IsZero() {
		o.SetCreationTimestamp(metav1.NewTime(b.world.Time()))
	}
	name := schema.GroupKind{Group: o.GroupVersionKind().Group, Kind: o.GetKind()}
	k := b.world.Objects().Kinds().ForGroupKind(name)
	stored := b.Get(sim.Key{Kind: k, Namespace: o.GetNamespace(), Name: o.GetName()})
	if stored != nil && stored.GetUID() == o.GetUID() {
		o.SetCreationTimestamp(stored.GetCreationTimestamp())
		o.SetDeletionTimestamp(stored.GetDeletionTimestamp())
	}
	raw.Raw, err = o.MarshalJSON()
	return err
}

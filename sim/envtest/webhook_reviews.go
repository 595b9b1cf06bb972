package envtest

import (
	"encoding/json"
	"errors"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim"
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

// admitAll implements sim.Webhooks, for writes that are none of a controller's business.
func admitAll(_ string, data []byte) ([]byte, error) {
	review := readAdmission(data)
	if review == nil {
		return nil, errors.New("connection refused")
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	return json.Marshal(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
}

// callWebhook implements sim.Webhooks. It passes the server's call on as the one in memory would make it.
func (b *backend) callWebhook(path string, data []byte) ([]byte, error) {
	review := readAdmission(data)
	if review == nil {
		// A conversion must hand back the server's own UID, so it is shown that.
		return b.world.CallWebhook(path, data)
	}
	if b.sending.SkipWebhooks {
		return admitAll(path, data)
	}
	request := review.Request
	request.UserInfo.Username = b.sending.Manager
	err := errors.Join(b.inwardReviewed(&request.Object), b.inwardReviewed(&request.OldObject))
	if err == nil {
		data, err = json.Marshal(review)
	}
	if err != nil {
		return nil, err
	}
	return b.world.CallWebhook(path, data)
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

// Package admission calls the admission webhooks that a cluster's configurations name.
package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

const defaultTimeoutSeconds = 10

// Write is a request as webhooks see it.
type Write struct {
	sim.Request
	World     *sim.World
	Operation admissionv1.Operation
	// New is nil for a deletion, and Old for a creation.
	New, Old kind.Object
	// Version is the one that the request was made in. Definition is nil for a built-in kind.
	Version    string
	Definition *crd.Definition
}

// Mutate returns what the mutating webhooks make of the new object, or nil if they leave it as it is.
func (w Write) Mutate() (kind.Object, error) {
	sent, hooks := w.New, w.hooks(kind.MutatingWebhooks)
	// changes counts those made before each webhook last ran, for one that asks to see later ones.
	changes, seen := 0, make([]int, len(hooks))
	for round := range 2 {
		for i, h := range hooks {
			if round > 0 && (!h.reinvoked || seen[i] == changes) {
				continue
			}
			mutated, err := w.call(h)
			if err != nil {
				return nil, err
			}
			if mutated != nil {
				w.New = mutated
				changes++
			}
			seen[i] = changes
		}
	}
	if w.New == sent {
		return nil, nil
	}
	return w.New, nil
}

// Validate returns the first refusal of a validating webhook.
func (w Write) Validate() error {
	for _, h := range w.hooks(kind.ValidatingWebhooks) {
		if _, err := w.call(h); err != nil {
			return err
		}
	}
	return nil
}

// call returns the object as a webhook changed it, or nil.
func (w Write) call(h hook) (kind.Object, error) {
	version, err := w.match(h)
	if version == "" {
		return nil, err
	}
	answer, err := w.send(h, version)
	switch {
	case err != nil && h.FailurePolicy != nil && *h.FailurePolicy == registrationv1.Ignore:
		return nil, nil
	case err != nil:
		return nil, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.Name, err))
	case answer == nil:
		return nil, nil
	case !answer.Allowed:
		status := *cmp.Or(answer.Result, &metav1.Status{})
		status.Status, status.Code = metav1.StatusFailure, max(status.Code, http.StatusBadRequest)
		status.Message = fmt.Sprintf("admission webhook %q denied the request: %s", h.Name, cmp.Or(status.Message, string(status.Reason), "without explanation"))
		return nil, &apierrors.StatusError{ErrStatus: status}
	case len(answer.Patch) == 0 || w.New == nil:
		return nil, nil
	}
	mutated, err := w.patched(version, answer.Patch)
	if err != nil {
		return nil, apierrors.NewInternalError(fmt.Errorf("the patch of webhook %q: %w", h.Name, err))
	}
	return mutated, nil
}

func (w Write) review(version string) (*admissionv1.AdmissionRequest, error) {
	resource := metav1.GroupVersionResource(w.Kind.GroupResource().WithVersion(version))
	askedResource := metav1.GroupVersionResource(w.Kind.GroupResource().WithVersion(w.Version))
	name, askedName := metav1.GroupVersionKind(w.bodyKind(version)), metav1.GroupVersionKind(w.bodyKind(w.Version))
	object, objectErr := w.encode(w.New, version)
	old, oldErr := w.encode(w.Old, version)
	return &admissionv1.AdmissionRequest{
		UID: w.World.Rand("admission").UID(), Kind: name, Resource: resource, SubResource: w.Subresource,
		RequestKind: &askedName, RequestResource: &askedResource, RequestSubResource: w.Subresource,
		Name: w.Name, Namespace: w.Namespace, Operation: w.Operation, DryRun: &w.DryRun,
		Object: runtime.RawExtension{Raw: object}, OldObject: runtime.RawExtension{Raw: old},
		UserInfo: User(w.World, w.Request),
	}, cmp.Or(objectErr, oldErr)
}

// encode returns nil for no object.
func (w Write) encode(o kind.Object, version string) ([]byte, error) {
	if o == nil {
		return nil, nil
	}
	o, err := w.convert(o, version)
	if err != nil {
		return nil, err
	}
	o = kind.ShallowCopy(o)
	o.GetObjectKind().SetGroupVersionKind(w.bodyKind(version))
	return json.Marshal(o)
}

func (w Write) convert(o kind.Object, version string) (kind.Object, error) {
	if w.Definition == nil {
		return o, nil
	}
	return w.Definition.Convert(o, w.Kind.Group+"/"+version)
}

// send returns no answer for a webhook that runs no code, and is up.
func (w Write) send(h hook, version string) (*admissionv1.AdmissionResponse, error) {
	var request *admissionv1.AdmissionRequest
	timeout := time.Duration(ptr.Deref(h.TimeoutSeconds, defaultTimeoutSeconds)) * time.Second
	data, err := Call(w.World, h.ClientConfig, timeout, func() (_ []byte, err error) {
		request, err = w.review(version)
		if err != nil {
			return nil, err
		}
		typed := metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}
		return json.Marshal(admissionv1.AdmissionReview{TypeMeta: typed, Request: request})
	})
	if err != nil {
		return nil, fmt.Errorf("failed to call webhook: %w", err)
	}
	if data == nil {
		return nil, nil
	}
	var answer admissionv1.AdmissionReview
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, err
	}
	if answer.Response == nil || answer.Response.UID != request.UID {
		return nil, errors.New("the response is missing, or answers another request")
	}
	return answer.Response, nil
}

func (w Write) patched(version string, patch []byte) (kind.Object, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil || len(operations) == 0 {
		return nil, err
	}
	document, err := w.encode(w.New, version)
	if err != nil {
		return nil, err
	}
	if document, err = operations.Apply(document); err != nil {
		return nil, err
	}
	o := w.Kind.New()
	if kind.Of(w.New) != w.Kind {
		o = reflect.New(reflect.TypeOf(w.New).Elem()).Interface().(kind.Object)
	}
	if err := kjson.Unmarshal(document, o); err != nil {
		return nil, err
	}
	return w.convert(o, w.Version)
}

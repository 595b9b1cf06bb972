package crd

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/sim/kind"
)

// Read returns a stored object as a client of some version sees it. The result may be the object itself.
func (d *Definition) Read(stored kind.Object, as *Version) (kind.Object, error) {
	o, ok := stored.(*kind.Custom)
	if !ok {
		return stored, nil
	}
	// Defaults that the definition has gained since the object was written show at once.
	if own := d.versions[o.APIVersion]; d.Generation > 1 && own != nil {
		o = kind.ShallowCopy(o)
		if err := own.Coerce(o, false); err != nil {
			return nil, err
		}
	}
	return d.Convert(o, as.APIVersion)
}

// Convert returns an object in another version, with that version's defaults. The result may be the object itself.
func (d *Definition) Convert(from kind.Object, apiVersion string) (kind.Object, error) {
	o, err := d.Translate(from, apiVersion)
	if err != nil || o == from {
		return o, err
	}
	return o, d.versions[apiVersion].Coerce(o.(*kind.Custom), false)
}

// Translate is [Definition.Convert] less the defaults.
func (d *Definition) Translate(from kind.Object, apiVersion string) (kind.Object, error) {
	o, ok := from.(*kind.Custom)
	if !ok || o.APIVersion == apiVersion {
		return from, nil
	}
	if d.versions[apiVersion] == nil {
		return nil, runtime.NewNotRegisteredErrForKind(d.Name, d.Storage.GroupVersionKind) // Field management then drops what was owned in it.
	}
	o = kind.ShallowCopy(o)
	// A webhook that runs no code is taken to change only the version.
	if d.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter && d.world.ServesWebhooks() {
		if err := d.askWebhook(o, apiVersion); err != nil {
			return nil, apierrors.NewInternalError(fmt.Errorf("conversion webhook for %s failed: %w", o.GroupVersionKind(), err))
		}
	}
	o.APIVersion = apiVersion
	return o, nil
}

func (d *Definition) askWebhook(o *kind.Custom, apiVersion string) error {
	review := apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "ConversionReview"},
		Request:  &apiextensionsv1.ConversionRequest{UID: o.UID, DesiredAPIVersion: apiVersion, Objects: []runtime.RawExtension{{Object: o}}},
	}
	data, err := json.Marshal(review)
	if err != nil {
		return err
	}
	if data, err = d.world.CallWebhook(conversionPath(d.CustomResourceDefinition), data); err != nil {
		return err
	}
	if err := json.Unmarshal(data, &review); err != nil {
		return err
	}
	converted := &kind.Custom{}
	switch answer := review.Response; {
	case answer == nil:
		return errors.New("no response provided")
	case answer.Result.Status != metav1.StatusSuccess:
		return errors.New(answer.Result.Message)
	case len(answer.ConvertedObjects) != 1:
		return fmt.Errorf("returned %d objects, expected 1", len(answer.ConvertedObjects))
	case json.Unmarshal(answer.ConvertedObjects[0].Raw, converted) != nil || converted.APIVersion != apiVersion:
		return errors.New("returned no object of " + apiVersion)
	}
	// The rest of the metadata is not the webhook's to change.
	o.Content, o.Labels, o.Annotations = converted.Content, converted.Labels, converted.Annotations
	return nil
}

func conversionPath(d *apiextensionsv1.CustomResourceDefinition) string {
	config := d.Spec.Conversion.Webhook.ClientConfig
	if config.Service != nil {
		return WebhookPath(config.Service.Path, config.URL)
	}
	return WebhookPath(nil, config.URL)
}

// WebhookPath returns the path under which a webhook is served, given that of its Service or its URL.
func WebhookPath(servicePath, address *string) string {
	if servicePath != nil {
		return *servicePath
	}
	if address != nil {
		if parsed, err := url.Parse(*address); err == nil {
			return parsed.Path
		}
	}
	return "/"
}

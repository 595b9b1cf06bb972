package envtest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

// newClient returns a client for every built-in kind, which speaks protobuf. Custom kinds go through it as plain JSON.
func newClient(config *rest.Config) (*rest.RESTClient, error) {
	types := runtime.NewScheme()
	if err := cmp.Or(scheme.AddToScheme(types), apiextensionsv1.AddToScheme(types)); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer, config.ContentType = serializer.NewCodecFactory(types).WithoutConversion(), runtime.ContentTypeProtobuf
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return rest.UnversionedRESTClientFor(config)
}

func (r *remote) do(request sim.Request) (response sim.Response, err error) {
	if body, ok := request.Object.(*kind.Custom); ok {
		request.APIVersion = cmp.Or(request.APIVersion, body.APIVersion)
	}
	if request.APIVersion = cmp.Or(request.APIVersion, r.custom[request.Kind].apiVersion); request.Kind.IsCustom() && request.APIVersion == "" {
		return response, crd.NotServed()
	}
	r.await(func() { response, err = r.send(request) })
	return response, err
}

func (r *remote) send(request sim.Request) (response sim.Response, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
	defer cancel()
	var code int
	result := r.build(request).Do(ctx).StatusCode(&code)
	if err := result.Error(); err != nil {
		return response, err
	}
	if request.Kind.IsCustom() && request.Subresource != "scale" {
		data, _ := result.Raw() // Its error is the one above.
		return customResponse(request, data, code)
	}
	decoded, err := result.Get()
	list, isList := decoded.(metav1.ListInterface)
	if request.Verb != sim.VerbList || !isList {
		object, _ := decoded.(kind.Object) // A deletion and a binding may be answered with a mere status.
		return sim.Response{Object: object, Created: code == http.StatusCreated}, err
	}
	response.ResourceVersion = list.GetResourceVersion()
	err = meta.EachListItem(decoded, func(item runtime.Object) error {
		if o := item.(kind.Object); !r.hidden(o) {
			response.Items = append(response.Items, o)
		}
		return nil
	})
	return response, err
}

func customResponse(request sim.Request, data []byte, code int) (sim.Response, error) {
	var answer struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta
		Items    []json.RawMessage
	}
	if err := json.Unmarshal(data, &answer.TypeMeta); err != nil || answer.Kind == "Status" {
		return sim.Response{}, err
	}
	if request.Verb != sim.VerbList {
		o := request.Kind.New()
		return sim.Response{Object: o, Created: code == http.StatusCreated}, json.Unmarshal(data, o)
	}
	err := json.Unmarshal(data, &answer)
	response := sim.Response{ResourceVersion: answer.Metadata.ResourceVersion}
	for _, item := range answer.Items {
		o := request.Kind.New()
		response.Items, err = append(response.Items, o), cmp.Or(err, json.Unmarshal(item, o))
	}
	return response, err
}

func (r *remote) build(request sim.Request) *rest.Request {
	var call *rest.Request
	switch request.Verb {
	case sim.VerbCreate:
		call = withBody(r.client.Post(), request)
	case sim.VerbUpdate:
		call = withBody(r.client.Put(), request)
	case sim.VerbPatch:
		call = r.client.Patch(request.PatchType).Body(request.Patch)
	case sim.VerbDelete:
		if request.DryRun {
			request.Delete.DryRun = []string{metav1.DryRunAll}
		}
		options, _ := json.Marshal(request.Delete) // It holds only text and numbers.
		call = r.client.Delete().SetHeader("Content-Type", runtime.ContentTypeJSON).Body(options)
	default:
		call = r.client.Get()
	}
	switch k := request.Kind; {
	case k.IsCustom():
		call = call.AbsPath("/apis", request.APIVersion).SetHeader("Accept", runtime.ContentTypeJSON)
	case k.Group == "":
		call = call.AbsPath("/api", k.Version)
	default:
		call = call.AbsPath("/apis", k.Group, k.Version)
	}
	call = call.NamespaceIfScoped(request.Namespace, request.Kind.Namespaced && request.Namespace != "").Resource(request.Kind.Resource)
	if request.Verb != sim.VerbList && (request.Verb != sim.VerbCreate || request.Subresource != "") {
		call = call.Name(request.Name)
	}
	if request.Subresource != "" {
		call = call.SubResource(request.Subresource)
	}
	set := func(name, value string, wanted bool) {
		if wanted && value != "" {
			call = call.Param(name, value)
		}
	}
	set("dryRun", metav1.DryRunAll, request.DryRun)
	set("fieldManager", request.Manager, request.Verb.Writes())
	set("force", "true", request.Force)
	set("fieldValidation", metav1.FieldValidationStrict, request.Strict)
	if request.Labels != nil {
		set("labelSelector", request.Labels.String(), true)
	}
	if request.Fields != nil {
		set("fieldSelector", request.Fields.String(), true)
	}
	return call
}

func withBody(call *rest.Request, request sim.Request) *rest.Request {
	if !request.Kind.IsCustom() {
		return call.Body(request.Object)
	}
	o := kind.ShallowCopy(request.Object)
	if custom, ok := o.(*kind.Custom); ok {
		custom.APIVersion, custom.Kind = cmp.Or(custom.APIVersion, request.APIVersion), request.Kind.Kind
	}
	data, _ := json.Marshal(o) // API objects always encode.
	return call.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(data)
}

func (r *remote) watch(ctx context.Context, list sim.Request, after string) (watch.Interface, error) {
	call := r.build(list).Param("watch", "true").Param("resourceVersion", after)
	if !list.Kind.IsCustom() {
		return call.Watch(ctx)
	}
	body, err := call.Stream(ctx)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(&customEvents{kind: list.Kind, body: body, decoder: json.NewDecoder(body)}, apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "")), nil
}

// customEvents implements watch.Decoder.
type customEvents struct {
	kind    *kind.Kind
	body    io.Closer
	decoder *json.Decoder
}

func (e *customEvents) Decode() (watch.EventType, runtime.Object, error) {
	var event metav1.WatchEvent
	if err := e.decoder.Decode(&event); err != nil {
		return "", nil, err
	}
	var o runtime.Object = e.kind.New()
	if event.Type == string(watch.Error) {
		o = &metav1.Status{}
	}
	return watch.EventType(event.Type), o, json.Unmarshal(event.Object.Raw, o)
}

func (e *customEvents) Close() { _ = e.body.Close() }

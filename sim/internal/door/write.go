package door

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var verbs = map[string]sim.Verb{http.MethodPost: sim.VerbCreate, http.MethodPut: sim.VerbUpdate, http.MethodPatch: sim.VerbPatch, http.MethodDelete: sim.VerbDelete}

// readWrite completes the request for a write from its options and its body.
func (c *call) readWrite(r sim.Request) (_ sim.Request, err error) {
	query := c.url.Query()
	options := metav1.UpdateOptions{DryRun: query["dryRun"], FieldManager: query.Get("fieldManager"), FieldValidation: query.Get("fieldValidation")}
	switch r.Verb = verbs[c.method]; {
	case r.Verb == "" || (c.name == "" && (r.Verb == sim.VerbUpdate || r.Verb == sim.VerbPatch)):
		return r, apierrors.NewMethodNotSupported(c.kind.GroupResource(), c.method)
	case len(c.body) > maxBody:
		return r, apierrors.NewRequestEntityTooLargeError(fmt.Sprint("limit is ", maxBody))
	case r.Verb == sim.VerbPatch:
		r.PatchType = types.PatchType(c.contentType())
		if err := cmp.Or(r.CheckPatchType(), c.unacceptable); err != nil {
			return r, err
		}
	case r.Verb != sim.VerbDelete && !c.canDecode():
		return r, c.unsupported()
	}
	if problems := metavalidation.ValidateUpdateOptions(&options); len(problems) > 0 {
		return r, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "Options"}, "", problems)
	}
	r.DryRun, r.Manager, r.Strict = len(options.DryRun) > 0, options.FieldManager, options.FieldValidation == metav1.FieldValidationStrict
	switch r.Verb {
	case sim.VerbDelete:
		if len(c.body) > 0 {
			_, err = c.decode(&r.Delete, false)
		} else if err = metav1.Convert_url_Values_To_v1_DeleteOptions(&query, &r.Delete, nil); err != nil {
			err = apierrors.NewBadRequest(err.Error())
		}
		r.DryRun, r.Delete.TypeMeta = r.DryRun || len(r.Delete.DryRun) > 0, metav1.TypeMeta{}
	case sim.VerbPatch:
		if r.Patch, r.Force = c.body, query.Get("force") == "true"; c.version == newEvents {
			r.Patch, err = oldEventPatch(r)
		}
	default:
		if r.Object, err = c.readObject(r.Strict); err == nil && c.name == "" {
			r.Name = r.Object.GetName()
		}
	}
	if r.PatchType != types.ApplyPatchType {
		agent, _, _ := strings.Cut(c.header.Get("User-Agent"), "/")
		r.Manager = cmp.Or(r.Manager, agent)
	}
	return r, err
}

func (c *call) contentType() string {
	mediaType, _, _ := mime.ParseMediaType(c.header.Get("Content-Type")) // One that cannot be read is not supported.
	return mediaType
}

func (c *call) canDecode() bool {
	t := c.contentType()
	return t == "" || t == runtime.ContentTypeJSON || t == runtime.ContentTypeYAML || (t == runtime.ContentTypeProtobuf && !c.kind.IsCustom())
}

func (c *call) readObject(strict bool) (kind.Object, error) {
	wanted, o := c.bodyOf()
	given, err := c.decode(o.(decodable), strict)
	switch {
	case err != nil:
		return nil, err
	case given.Kind == "" && kind.Of(o) == c.kind && c.kind.IsCustom():
		return nil, apierrors.NewBadRequest("Object 'Kind' is missing")
	case given.Kind != wanted.Kind && kind.Of(o) == c.kind && c.kind.IsCustom():
		return nil, apierrors.NewInvalid(given.GroupKind(), o.GetName(), field.ErrorList{field.Invalid(field.NewPath("kind"), given.Kind, "must be "+wanted.Kind)})
	case (given.Kind != "" && given.Kind != wanted.Kind) || (given.Version != "" && given.GroupVersion() != wanted.GroupVersion()):
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s", given.Kind, given.Version, wanted.Kind))
	case c.version == newEvents:
		return asOldEvent(o)
	}
	return o, nil
}

type decodable interface {
	runtime.Object
	Unmarshal([]byte) error
}

// decode reads the body, and returns what it says that it is.
func (c *call) decode(into decodable, strict bool) (given schema.GroupVersionKind, err error) {
	data := c.body
	switch c.contentType() {
	case runtime.ContentTypeProtobuf:
		var wrapper runtime.Unknown
		if err = wrapper.Unmarshal(bytes.TrimPrefix(data, []byte(protobufMagic))); err == nil {
			given, err = wrapper.GroupVersionKind(), into.Unmarshal(wrapper.Raw)
		}
	case runtime.ContentTypeYAML:
		if data, err = yaml.YAMLToJSON(data); err != nil {
			break
		}
		fallthrough
	case runtime.ContentTypeJSON, "":
		var unknown []error
		if custom, ok := into.(*kind.Custom); ok {
			err = custom.UnmarshalJSON(data) // A decoder would read it twice more on the way here.
		} else if unknown, err = strictjson.UnmarshalStrict(data, into); err == nil && strict && len(unknown) > 0 {
			err = fmt.Errorf("strict decoding error: %w", errors.Join(unknown...))
		}
		given = into.GetObjectKind().GroupVersionKind()
	default:
		return given, c.unsupported()
	}
	if err != nil {
		return given, apierrors.NewBadRequest(err.Error())
	}
	return given, nil
}

func (c *call) unsupported() error {
	return apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, c.method, c.kind.GroupResource(), c.name, "", 0, false)
}

func (c *call) deleteCollection(deletion sim.Request) error {
	if c.kind == kind.Namespace {
		return apierrors.NewMethodNotSupported(c.kind.GroupResource(), "deletecollection")
	}
	r, _, err := c.readList(sim.Request{Kind: c.kind, Namespace: c.namespace, APIVersion: deletion.APIVersion})
	if err != nil {
		return err
	}
	// The server lists from storage here, so no fault of a cache applies.
	found, err := c.world.Do(c.by, r)
	if err != nil {
		return err
	}
	for _, o := range found.Items {
		deletion.Name = o.GetName()
		if _, err := c.do(deletion); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return c.sendList(found.Items, metav1.ListMeta{ResourceVersion: found.ResourceVersion})
}

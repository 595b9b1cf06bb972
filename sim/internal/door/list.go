package door

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// bookmark is the content of a continue token: the state that is being paged through, and the last object sent.
type bookmark struct {
	Version         uint64
	Namespace, Name string
}

func (c *call) readList(r sim.Request) (sim.Request, *internalversion.ListOptions, error) {
	options := &internalversion.ListOptions{}
	if err := scheme.ParameterCodec.DecodeParameters(c.url.Query(), metav1.SchemeGroupVersion, options); err != nil {
		return r, nil, apierrors.NewBadRequest(err.Error())
	}
	if problems := validation.ValidateListOptions(options, true); len(problems) > 0 {
		return r, nil, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", problems)
	}
	r.Verb, r.Labels, r.Fields, r.ResourceVersion = sim.VerbList, options.LabelSelector, options.FieldSelector, options.ResourceVersion
	return r, options, c.unacceptable
}

func (c *call) list(r sim.Request) error {
	r, options, err := c.readList(r)
	if err != nil {
		return err
	}
	var from bookmark
	if options.Continue != "" {
		data, err := base64.RawURLEncoding.DecodeString(options.Continue)
		if err != nil || json.Unmarshal(data, &from) != nil || from.Version == 0 || (r.ResourceVersion != "" && r.ResourceVersion != "0") {
			return apierrors.NewBadRequest("continue key is not valid, or comes with a resource version")
		}
	} else if options.ResourceVersionMatch == metav1.ResourceVersionMatchExact {
		from.Version, _ = strconv.ParseUint(r.ResourceVersion, 10, 64) // The backend refuses any other text.
	}
	// Also a page of the past is a request that can fail.
	response, err := c.do(r)
	if err == nil && from.Version > 0 {
		if !c.world.Remembers(from.Version) {
			return apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
		}
		response, err = c.world.ReadAt(from.Version, r)
	}
	if err != nil {
		return err
	}
	last := sim.Key{Kind: r.Kind, Namespace: from.Namespace, Name: from.Name}
	items := slices.DeleteFunc(response.Items, func(o kind.Object) bool { return sim.KeyOf(o).Compare(last) <= 0 })
	about := metav1.ListMeta{ResourceVersion: response.ResourceVersion}
	// A list that any cache may answer is never paged.
	if left := int64(len(items)) - options.Limit; options.Limit > 0 && left > 0 && options.ResourceVersion != "0" {
		items = items[:options.Limit]
		from.Version, _ = strconv.ParseUint(response.ResourceVersion, 10, 64) // Every backend counts in numbers.
		from.Namespace, from.Name = items[len(items)-1].GetNamespace(), items[len(items)-1].GetName()
		token, _ := json.Marshal(from) // It holds only text and a number.
		if about.Continue = base64.RawURLEncoding.EncodeToString(token); (r.Labels == nil || r.Labels.Empty()) && (r.Fields == nil || r.Fields.Empty()) {
			about.RemainingItemCount = &left
		}
	}
	return c.sendList(items, about)
}

func (c *call) sendList(items []kind.Object, about metav1.ListMeta) (err error) {
	for i, o := range items {
		if items[i], err = c.present(o); err != nil {
			return err
		}
	}
	data, err := c.format.list(items, about, c.version.WithKind(c.kind.Kind))
	if err == nil {
		c.Send(http.StatusOK, c.format.mediaType(), data)
	}
	return err
}

package door

import (
	"encoding/binary"
	"encoding/json"
	"mime"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/kind"
)

// protobufMagic begins every whole message.
const protobufMagic = "k8s\x00"

var metadataKind = metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata")

// format is how a client wants its answer. The zero value is JSON.
type format struct{ protobuf, metadataOnly bool }

func negotiate(accept string, custom bool) (format, error) {
	if accept == "" {
		return format{}, nil
	}
	for choice := range strings.SplitSeq(accept, ",") {
		mediaType, parameters, _ := mime.ParseMediaType(choice) // One that cannot be read is not chosen.
		f := format{protobuf: mediaType == runtime.ContentTypeProtobuf, metadataOnly: strings.HasPrefix(parameters["as"], metadataKind.Kind)}
		isJSON := mediaType == runtime.ContentTypeJSON || mediaType == "*/*" || mediaType == "application/*"
		if (f.metadataOnly || parameters["as"] == "") && (isJSON || (f.protobuf && (f.metadataOnly || !custom))) {
			return f, nil
		}
	}
	return format{}, apierrors.NewGenericServerResponse(http.StatusNotAcceptable, "", schema.GroupResource{}, "", "only JSON, and protobuf for built-in kinds, are served", 0, false)
}

func (f format) mediaType() string {
	if f.protobuf {
		return runtime.ContentTypeProtobuf
	}
	return runtime.ContentTypeJSON
}

func envelope(name schema.GroupVersionKind, message []byte) []byte {
	return kind.Encode([]byte(protobufMagic), &runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: name.GroupVersion().String(), Kind: name.Kind}, Raw: message})
}

func (f format) status(status metav1.Status) []byte {
	if f.protobuf {
		return envelope(schema.GroupVersionKind{Version: "v1", Kind: "Status"}, kind.Encode(nil, &status))
	}
	status.APIVersion, status.Kind = "v1", "Status"
	data, _ := json.Marshal(status) // It holds only text and numbers.
	return data
}

func metadataOf(o kind.Object) kind.Object {
	partial := meta.AsPartialObjectMetadata(o)
	partial.SetGroupVersionKind(metadataKind)
	return partial
}

func (f format) object(o kind.Object, name schema.GroupVersionKind) ([]byte, error) {
	if f.metadataOnly {
		o, name = metadataOf(o), metadataKind
	}
	if f.protobuf {
		return envelope(name, kind.Encode(nil, o.(kind.Message))), nil
	}
	o = kind.ShallowCopy(o)
	o.GetObjectKind().SetGroupVersionKind(name)
	if custom, ok := o.(*kind.Custom); ok {
		return custom.MarshalJSON() // json.Marshal would check the result once more.
	}
	return json.Marshal(o)
}

func (f format) list(items []kind.Object, about metav1.ListMeta, of schema.GroupVersionKind) ([]byte, error) {
	if f.metadataOnly {
		of = metadataKind
		for i, o := range items {
			items[i] = metadataOf(o)
		}
	}
	if of.Kind += "List"; !f.protobuf {
		return json.Marshal(struct {
			metav1.TypeMeta
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []kind.Object   `json:"items"`
		}{metav1.TypeMeta{APIVersion: of.GroupVersion().String(), Kind: of.Kind}, about, append([]kind.Object{}, items...)})
	}
	// Every list has its metadata in field 1, and its items in field 2.
	data := appendField(nil, 1, &about)
	for _, o := range items {
		data = appendField(data, 2, o.(kind.Message))
	}
	return envelope(of, data), nil
}

func appendField(to []byte, number byte, m kind.Message) []byte {
	const lengthDelimited = 2
	return kind.Encode(binary.AppendUvarint(append(to, number<<3|lengthDelimited), uint64(m.Size())), m)
}

// event frames an encoded object for a watch.
func (f format) event(which watch.EventType, object []byte) []byte {
	if !f.protobuf {
		return append(append([]byte(`{"type":"`+which+`","object":`), object...), "}\n"...)
	}
	event := &metav1.WatchEvent{Type: string(which), Object: runtime.RawExtension{Raw: object}}
	return kind.Encode(binary.BigEndian.AppendUint32(nil, uint32(event.Size())), event)
}

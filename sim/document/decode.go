package document

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim/secret"
)

var (
	nodeType        = reflect.TypeFor[Node]()
	intOrStringType = reflect.TypeFor[intstr.IntOrString]()
	unmarshalerType = reflect.TypeFor[json.Unmarshaler]()
)

// Decode fills in what target points to, by its json tags, as Juju and Kubernetes would: keys match
// in any case, and an unknown key is a problem. A field of type Node is kept as it is; an embedded
// Node receives the mapping that its struct was read from.
func (n Node) Decode(target any) { n.decode(reflect.ValueOf(target).Elem()) }

// Field is [Node.Get] for a key in any case, as [Node.Decode] matches it.
func (n Node) Field(key string) Node {
	for _, entry := range n.Entries() {
		if strings.EqualFold(entry.Key, key) {
			return entry.Node
		}
	}
	return Node{file: n.file, line: n.line, key: key}
}

func (n Node) decode(v reflect.Value) {
	switch t := v.Type(); {
	case t == nodeType:
		v.Set(reflect.ValueOf(n))
	case n.Missing() && t.Kind() != reflect.Struct:
	case t.Kind() == reflect.Pointer && n.free() && t.Elem().Kind() == reflect.Struct && !t.Implements(unmarshalerType):
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		n.decode(v.Elem())
	case t == intOrStringType && !n.IsMap() && !n.IsList() && !n.free():
		// Digits alone are never a valid name, so their quotes mean nothing.
		v.Set(reflect.ValueOf(intstr.Parse(n.Text())))
	case reflect.PointerTo(t).Implements(unmarshalerType):
		if err := v.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(n.JSON()); err != nil {
			n.Errorf("%s: %v", n.key, err)
		}
	case t.Kind() == reflect.String:
		v.SetString(n.Text())
	case t.Kind() == reflect.Bool:
		v.SetBool(n.Bool())
	case v.CanInt():
		if number := int64(n.Int()); v.OverflowInt(number) {
			n.expected("a smaller number")
		} else {
			v.SetInt(number)
		}
	case v.CanFloat():
		if number, err := strconv.ParseFloat(n.Text(), 64); err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
			n.expected("a number")
		} else {
			v.SetFloat(number)
		}
	case t.Kind() == reflect.Struct:
		n.decodeStruct(v)
	case n.free():
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for _, entry := range n.Entries() {
			value := reflect.New(t.Elem()).Elem()
			entry.decode(value)
			v.SetMapIndex(reflect.ValueOf(entry.Key).Convert(t.Key()), value)
		}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		data, err := base64.StdEncoding.DecodeString(n.Text())
		if isStandIn := secret.StandIn(n.Text()) == n.Text(); isStandIn {
			data = []byte(n.Text())
		} else if err != nil {
			n.Errorf("%s is not base64", n.key)
		}
		v.SetBytes(data)
	case t.Kind() == reflect.Slice:
		items := n.Items()
		v.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			item.decode(v.Index(i))
		}
	default:
		n.Errorf("%s cannot be read as %s", n.key, t)
	}
}

func (n Node) decodeStruct(v reflect.Value) {
	shape := shapeOf(v.Type())
	if shape.self != nil {
		v.FieldByIndex(shape.self).Set(reflect.ValueOf(n))
	}
	lines := map[int]int{}
	for _, entry := range n.Entries() {
		i := slices.IndexFunc(shape.keys, func(key string) bool { return strings.EqualFold(key, entry.Key) })
		if i < 0 {
			entry.Errorf("%s", Unknown("key", entry.Key, shape.keys))
			continue
		}
		if first, repeated := lines[i]; repeated {
			entry.Errorf("the key %q is given twice, first on line %d", shape.keys[i], first)
			continue
		}
		lines[i] = entry.line
		entry.decode(v.FieldByIndex(shape.fields[i]))
	}
}

// shape lists a struct's keys, with embedded structs flattened.
type shape struct {
	keys   []string
	fields [][]int
	self   []int
}

var shapes sync.Map

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{}
	s.add(t, nil)
	shapes.Store(t, s)
	return s
}

func (s *shape) add(t reflect.Type, path []int) {
	for f := range t.Fields() {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch index := slices.Concat(path, f.Index); {
		case f.Anonymous && f.Type == nodeType:
			s.self = index
		case f.Anonymous && key == "":
			s.add(f.Type, index)
		case key != "" && key != "-":
			s.keys, s.fields = append(s.keys, key), append(s.fields, index)
		}
	}
}

// JSON returns the value as JSON.
func (n Node) JSON() []byte { return n.appendJSON(nil) }

func (n Node) appendJSON(to []byte) []byte {
	switch {
	case n.Missing():
		return append(to, "null"...)
	case n.IsMap():
		to = append(to, '{')
		for i, entry := range n.Entries() {
			to = entry.appendJSON(append(appendString(separate(to, i), entry.Key), ':'))
		}
		return append(to, '}')
	case n.IsList():
		to = append(to, '[')
		for i, item := range n.Items() {
			to = item.appendJSON(separate(to, i))
		}
		return append(to, ']')
	case n.free():
		return strconv.AppendInt(to, anyNumber, 10)
	}
	text := n.Canonical()
	if n.yaml.Style&^yaml.TaggedStyle != 0 || (n.yaml.Style != 0 && n.yaml.ShortTag() == "!!str") {
		return appendString(to, text)
	}
	if number, err := strconv.ParseInt(text, 0, 64); err == nil {
		return strconv.AppendInt(to, number, 10)
	}
	if _, err := strconv.ParseFloat(text, 64); text == "true" || text == "false" || (err == nil && json.Valid([]byte(text))) {
		return append(to, text...)
	}
	return appendString(to, text)
}

func separate(to []byte, position int) []byte {
	if position > 0 {
		return append(to, ',')
	}
	return to
}

func appendString(to []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return append(to, quoted...)
}

package memory

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	strictjson "sigs.k8s.io/json"

	"github.com/squall/squall/sim/kind"
)

// mergeDirectly applies a simple patch to a copy of an object of a built-in kind, and so spares the object a trip
// through JSON. It returns nil for a patch that is anything else, or is wrong: the patch libraries take those.
func mergeDirectly(current kind.Object, how types.PatchType, patch []byte) kind.Object {
	var parts map[string]json.RawMessage
	if how == types.JSONPatchType || json.Unmarshal(patch, &parts) != nil || parts == nil {
		return nil
	}
	patched := kind.ShallowCopy(current)
	if len(parts) > 1 || parts["metadata"] == nil {
		patched = current.DeepCopyObject().(kind.Object) // Defaults may be written anywhere in a changed spec.
	}
	m := merger{strategic: how == types.StrategicMergePatchType}
	if !m.fields(reflect.ValueOf(patched).Elem(), parts) {
		return nil
	}
	return patched
}

// merger writes through no map or pointer, since those may be shared. Its methods report whether they could merge.
type merger struct{ strategic bool }

var null = []byte("null")

func (m merger) fields(target reflect.Value, patch map[string]json.RawMessage) bool {
	positions := fieldPositions(target.Type())
	for name, value := range patch {
		i, known := positions[name]
		if !known || !m.value(target.Field(i), value) {
			return false
		}
	}
	return true
}

func (m merger) value(target reflect.Value, patch json.RawMessage) bool {
	switch {
	case patch[0] == '{':
		return m.object(target, patch)
	case patch[0] == '[' && (m.strategic || bytes.Contains(patch, null)):
		return false
	}
	target.SetZero()
	if bytes.Equal(patch, null) {
		return true
	}
	unknown, err := strictjson.UnmarshalStrict(patch, target.Addr().Interface())
	return err == nil && len(unknown) == 0
}

func (m merger) object(target reflect.Value, patch json.RawMessage) bool {
	switch typed := target.Addr().Interface().(type) {
	case *map[string]string:
		return mergeEntries(typed, patch)
	case *map[string][]byte:
		return mergeEntries(typed, patch)
	case json.Unmarshaler:
		return false
	}
	switch target.Kind() {
	case reflect.Pointer:
		own := reflect.New(target.Type().Elem())
		if !target.IsNil() {
			own.Elem().Set(target.Elem())
		}
		target.Set(own)
		return m.object(own.Elem(), patch)
	case reflect.Struct:
		var fields map[string]json.RawMessage
		return json.Unmarshal(patch, &fields) == nil && m.fields(target, fields)
	}
	return false
}

func mergeEntries[V string | []byte](target *map[string]V, patch json.RawMessage) bool {
	var entries map[string]*V
	// A list can be read as bytes, and is not merged as they are.
	if json.Unmarshal(patch, &entries) != nil || bytes.ContainsRune(patch, '[') {
		return false
	}
	merged := make(map[string]V, len(*target)+len(entries))
	maps.Copy(merged, *target)
	for key, value := range entries {
		switch {
		case strings.HasPrefix(key, "$"): // A directive.
			return false
		case value == nil:
			delete(merged, key)
		default:
			merged[key] = *value
		}
	}
	*target = merged
	return true
}

var positionsByType sync.Map

// fieldPositions finds a struct's fields by their names in JSON. It leaves out those that are inlined, and those
// that a strategic merge replaces whole.
func fieldPositions(t reflect.Type) map[string]int {
	if positions, known := positionsByType.Load(t); known {
		return positions.(map[string]int)
	}
	positions := map[string]int{}
	for i := range t.NumField() {
		tag := t.Field(i).Tag
		name, _, _ := strings.Cut(tag.Get("json"), ",")
		if name != "" && name != "-" && !strings.Contains(tag.Get("patchStrategy"), "replace") {
			positions[name] = i
		}
	}
	positionsByType.Store(t, positions)
	return positions
}

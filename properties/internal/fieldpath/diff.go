package fieldpath

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/secret"
)

// Absent stands for the value of a field that is not there.
const Absent = "(none)"

// Field is a value that differs between two flattened states, with stand-ins for its secrets.
type Field struct{ Path, Old, New string }

// Change is a value, or a whole part of an object, that differs. A side is left out where it was not there.
type Change struct {
	Path string          `json:"path"`
	Old  json.RawMessage `json:"old,omitempty"`
	New  json.RawMessage `json:"new,omitempty"`
}

// differingKeys returns the keys that only one side has, or whose values differ, in order.
func differingKeys[V any](before, after map[string]V, equal func(a, b V) bool) (keys []string) {
	for key, a := range before {
		if b, kept := after[key]; !kept || !equal(a, b) {
			keys = append(keys, key)
		}
	}
	for key := range after {
		if _, had := before[key]; !had {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// ChangedFields returns how two states of an object differ in what a client can ask for.
func ChangedFields(before, after kind.Object) []Field {
	return Differences(Flatten(before), Flatten(after))
}

// DifferingPaths is [Differences] without the values, whose masking is slow.
func DifferingPaths(before, after map[string]string) []string {
	return differingKeys(before, after, func(a, b string) bool { return a == b })
}

// Differences returns the paths at which two flattened states differ, in order.
func Differences(before, after map[string]string) (changed []Field) {
	var secrets secret.Masker
	value := func(fields map[string]string, path string) string {
		if text, ok := fields[path]; ok {
			return secrets.Mask(placeOf(fields, path), text)
		}
		return Absent
	}
	for _, path := range DifferingPaths(before, after) {
		changed = append(changed, Field{Path: path, Old: value(before, path), New: value(after, path)})
	}
	return changed
}

// Diff returns how two states of an object differ, for people. A part that came or went is one change. A new
// order of a list's items is a change of the list, whose sides hold the items' keys.
func Diff(before, after kind.Object) []Change { return DiffBy(&secret.Masker{}, before, after) }

// DiffBy is [Diff] with the stand-ins of a masker, which may know more secrets than the objects show.
func DiffBy(secrets *secret.Masker, before, after kind.Object) []Change {
	return diff("", shown(secrets, before), shown(secrets, after))
}

// Values returns each value of an object but its status, in order, as if it had just been set.
func Values(secrets *secret.Masker, o kind.Object) (values []Change) {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		parts := maps.Collect(children(value))
		for _, segment := range slices.Sorted(maps.Keys(parts)) {
			walk(path+segment, parts[segment])
		}
		if len(parts) == 0 && value != nil && !strings.HasPrefix(path, ".status") {
			values = append(values, Change{Path: path, New: encode(value)})
		}
	}
	walk("", shown(secrets, o))
	return values
}

func diff(path string, before, after any) (changes []Change) {
	if !comparesByPart(before, after) {
		if before == nil && after == nil {
			return nil
		}
		return []Change{{Path: path, Old: encode(before), New: encode(after)}}
	}
	a, b := maps.Collect(children(before)), maps.Collect(children(after))
	if _, isList := before.([]any); isList {
		if was, is := orderOf(before, b), orderOf(after, a); !slices.Equal(was, is) {
			changes = append(changes, Change{Path: path, Old: encode(was), New: encode(is)})
		}
	}
	for _, segment := range differingKeys(a, b, reflect.DeepEqual) {
		changes = append(changes, diff(path+segment, a[segment], b[segment])...)
	}
	return changes
}

// comparesByPart is false of lists whose items go by position and whose lengths differ: every item may have moved.
func comparesByPart(before, after any) bool {
	_, wasMap := before.(map[string]any)
	_, isMap := after.(map[string]any)
	a, wasList := before.([]any)
	b, isList := after.([]any)
	if !wasList || !isList {
		return wasMap && isMap
	}
	return len(a) == len(b) || slices.ContainsFunc(slices.Concat(a, b), func(item any) bool {
		_, named := itemKey(item)
		return named
	})
}

// orderOf returns the keys of those items of a list that the other side has too.
func orderOf(list any, other map[string]any) (keys []string) {
	for segment := range children(list) {
		if _, shared := other[segment]; shared {
			keys = append(keys, segment[1:len(segment)-1])
		}
	}
	return keys
}

func encode(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	data, _ := json.Marshal(value) // It was decoded from an object.
	return data
}

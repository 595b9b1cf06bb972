// Package fieldpath names the fields of objects, and compares objects field by field.
package fieldpath

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// Absent stands for the value of a field that is not there.
const Absent = "(none)"

// Field is a field that differs between two states.
type Field struct{ Path, Old, New string }

// ChangedFields returns how two states of an object differ in what a client can ask for.
func ChangedFields(before, after kind.Object) []Field {
	return Differences(Flatten(before), Flatten(after))
}

// Differences returns the paths at which two flattened states differ, in order.
func Differences(before, after map[string]string) (changed []Field) {
	value := func(fields map[string]string, path string) string {
		if text, ok := fields[path]; ok {
			return text
		}
		return Absent
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if a, b := value(before, path), value(after, path); a != b {
			changed = append(changed, Field{Path: path, Old: a, New: b})
		}
	}
	return changed
}

// Flatten returns an object's values by path. It leaves out the status, and all metadata but labels and
// annotations. Items that have a path, a port, a name or a type go by that, so that their order does not matter.
func Flatten(o kind.Object) map[string]string {
	tree, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(manifest.Redacted(o)) // API objects always convert.
	delete(tree, "status")
	if metadata, ok := tree["metadata"].(map[string]any); ok {
		maps.DeleteFunc(metadata, func(key string, _ any) bool { return key != "labels" && key != "annotations" })
	}
	flat := map[string]string{}
	flatten(flat, "", tree)
	// Kubernetes counts a workload's templates in these, whoever writes.
	delete(flat, ".metadata.annotations."+appsv1.DeprecatedTemplateGeneration)
	delete(flat, ".metadata.annotations.deployment.kubernetes.io/revision")
	return flat
}

// FlattenStatus is [Flatten] for the status alone.
func FlattenStatus(o kind.Object) map[string]string {
	tree, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // API objects always convert.
	flat := map[string]string{}
	flatten(flat, ".status", tree["status"])
	return flat
}

func flatten(into map[string]string, path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			flatten(into, path+"."+key, inner)
		}
	case []any:
		for i, item := range value {
			flatten(into, path+"["+itemKey(i, item)+"]", item)
		}
	case string:
		into[path] = value
	default:
		into[path] = fmt.Sprint(value)
	}
}

func itemKey(position int, item any) string {
	fields, _ := item.(map[string]any)
	for _, key := range []string{"mountPath", "path", "port", "name", "type"} {
		if value, ok := fields[key]; ok {
			return fmt.Sprint(value)
		}
	}
	return strconv.Itoa(position)
}

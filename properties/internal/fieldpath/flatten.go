package fieldpath

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/sim/kind"
)

// decode returns an object as maps and lists, less what every write changes.
func decode(o kind.Object) (tree, metadata map[string]any) {
	tree, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(kind.Typed(o)) // API objects always convert.
	metadata, _ = tree["metadata"].(map[string]any)
	delete(metadata, "resourceVersion")
	delete(metadata, "managedFields")
	return tree, metadata
}

// Flatten returns the values that a client can ask for, by path. It leaves out the status, and all metadata
// but labels and annotations. The values are not masked: show them only through [Differences].
func Flatten(o kind.Object) map[string]string {
	tree, metadata := decode(o)
	delete(tree, "status")
	maps.DeleteFunc(metadata, func(key string, _ any) bool { return key != "labels" && key != "annotations" })
	return withoutCounters(flatten("", tree))
}

// FlattenStatus is [Flatten] for the status alone. Its lists count as sets: most are in the order of a cache.
func FlattenStatus(o kind.Object) map[string]string {
	tree, _ := decode(o)
	return flatten(".status", sorted(tree["status"]))
}

// FlattenAll is [Flatten] with the status and the rest of the metadata.
func FlattenAll(o kind.Object) map[string]string {
	tree, _ := decode(o)
	tree["status"] = sorted(tree["status"])
	return withoutCounters(flatten("", tree))
}

// sorted returns a copy of a decoded value with all its lists in order.
func sorted(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, inner := range value {
			fields[key] = sorted(inner)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = sorted(item)
		}
		slices.SortFunc(items, func(a, b any) int { return bytes.Compare(encode(a), encode(b)) })
		return items
	}
	return value
}

// withoutCounters drops the fields in which Kubernetes counts an object's specs, whoever writes.
func withoutCounters(flat map[string]string) map[string]string {
	delete(flat, ".metadata.generation")
	delete(flat, ".metadata.annotations."+appsv1.DeprecatedTemplateGeneration)
	delete(flat, ".metadata.annotations.deployment.kubernetes.io/revision")
	return flat
}

func flatten(path string, value any) map[string]string {
	flat := map[string]string{}
	addLeaves(flat, path, value)
	return flat
}

func addLeaves(into map[string]string, path string, value any) {
	switch leaf := value.(type) {
	case nil:
	case map[string]any, []any:
		for segment, inner := range children(value) {
			addLeaves(into, path+segment, inner)
		}
	case string:
		into[path] = leaf
	default:
		into[path] = fmt.Sprint(leaf)
	}
}

// Package shared finds what two states of an object have in common. Stored objects are never changed in place, so
// what they share in memory is the same without a look at it.
package shared

import (
	"maps"
	"reflect"

	"github.com/squall/squall/sim/kind"
)

// Map reports whether a and b are one map.
func Map(a, b map[string]string) bool {
	return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
}

// List reports whether a and b are one list, or are both empty.
func List[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// EqualMaps is [maps.Equal], but quick for a shared map.
func EqualMaps(a, b map[string]string) bool { return Map(a, b) || maps.Equal(a, b) }

// message is the pointer to a part of an API object.
type message[T any] interface {
	*T
	kind.Message
}

// Changed returns the range of a list's entries that is left once those at either end that were there before are
// taken away.
func Changed[T any, M message[T]](before, after []T) (from, to int) {
	for from < min(len(before), len(after)) && kind.Same(M(&before[from]), M(&after[from])) {
		from++
	}
	end, to := len(before), len(after)
	for min(end, to) > from && kind.Same(M(&before[end-1]), M(&after[to-1])) {
		end, to = end-1, to-1
	}
	return from, to
}

// EqualLists reports whether two lists would be stored alike.
func EqualLists[T any, M message[T]](a, b []T) bool {
	if len(a) != len(b) {
		return false
	}
	if List(a, b) {
		return true
	}
	for i := range a {
		if !kind.Same(M(&a[i]), M(&b[i])) {
			return false
		}
	}
	return true
}

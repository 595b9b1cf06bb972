// Package ownership keeps track of which field manager owns which field, and serves server-side apply.
//
// Working that out costs many times what the rest of a write does. So writes are only noted, until an
// apply needs to know; an object shows its managed fields only while some manager has applied to it.
package ownership

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

const (
	// mergeFrom is the number of noted writes from which one manager's consecutive ones are taken as one.
	mergeFrom = 32
	// foldAt bounds the old states that a record keeps alive.
	foldAt = 256
)

// Entries are an object's managed fields.
type Entries = []metav1.ManagedFieldsEntry

// Write is a create, an update, or a patch that is no apply.
type Write struct {
	Writer
	// Before is nil for a new object. Sent is what the client made of it, with defaults and before admission.
	Before, Sent kind.Object
}

// Record holds who wrote an object that does not show its managed fields. The zero value is that of a new object.
type Record struct {
	entries Entries
	writes  []Write
}

// Note returns the record after one more write.
func (r Record) Note(w Write) Record {
	switch n := len(r.writes); {
	case n >= foldAt:
		r = Record{entries: r.Entries()}
	case n >= mergeFrom && r.writes[n-1].Manager == w.Manager && r.writes[n-1].Subresource == w.Subresource:
		w.Before, r.writes = r.writes[n-1].Before, slices.Clip(r.writes[:n-1])
	}
	r.writes = append(r.writes, w)
	return r
}

// Entries works out the managed fields.
func (r Record) Entries() Entries {
	entries := r.entries
	for _, w := range r.writes {
		entries = w.Track(entries)
	}
	return entries
}

// Show gives an object its managed fields if it is to show them, and returns the record that holds them otherwise.
func Show(o kind.Object, entries Entries) Record {
	if slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.Operation == metav1.ManagedFieldsOperationApply }) {
		o.SetManagedFields(entries)
		return Record{}
	}
	o.SetManagedFields(nil)
	return Record{entries: entries}
}

// Restamp returns entries with the wall clock taken out: each that differs from before has the time now.
// Their order is Kubernetes' own, which goes by those times.
func Restamp(entries, before Entries, now time.Time) Entries {
	entries = slices.Clone(entries)
	for i := range entries {
		e := &entries[i]
		e.Time, e.FieldsV1 = new(metav1.NewTime(now)), inKeyOrder(e.FieldsV1)
		for _, earlier := range before {
			if compareWriters(*e, earlier) == 0 && e.FieldsV1 != nil && earlier.FieldsV1 != nil && kind.Same(e.FieldsV1, earlier.FieldsV1) {
				e.Time = cmp.Or(earlier.Time, e.Time)
			}
		}
	}
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), a.Time.Compare(b.Time.Time), compareWriters(a, b))
	})
	return entries
}

// inKeyOrder gives a set of fields one spelling. An update lists port 53 before 443, and an apply after it, which
// would look like a change.
func inKeyOrder(fields *metav1.FieldsV1) *metav1.FieldsV1 {
	var tree map[string]any
	if fields == nil || !numberInKey.MatchString(fields.String()) || json.Unmarshal([]byte(fields.String()), &tree) != nil {
		return fields
	}
	sorted, _ := json.Marshal(tree) // It has just been decoded.
	return metav1.NewFieldsV1(string(sorted))
}

var numberInKey = regexp.MustCompile(`\\":\d`)

func compareWriters(a, b metav1.ManagedFieldsEntry) int {
	return cmp.Or(cmp.Compare(a.Operation, b.Operation), strings.Compare(a.Manager, b.Manager),
		strings.Compare(a.APIVersion, b.APIVersion), strings.Compare(a.Subresource, b.Subresource))
}

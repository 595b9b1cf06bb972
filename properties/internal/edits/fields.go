package edits

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/fieldpath"
)

// Field is a part of an object that is worth changing.
type Field struct {
	Path Path
	// Edits holds the simplest first. Start is the index of the one that leaves the sample as it is, or -1.
	Edits []Edit
	Start int
	// Weight is its share of the search.
	Weight float64
	// IsCount is true of a number of pods or the like. Grows says that only a later edit may follow an earlier.
	IsCount, Grows bool
}

// Why a field is left alone.
const (
	leftOut    = "the test leaves it out"
	unknown    = "no other value is known to be safe"
	names      = "it names or needs something that may not exist"
	unchanged  = "the CRD says that it is immutable or deprecated"
	delicate   = "it may keep pods from running"
	ofTemplate = "the rest of a Kubernetes type"
)

const (
	// partWeight is the most that all fields of one part weigh together, so that a large part drowns no other.
	partWeight = 3
	// mostBytes bounds a value, so that a step stays readable.
	mostBytes = 600
)

// Options are the user's own.
type Options struct {
	LeaveOut []string
	Values   []Given
}

// Given holds a path's values, as JSON.
type Given struct {
	Path   string
	Values []json.RawMessage
}

// CheckPath says why a path is none of a schema's.
func CheckPath(s *Schema, path string) error {
	_, _, err := parsePath(path, s)
	return err
}

// Find returns the fields of a sample, and why each other part of it is left alone. others are samples with the same
// schema. Options whose paths the schema lacks are for another kind.
func Find(s *Schema, sample map[string]any, others []map[string]any, o Options) ([]Field, map[string]string, error) {
	f := &finder{skipped: map[string]string{}}
	root := &part{schema: s, value: sample}
	for _, other := range others {
		root.others = append(root.others, other)
	}
	own, err := f.follow(root, o)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, name) {
			own = append(own, f.fieldsOf(root.child(name))...)
		}
	}
	return own, f.skipped, err
}

type finder struct {
	skipped map[string]string
	// taken holds the paths that the user has left out, or has given values for.
	taken []Path
}

// follow returns the fields for which the user gives values.
func (f *finder) follow(root *part, o Options) (fields []Field, err error) {
	for _, text := range o.LeaveOut {
		path, _, err := parsePath(text, root.schema)
		if err == nil {
			f.taken, f.skipped[path.String()] = append(f.taken, path), leftOut
		}
	}
	for _, given := range o.Values {
		path, s, err := parsePath(given.Path, root.schema)
		if err != nil {
			continue
		}
		field := Field{Path: path, Weight: partWeight, Start: -1}
		for i, data := range given.Values {
			e := Edit{Path: path, value: decode(data), schema: s}
			if !e.Removes() && !fits(s, e.value) {
				return nil, fmt.Errorf("the CRD does not allow %s for %s", data, path)
			}
			if reflect.DeepEqual(e.value, path.in(root.value)) {
				field.Start = i
			}
			field.Edits = append(field.Edits, e)
		}
		field.IsCount = s != nil && s.Type == "integer" && countName.MatchString(path.name())
		f.taken, fields = append(f.taken, path), append(fields, field)
	}
	return fields, nil
}

func (f *finder) skip(p *part, why string) []Field {
	path := p.path
	// There are dozens of these in each template.
	if why == ofTemplate {
		path = p.parent.path.with(segment{key: anyItem})
	}
	f.skipped[path.String()] = why
	return nil
}

func (f *finder) fieldsOf(p *part) []Field {
	switch {
	case slices.ContainsFunc(f.taken, func(t Path) bool { return len(t) <= len(p.path) && t.Overlaps(p.path) }):
		return nil
	case p.schema == nil:
		return f.skip(p, unknown)
	case isImmutable(p.schema):
		return f.skip(p, unchanged)
	}
	fields, why := f.byShape(p)
	fields = slices.DeleteFunc(fields, func(field Field) bool {
		return len(field.Edits) < 2 || slices.ContainsFunc(f.taken, field.Path.Overlaps)
	})
	if len(fields) == 0 && why != "" {
		return f.skip(p, why)
	}
	// The spec's own fields keep their whole weight.
	if len(p.path) > 1 {
		limitWeight(fields)
	}
	return fields
}

func limitWeight(fields []Field) {
	var total float64
	for _, field := range fields {
		total += field.Weight
	}
	for i := range fields {
		fields[i].Weight *= min(1, partWeight/total)
	}
}

// byShape also returns what to say if there are no fields. That is nothing if the parts have had their say.
func (f *finder) byShape(p *part) (fields []Field, why string) {
	if fields, known := knownFields(p); known {
		return fields, unknown
	}
	name, s := p.path.name(), p.schema
	isItem := p.path[len(p.path)-1].isItem
	switch {
	case isItem, len(p.path) == 1 && s.Type == "object":
	case p.parent.isKubernetes() && !slices.Contains(usualParts, name):
		return nil, ofTemplate
	case !p.parent.isKubernetes() && saysFixed.MatchString(s.Description):
		return nil, unchanged
	case delicateName.MatchString(name):
		return nil, delicate
	case outsideName.MatchString(name) && s.Type != "integer", has(s, "matchLabels"), p.isFeatureOff():
		return nil, names
	}
	switch {
	case s.Type == "array":
		return f.ofList(p)
	case s.Type == "object" || s.Type == "" && !s.XIntOrString:
		return f.ofObject(p)
	}
	return []Field{scalarField(p)}, unknown
}

func (f *finder) ofObject(p *part) (fields []Field, why string) {
	if p.effective() == nil && len(p.path) > 1 {
		if p.namesOutside() {
			return nil, names
		}
		// A template is of no use without its containers.
		if has(p.schema, "metadata", "spec") && len(p.schema.Properties["spec"].Required) > 0 {
			return nil, unknown
		}
		// One field cannot be set without those that are required beside it.
		if whole, complete := p.required(); len(whole) > 0 || !complete {
			values := p.borrowed()
			if complete {
				values = append(values, whole)
			}
			return []Field{p.field(values...)}, unknown
		}
	}
	keys := slices.Collect(maps.Keys(p.schema.Properties))
	if given, isMap := p.value.(map[string]any); isMap && len(keys) == 0 {
		keys = slices.Collect(maps.Keys(given))
	}
	if len(keys) == 0 || isPlainMap(p.schema) {
		return []Field{p.field(p.borrowed()...)}, unknown
	}
	slices.Sort(keys)
	for _, key := range keys {
		if !p.goesBy(key) {
			fields = append(fields, f.fieldsOf(p.child(key))...)
		}
	}
	switch {
	// Without its part, what can only grow might go back to a default.
	case len(p.path) == 1, slices.ContainsFunc(fields, func(f Field) bool { return f.Grows }):
		return fields, ""
	case p.value == nil:
		return append(fields, p.field(p.borrowed()...)), ""
	}
	return append(fields, p.field()), ""
}

func (f *finder) ofList(p *part) (fields []Field, why string) {
	list, _ := p.value.([]any)
	items := itemsOf(p.schema)
	if items == nil || items.Type != "object" {
		return []Field{p.field(append(p.borrowed(), withOtherChoices(items, list)...)...)}, unknown
	}
	for _, key := range fieldpath.ItemKeys(list) {
		if !strings.Contains(key, "]") {
			fields = append(fields, f.fieldsOf(p.item(key))...)
		}
	}
	if isContainer(items) {
		return append(fields, sidecar(p)...), unknown
	}
	values := p.borrowed()
	// The first item is often the main one.
	if last := len(list) - 1; last > 0 && !p.isNamedElsewhere(list[last]) {
		values = append(values, list[:last])
	}
	return append(fields, p.field(values...)), unknown
}

// withOtherChoices returns a list of an enum's values with one more, and with one fewer.
func withOtherChoices(items *Schema, list []any) (lists []any) {
	if items == nil || len(items.Enum) == 0 {
		return nil
	}
	for _, choice := range items.Enum {
		value := decode(choice.Raw)
		isThere := slices.ContainsFunc(list, func(item any) bool { return reflect.DeepEqual(item, value) })
		if !isThere && len(lists) < 2 {
			lists = append(lists, append(slices.Clip(list), value))
		}
	}
	if len(list) > 1 {
		lists = append(lists, list[:len(list)-1])
	}
	return lists
}

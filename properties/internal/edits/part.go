package edits

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// part is a place in a schema, with what the samples have there.
type part struct {
	path   Path
	schema *Schema
	parent *part
	// value is the sample's own, and others are those of the other samples. Each is nil where there is none.
	value  any
	others []any
}

func (p *part) child(key string) *part { return p.at(segment{key: key, isLast: isPlainMap(p.schema)}) }
func (p *part) item(key string) *part  { return p.at(segment{key: key, isItem: true}) }

func (p *part) at(s segment) *part {
	inner := &part{path: p.path.with(s), parent: p, value: s.in(p.value)}
	var kept bool
	if inner.schema, kept = schemaOf(p.schema, s); !kept {
		inner.schema = &Schema{Not: &Schema{}} // Nothing fits.
	}
	for _, other := range p.others {
		inner.others = append(inner.others, s.in(other))
	}
	return inner
}

// effective returns the sample's value, or else the default.
func (p *part) effective() any {
	if p.value != nil || p.parent == nil {
		return p.value
	}
	inherited := p.path[len(p.path)-1].in(p.parent.effective())
	if inherited == nil && p.schema != nil && p.schema.Default != nil {
		return decode(p.schema.Default.Raw)
	}
	return inherited
}

// field returns the part with those of the values that fit it, and with the sample's own. It may be removed where
// that is known to be harmless.
func (p *part) field(values ...any) Field { return p.fieldOf(p.mayGo(), values) }

// optional is [part.field] for a part that everything can do without.
func (p *part) optional(values ...any) Field { return p.fieldOf(!p.isRequired(), values) }

func (p *part) fieldOf(mayGo bool, values []any) Field {
	f := Field{Path: p.path, Weight: 1}
	// The sample's own value would have to be written in a step, to bring it back.
	if !isPresentable(p.value) {
		return f
	}
	index := func(value any) int {
		return slices.IndexFunc(f.Edits, func(e Edit) bool { return reflect.DeepEqual(e.value, value) })
	}
	add := func(value any) {
		if index(value) < 0 {
			f.Edits = append(f.Edits, Edit{Path: p.path, value: value, schema: p.schema})
		}
	}
	for _, value := range values {
		if value != nil && isPresentable(value) && fits(p.schema, value) {
			add(value)
		}
	}
	add(p.value)
	if mayGo {
		add(nil)
	}
	f.Start = index(p.value)
	return f
}

// growing returns a field whose values only ever follow each other.
func (p *part) growing(values ...any) Field {
	f := p.fieldOf(false, values)
	if len(f.Edits) > 0 {
		start := f.Edits[f.Start]
		f.Edits = slices.Insert(slices.Delete(f.Edits, f.Start, f.Start+1), 0, start)
	}
	f.Start, f.Grows = 0, true
	return f
}

// isPresentable is false of a value that is long, or that may hold a secret or name something else.
func isPresentable(value any) bool {
	data, _ := json.Marshal(value) // It was decoded from JSON.
	return len(data) <= mostBytes && !anyPart(value, func(key string, inner any) bool {
		text, _ := inner.(string)
		return secretName.MatchString(key) || (key == "name" && secretName.MatchString(text)) || hasLogin.MatchString(text)
	})
}

// anyPart reports whether a test holds of a value or of one of its parts, each with the key that it is under.
func anyPart(value any, test func(key string, value any) bool) bool {
	var visit func(key string, value any) bool
	visit = func(key string, value any) bool {
		fields, _ := value.(map[string]any)
		for key, inner := range fields {
			if visit(key, inner) {
				return true
			}
		}
		list, _ := value.([]any)
		return test(key, value) || slices.ContainsFunc(list, func(item any) bool { return visit(key, item) })
	}
	return visit("", value)
}

func (p *part) isRequired() bool {
	last := p.path[len(p.path)-1]
	return !last.isItem && p.parent.schema != nil && slices.Contains(p.parent.schema.Required, last.key)
}

// mayGo wants a sign that the part is optional, since many schemas require nothing at all.
func (p *part) mayGo() bool {
	if p.value == nil || p.isRequired() || p.path[len(p.path)-1].isItem || p.parent.isKubernetes() {
		return false
	}
	for i, other := range p.others {
		if other == nil && p.parent.others[i] != nil && hasKeysOf(p.parent.value, p.parent.others[i]) {
			return true
		}
	}
	return p.schema.Default != nil || saysOptional.MatchString(p.schema.Description)
}

// hasKeysOf is false if the other object has a key of its own, which may be an alternative to one of these.
func hasKeysOf(object, other any) bool {
	fields, _ := object.(map[string]any)
	others, _ := other.(map[string]any)
	return !slices.ContainsFunc(slices.Collect(maps.Keys(others)), func(key string) bool { return fields[key] == nil })
}

// borrowed returns the values of the other samples that name nothing else.
func (p *part) borrowed() (values []any) {
	for i, other := range p.others {
		namesOther := anyPart(other, func(key string, value any) bool {
			_, isText := value.(string)
			return outsideName.MatchString(key) || (isText && key != "name" && otherName.MatchString(key))
		})
		suits := p.value != nil || hasKeysOf(p.parent.others[i], p.parent.value)
		if other != nil && !namesOther && suits && !p.isKubernetes() && len(values) < 3 {
			values = append(values, other)
		}
	}
	return values
}

// required returns an object with a value for each field that it must have. It is not complete if one is unknown.
func (p *part) required() (whole map[string]any, complete bool) {
	whole = map[string]any{}
	for _, key := range p.schema.Required {
		inner := p.child(key)
		if inner.effective() != nil {
			continue
		}
		if inner.schema == nil || delicateName.MatchString(key) || outsideName.MatchString(key) {
			return nil, false
		}
		edits := scalarField(inner).Edits
		if len(edits) < 2 {
			return nil, false
		}
		whole[key] = edits[slices.IndexFunc(edits, func(e Edit) bool { return !e.Removes() })].value
	}
	return whole, true
}

// namesOutside reports whether a part lacks the name of something that it may need. One that sets up pods needs none.
func (p *part) namesOutside() bool {
	if p.schema == nil || has(p.schema, "resources") || has(p.schema, "tolerations") {
		return false
	}
	for key, property := range p.schema.Properties {
		isName := property.Type == "string" || property.Type == "object"
		if isName && outsideName.MatchString(key) && p.child(key).effective() == nil {
			return true
		}
	}
	return false
}

// isFeatureOff is true of a switch or a part that the sample does not use, and that needs more than its own values.
func (p *part) isFeatureOff() bool {
	name, value := p.path.name(), p.effective()
	if p.schema.Type == "boolean" && value != true {
		inFeature := len(p.path) > 2 && (featureName.MatchString(p.parent.path.name()) || p.parent.namesOutside())
		return featureName.MatchString(name) || (inFeature && switchName.MatchString(name))
	}
	// Storage needs a size.
	hasSize := has(p.schema, "size") || has(p.schema, "spec") || has(p.schema, "storage") || has(p.schema, "capacity")
	isStorage := hasSize && storageName.MatchString(name)
	return value == nil && p.schema.Type != "integer" && (featureName.MatchString(name) || isStorage)
}

// goesBy reports whether an item of a list is known by this field, which therefore stays as it is.
func (p *part) goesBy(key string) bool {
	last := p.path[len(p.path)-1]
	own, _ := json.Marshal(p.child(key).value) // It was decoded from JSON.
	name, _, _ := strings.Cut(last.key, "#")
	return last.isItem && slices.Contains([]string{"mountPath", "path", "port", "name", "type"}, key) &&
		strings.HasPrefix(name, strings.Trim(string(own), `"`))
}

// occurrences counts the places in the whole sample that have a plain value.
func (p *part) occurrences(value any) (n int) {
	if p.parent != nil {
		return p.parent.occurrences(value)
	}
	anyPart(p.value, func(_ string, other any) bool {
		if reflect.DeepEqual(other, value) {
			n++
		}
		return false
	})
	return n
}

func (p *part) isNamedElsewhere(item any) bool {
	name := segment{key: "name"}.in(item)
	return name != nil && p.occurrences(name) > 1
}

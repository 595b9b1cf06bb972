// Package edits finds the changes that a sensible user could make to a custom resource, from its schema and from
// sample objects. Where the meaning of a field is unknown, it says so and leaves the field alone: a wish that cannot
// come true would be held against the controller.
//
// Objects are decoded JSON, since their types are known only from the schema.
package edits

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// Edit sets or removes one part of an object.
type Edit struct {
	Path Path
	// value is nil for a removal.
	value  any
	schema *Schema
}

// Parse reads an edit of an object with this schema. word is nil for a removal.
func Parse(s *Schema, path string, word *string) (e Edit, err error) {
	e.Path, e.schema, err = parsePath(path, s)
	if err != nil || word == nil {
		return e, err
	}
	e.value = read(e.schema, *word)
	if e.value == nil {
		return e, fmt.Errorf("%s takes JSON of the type %s, not %q", path, e.schema.Type, *word)
	}
	return e, nil
}

// read takes a word as text where the schema wants text, and else as JSON.
func read(s *Schema, word string) any {
	value := decode([]byte(word))
	isUntyped := s == nil || s.Type == ""
	if (isUntyped && value == nil) || (!isUntyped && s.Type == "string") {
		return word
	}
	return value
}

// Removes reports whether the edit takes its part away.
func (e Edit) Removes() bool { return e.value == nil }

// Word returns the value as [Parse] reads it.
func (e Edit) Word() string {
	if text, isText := e.value.(string); isText && read(e.schema, text) == e.value {
		return text
	}
	data, _ := json.Marshal(e.value) // It was decoded from JSON.
	return string(data)
}

// Apply returns a changed copy of an object. sample is the object as it was created.
func (e Edit) Apply(object, sample map[string]any) (map[string]any, error) {
	changed, err := e.Path.put(object, sample, e.value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Path, err)
	}
	return changed.(map[string]any), nil
}

// Restores reports whether the edit makes its part as a sample has it, or as the default does.
func (e Edit) Restores(sample map[string]any) bool {
	own := e.Path.in(sample)
	if own == nil && e.value != nil && e.schema != nil && e.schema.Default != nil {
		own = decode(e.schema.Default.Raw)
	}
	return reflect.DeepEqual(own, e.value)
}

// MeansSame reports whether the edit only spells out, or takes away, a false in an object.
func (e Edit) MeansSame(object map[string]any) bool {
	isOff := func(value any) bool { return value == nil || value == false }
	return isOff(e.value) && isOff(e.Path.in(object))
}

// Holds reports whether the edit asks the controller to stand still, or to stop what it runs.
func (e Edit) Holds() bool {
	switch value := e.value.(type) {
	case bool:
		return (value && slices.ContainsFunc(e.Path, isHold)) || (!value && e.switchesAllOn())
	case string:
		return holdValue.MatchString(value)
	}
	return false
}

func isHold(s segment) bool { return holdName.MatchString(s.key) }

func (e Edit) switchesAllOn() bool { return len(e.Path) == 2 && runName.MatchString(e.Path.name()) }

// Empties reports whether the edit scales something to nothing.
func (e Edit) Empties() bool { return e.value == int64(0) && countName.MatchString(e.Path.name()) }

// Number returns the value, if it is a whole number.
func (e Edit) Number() (n int64, ok bool) {
	n, ok = e.value.(int64)
	return n, ok
}

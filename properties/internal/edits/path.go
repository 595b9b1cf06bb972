package edits

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/sim/document"
)

// Path names a part of an object, in the notation of package fieldpath.
type Path []segment

type segment struct {
	key string
	// isItem says that the key is that of a list's item. isLast marks the key of a map of plain values, whose dots
	// need no escape.
	isItem, isLast bool
}

// anyItem stands for every item of a list, in a path that the user leaves out.
const anyItem = "*"

var (
	nextSegment = regexp.MustCompile(`^(?:\.((?:[^.\[\\]|\\.)+)|\[([^\]]+)\])`)
	escaped     = regexp.MustCompile(`\\(.)`)
	escaper     = strings.NewReplacer(`\`, `\\`, `.`, `\.`, `[`, `\[`)
)

func (p Path) String() string {
	var text strings.Builder
	for _, s := range p {
		switch {
		case s.isItem:
			text.WriteString("[" + s.key + "]")
		case s.isLast && !strings.ContainsAny(s.key, `[\`):
			text.WriteString("." + s.key)
		default:
			text.WriteString("." + escaper.Replace(s.key))
		}
	}
	return text.String()
}

func (p Path) with(s segment) Path { return append(slices.Clip(p), s) }

// name returns the last key that is not an item's.
func (p Path) name() string {
	for _, s := range slices.Backward(p) {
		if !s.isItem {
			return s.key
		}
	}
	return ""
}

// Overlaps reports whether one of two paths leads into the other, or they are the same.
func (p Path) Overlaps(other Path) bool {
	n := min(len(p), len(other))
	return slices.EqualFunc(p[:n], other[:n], func(a, b segment) bool {
		return a.isItem == b.isItem && (a.key == b.key || (a.isItem && (a.key == anyItem || b.key == anyItem)))
	})
}

// parsePath also returns the schema of the part. That is nil where the CRD allows anything.
func parsePath(text string, s *Schema) (path Path, _ *Schema, _ error) {
	if text == "" {
		return nil, nil, errors.New("a path such as .spec.replicas is needed")
	}
	for rest := text; rest != ""; {
		found := nextSegment.FindStringSubmatch(rest)
		if found == nil {
			return nil, nil, fmt.Errorf("%q is no path, as .spec.replicas and .spec.env[NAME] are", text)
		}
		next := segment{key: escaped.ReplaceAllString(found[1], "$1") + found[2], isItem: found[2] != ""}
		if isPlainMap(s) && !next.isItem {
			next, found[0] = segment{key: escaped.ReplaceAllString(rest[1:], "$1"), isLast: true}, rest
		}
		inner, ok := schemaOf(s, next)
		switch {
		case !ok && !next.isItem && len(s.Properties) > 0:
			known := slices.Sorted(maps.Keys(s.Properties))
			return nil, nil, fmt.Errorf("%s: %s", text, document.Unknown("field", next.key, known))
		case !ok:
			return nil, nil, fmt.Errorf("%s: the CRD has no %s in %s", text, Path{next}, path)
		}
		path, s, rest = path.with(next), inner, rest[len(found[0]):]
	}
	return path, s, nil
}

// in returns the part of a decoded value that a segment names, or nil.
func (s segment) in(value any) any {
	if fields, isMap := value.(map[string]any); isMap && !s.isItem {
		return fields[s.key]
	}
	list, _ := value.([]any)
	if i := slices.Index(fieldpath.ItemKeys(list), s.key); i >= 0 && s.isItem {
		return list[i]
	}
	return nil
}

func (p Path) in(value any) any {
	for _, s := range p {
		value = s.in(value)
	}
	return value
}

// put returns a copy of a decoded value with another part, or without it if that is nil. A map or a list that this
// empties goes too, unless the sample has it, or it is a spec.
func (p Path) put(value, sample, part any) (any, error) {
	if len(p) == 0 {
		return part, nil
	}
	first, rest := p[0], p[1:]
	old := first.in(value)
	switch {
	case old == nil && part == nil:
		return value, nil
	case old == nil && first.isItem && len(rest) > 0:
		return nil, fmt.Errorf("there is no item %s", first.key)
	}
	inner, err := rest.put(old, first.in(sample), part)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 && isEmpty(inner) && first.in(sample) == nil && first.key != "spec" {
		inner = nil
	}
	if first.isItem {
		list, _ := value.([]any)
		return withItem(list, first.key, inner), nil
	}
	fields, _ := value.(map[string]any)
	changed := map[string]any{}
	maps.Copy(changed, fields)
	changed[first.key] = inner
	if inner == nil {
		delete(changed, first.key)
	}
	return changed, nil
}

func withItem(list []any, key string, item any) []any {
	i, list := slices.Index(fieldpath.ItemKeys(list), key), slices.Clone(list)
	switch {
	case i < 0:
		return append(list, item)
	case item == nil:
		return slices.Delete(list, i, i+1)
	}
	list[i] = item
	return list
}

func isEmpty(value any) bool {
	fields, isMap := value.(map[string]any)
	list, isList := value.([]any)
	return (isMap || isList) && len(fields)+len(list) == 0
}

package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/fieldpath"
)

// mostDifferences is how many are told, besides the first.
const mostDifferences = 5

// Differs returns the breach of an end that is not as another is. how says what that other is, as in "with no faults".
func (e End) Differs(other End, harm []fieldpath.Field, how string) Breach {
	b := Breach{Kind: "differs", Owner: e.Owner, Namespace: e.Namespace, Involves: e.Involves}
	c := comparison{own: e, other: other}
	// That a thing is missing says more than that its content is.
	field := harm[max(0, slices.IndexFunc(harm, func(f fieldpath.Field) bool { return !c.textAt(f).IsContent }))]
	if e.TopicOf != nil {
		b.Topic = e.TopicOf(field.Path)
	}
	harm = c.telling(harm)
	if text := c.textAt(field); text.Of != "" {
		c.narrowToText(&b, field, text)
		if b.Kind == "charm-surplus" {
			b.Formerly = fmt.Sprintf("%s is there in the end, but not %s", text.Of, how)
		}
	} else {
		b.Formerly = fmt.Sprintf("%s ends as %s, but as %s %s", field.Path, field.New, field.Old, how)
		field = harm[max(0, slices.IndexFunc(harm, func(f fieldpath.Field) bool { return wholeObject(f) != "" || f == field }))]
	}
	b.Message = c.describe(field, how)
	others := slices.DeleteFunc(harm, func(f fieldpath.Field) bool { return f == field })
	plainly, _, _ := strings.Cut(how, ",")
	for _, f := range others[:min(len(others), mostDifferences)] {
		b.Also = append(b.Also, c.describe(f, plainly))
	}
	if more := len(others) - mostDifferences; more > 0 {
		b.Also = append(b.Also, fmt.Sprintf("and %d more", more))
	}
	return b
}

type comparison struct{ own, other End }

func (c comparison) textAt(f fieldpath.Field) Text {
	return cmp.Or(c.own.Texts[f.Path], c.other.Texts[f.Path])
}

// wholeObject returns the name of the object that only one side has, if a difference stands for that.
func wholeObject(f fieldpath.Field) string {
	if f.Old != fieldpath.Absent && f.New != fieldpath.Absent {
		return ""
	}
	if name, ok := strings.CutSuffix(f.Path, " .apiVersion"); ok {
		return name
	}
	if name, ok := strings.CutPrefix(f.Path, "the number of "); ok && strings.Contains(strings.Fields(name)[0], "/") {
		return name
	}
	return ""
}

// telling puts whole objects first, and drops the parts of anything that only one side has.
func (c comparison) telling(harm []fieldpath.Field) []fieldpath.Field {
	var whole, rest []fieldpath.Field
	oneSided := map[string]bool{}
	for _, f := range harm {
		if name := wholeObject(f); name != "" && !oneSided[name] {
			whole, oneSided[name] = append(whole, f), true
		} else if text := c.textAt(f); text.Of != "" && !text.IsContent {
			oneSided[text.Of] = true
		}
	}
	for _, f := range harm {
		name, _, _ := strings.Cut(f.Path, " .")
		if text := c.textAt(f); wholeObject(f) == "" && (!oneSided[name] || text.Of != "") && (!text.IsContent || !oneSided[text.Of]) {
			rest = append(rest, f)
		}
	}
	return append(whole, rest...)
}

// narrowToText makes a breach one of something that a charm keeps, and of the hooks that keep it.
func (c comparison) narrowToText(b *Breach, f fieldpath.Field, text Text) {
	switch {
	case text.IsContent:
		b.Kind, b.Diff = "charm-differs", fieldpath.DiffTexts(c.other.Texts[f.Path].Content, c.own.Texts[f.Path].Content)
	case f.New == fieldpath.Absent:
		b.Kind = "charm-missing"
	default:
		b.Kind = "charm-surplus"
	}
	b.Involves = []string{text.Of}
	for _, name := range c.own.Involves {
		if unit, isHooks := strings.CutPrefix(name, "hook of "); isHooks && (unit == text.Keeper || text.Keeper == c.own.Owner) {
			b.Involves = append(b.Involves, name)
		}
	}
}

func (c comparison) describe(f fieldpath.Field, how string) string {
	text := c.textAt(f)
	thing := cmp.Or(text.Of, wholeObject(f))
	switch {
	case text.IsContent:
		return fmt.Sprintf("%s ends with other content than %s", thing, how)
	case thing != "" && f.New == fieldpath.Absent:
		return fmt.Sprintf("%s is missing in the end, but is there %s", thing, how)
	case thing != "":
		return fmt.Sprintf("%s is there in the end, but is missing %s", thing, how)
	}
	for _, placeholder := range slices.Sorted(maps.Keys(c.own.Drawn)) {
		words := "<" + c.own.Drawn[placeholder] + ">"
		f.Path = strings.ReplaceAll(f.Path, placeholder, "*")
		f.Old, f.New = strings.ReplaceAll(f.Old, placeholder, words), strings.ReplaceAll(f.New, placeholder, words)
	}
	return fmt.Sprintf("%s ends as %s, but as %s %s", f.Path, f.New, f.Old, how)
}

package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/play"
)

// Field is what a search's changes from the CRD did with one field of a custom resource.
type Field struct {
	// Changed counts the edits that changed an object, and Refused those that the schema or a webhook refused.
	Changed int `json:"changed"`
	Refused int `json:"refused"`
	// Effect counts the changes after which the controller wrote something new, and NoEffect those after which it did
	// not. A change amid other work is in neither.
	Effect   int `json:"effect"`
	NoEffect int `json:"no_effect"`
	// Declined counts the changes after which the controller said that it refuses the object.
	Declined int `json:"declined"`
	// LeftAlone says why no run changes it. It is empty if a run may.
	LeftAlone string `json:"left_alone,omitempty"`
}

// fieldsOf returns nil for a subject that has no changes from the CRD.
func fieldsOf(facts play.Facts) map[string]Field {
	fields := map[string]Field{}
	for _, fact := range slices.Sorted(maps.Keys(facts[play.FieldLeftAlone])) {
		name, why, _ := strings.Cut(fact, "\n")
		fields[name] = Field{LeftAlone: why}
	}
	// What is left alone in one object may be changed in another.
	for name := range facts[play.FieldOffered] {
		fields[name] = Field{
			Changed: facts[play.FieldChanged][name], Refused: facts[play.FieldRefused][name],
			Effect: facts[play.FieldActedOn][name], NoEffect: facts[play.FieldIgnored][name],
			Declined: facts[play.FieldDeclined][name],
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

// fields prints a line for each thing that can become of a field, if any met it.
func (p *printer) fields(fields map[string]Field) {
	if len(fields) == 0 {
		return
	}
	line := func(heading string, count func(Field) int) {
		if text := describeFields(fields, count); text != "" {
			p.printf("%-13s %s\n", heading, text)
		}
	}
	only := func(holds bool, n int) int {
		if holds {
			return n
		}
		return 0
	}
	if describeFields(fields, func(f Field) int { return f.Changed }) == "" {
		p.printf("Changed:      no field\n")
	}
	line("Changed:", func(f Field) int { return f.Changed })
	line("No effect:", func(f Field) int { return only(f.Effect+f.Declined == 0, f.NoEffect) })
	line("Refused:", func(f Field) int { return only(f.Changed == 0, f.Refused) })
	line("Declined:", func(f Field) int { return f.Declined })

	untried := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch f := fields[name]; {
		case f.LeftAlone != "":
			untried[f.LeftAlone] = append(untried[f.LeftAlone], name)
		case f.Changed+f.Refused == 0:
			untried[notDrawn] = append(untried[notDrawn], name)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(untried)) {
		p.printf("Not tried:    %s (%s)\n", listFields(untried[why]), why)
	}
}

const notDrawn = "more runs would change it"

// describeFields lists the fields whose count is not zero, the greatest first.
func describeFields(fields map[string]Field, count func(Field) int) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool { return count(fields[name]) == 0 })
	slices.SortStableFunc(names, func(a, b string) int { return count(fields[b]) - count(fields[a]) })
	for i, name := range names {
		names[i] = fmt.Sprint(name, " ", count(fields[name]))
	}
	return listFields(names)
}

// listFields names a kind only where it changes.
func listFields(names []string) string {
	const most = 12
	var items []string
	var last string
	for _, name := range names[:min(most, len(names))] {
		kind, path, _ := strings.Cut(name, " ")
		if kind != last {
			path, last = name, kind
		}
		items = append(items, path)
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items, ", "), len(names)-most)
	}
	return strings.Join(items, ", ")
}

package scaffold

import (
	"fmt"
	"go/format"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/scaffold/wiring"
)

// test is what the written file says. Its paths are relative to the project.
type test struct {
	wiring               wiring.Wiring
	crds, webhooks, rbac []string
	objects              []string
	namespace            string
	environment          [][2]string
}

func (t *test) facts() (facts [][2]string) {
	for _, fact := range []struct {
		label string
		paths []string
	}{
		{"Manager", []string{t.wiring.Place}}, {"CRDs", t.crds}, {"Webhooks", t.webhooks}, {"RBAC", t.rbac}, {"Samples", t.objects},
	} {
		if len(fact.paths) > 0 {
			facts = append(facts, [2]string{fact.label, strings.Join(fact.paths, ", ")})
		}
	}
	return facts
}

// source returns the file, for the folder out.
func (t *test) source(p *project, out string) ([]byte, error) {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	field := func(format string, paths []string) {
		if len(paths) > 0 {
			line(format+",", list(relative(out, p.root), paths))
		}
	}
	line("// Written by squall init from %s. It is yours to edit.\n", comment(t.wiring.Place))
	line("package squall_test\n\nimport (\n%s)\n", t.imports(p.module.Module.Mod.Path))
	for _, note := range p.notes {
		line("// TODO: %s.", comment(note.String()))
	}
	line("\nfunc TestUnderFaults(t *testing.T) {")
	for _, variable := range t.environment {
		line("t.Setenv(%q, %q)", variable[0], variable[1])
	}
	line("properties.Check(t, properties.Subject{\nScheme: %s,", t.wiring.Scheme)
	field("CRDs: []string{%s}", t.crds)
	field("Webhooks: []string{%s}", t.webhooks)
	field("RBAC: []string{%s}", t.rbac)
	if t.namespace != "" {
		line("Namespace: %q,", t.namespace)
	}
	line("// This is called again after each crash, so it must keep nothing from before.\n%s,", t.wiring.Field)
	field("Objects: properties.Files(%s)", t.objects)
	if len(t.crds) > 0 {
		line("Steps: []properties.Step{properties.ChangesFromCRD()},")
	}
	line("})\n}")
	for _, declaration := range t.wiring.Declarations {
		line("\n%s", declaration)
	}
	formatted, err := format.Source([]byte(b.String()))
	if err != nil {
		return nil, fmt.Errorf("%s: init cannot make a test of this set-up (%w): write it as docs/controllers.md shows",
			t.wiring.Place, err)
	}
	return formatted, nil
}

// comment keeps a user's text within its line.
func comment(text string) string {
	return strings.ToValidUTF8(strings.NewReplacer("\n", " ", "\ufeff", "").Replace(report.Printable(text)), "?")
}

func list(root string, paths []string) string {
	var quoted []string
	for _, within := range paths {
		quoted = append(quoted, strconv.Quote(path.Join(root, within)))
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "\n" + strings.Join(quoted, ",\n") + ",\n"
}

// imports puts the standard library first, and the project's own packages last.
func (t *test) imports(module string) string {
	groups := make([]string, 3)
	for _, importPath := range slices.Sorted(maps.Keys(t.wiring.Imports)) {
		name, group := t.wiring.Imports[importPath], 1
		if first, _, _ := strings.Cut(importPath, "/"); strings.HasPrefix(importPath+"/", module+"/") {
			group = 2
		} else if !strings.Contains(first, ".") {
			group = 0
		}
		// A package in a folder such as v1 may have any name.
		if name == path.Base(importPath) && (group == 0 || !strings.ContainsAny(name, "0123456789")) {
			name = ""
		}
		groups[group] += fmt.Sprintf("%s %q\n", name, importPath)
	}
	return strings.Join(slices.DeleteFunc(groups, func(group string) bool { return group == "" }), "\n")
}

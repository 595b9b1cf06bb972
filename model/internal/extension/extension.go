// Package extension expands the extensions of a charmcraft.yaml, as charmcraft does when it packs a charm.
package extension

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

//go:embed frameworks.yaml
var frameworks []byte

// Project is a charmcraft.yaml with its extensions expanded.
type Project struct {
	// Root has what an extension adds on the line that names the extension.
	Root document.Node
	// Unknown has a warning for each extension that is left out, and Conflicts for each thing that charmcraft refuses
	// beside an extension. The charm's own value is kept.
	Unknown, Conflicts []string
}

// Expand adds to a charmcraft.yaml what its extensions give.
func Expand(root document.Node) Project {
	p := Project{Root: root}
	listed := root.At("extensions").OneOrMore()
	if len(listed) == 0 {
		return p
	}
	facts := parse(frameworks).Root()
	var known, done []string
	for name := range facts.Get("extensions").All() {
		known = append(known, name)
	}
	for _, item := range listed {
		switch name := item.Text(); {
		case !slices.Contains(known, name):
			p.Unknown = append(p.Unknown, fmt.Sprintf("%s: what an extension adds is left out: %s",
				item.Place(), document.Unknown("extension", name, known)))
		case !slices.Contains(done, name):
			done = append(done, name)
			p.apply(item, facts)
		}
	}
	return p
}

func (p *Project) apply(item, facts document.Node) {
	framework := facts.Get("extensions").Get(item.Text())
	era, container := "from-26.04", "app"
	if !hasNewBase(p.Root) {
		era, container = "before-26.04", cmp.Or(framework.Get("old-container").Text(), container)
	}
	added := framework.Get("adds").WithDefaults(facts.Get("every"), 0).WithDefaults(facts.Get(era), 0)
	added = filled(added, "{container}", container, "{image}", container+"-image")
	p.noteConflicts(item.Text(), added)
	p.Root = p.Root.WithDefaults(added, item.Line()).WithDefaults(oauthOptions(p.Root, framework), item.Line())
}

var newBase = regexp.MustCompile(`^ubuntu[@:](2[6-9]|[3-9]\d)\.`)

func hasNewBase(root document.Node) bool {
	bases := []string{root.TextAt("base")}
	for label, platform := range root.Get("platforms").All() {
		bases = append(append(bases, label), platform.At("build-for").Texts()...)
	}
	return slices.ContainsFunc(bases, newBase.MatchString)
}

type option struct {
	Type    string            `yaml:"type"`
	Default document.Verbatim `yaml:"default"`
}

// oauthOptions returns a charmcraft.yaml with only the options that the charm's own endpoints bring.
func oauthOptions(root, framework document.Node) document.Node {
	options := map[document.Verbatim]option{}
	for name, endpoint := range root.Get("requires").All() {
		if endpoint.TextAt("interface") != "oauth" {
			continue
		}
		fill := func(text string) document.Verbatim {
			return document.Verbatim(strings.ReplaceAll(text, "{endpoint}", name))
		}
		for key, declared := range framework.Get("oauth").All() {
			options[fill(key)] = option{Type: declared.TextAt("type"), Default: fill(declared.TextAt("default"))}
		}
	}
	type config = map[string]map[document.Verbatim]option
	file, err := document.Parse("", document.Marshal(map[string]config{"config": {"options": options}}))
	if err != nil {
		root.Get("requires").Errorf("the options of its oauth endpoints are over the limits of a file")
		return document.Node{}
	}
	return file.Root()
}

// filled replaces each old text with the new one after it.
func filled(n document.Node, oldAndNew ...string) document.Node {
	return parse([]byte(strings.NewReplacer(oldAndNew...).Replace(string(n.YAML())))).Root()
}

// parse reads text of this package's own.
func parse(text []byte) *document.File {
	file, err := document.Parse("frameworks.yaml", text)
	if err != nil {
		panic(err)
	}
	return file
}

func (p *Project) noteConflicts(name string, added document.Node) {
	refuse := func(at document.Node, what string) {
		p.Conflicts = append(p.Conflicts, fmt.Sprintf("%s: charmcraft refuses %s beside %s", at.Place(), what, name))
	}
	for _, key := range []string{"devices", "extra-bindings", "storage", "assumes", "containers", "resources", "peers"} {
		if own := p.Root.Get(key); !own.Missing() && !slices.Equal(namesIn(own), namesIn(added.Get(key))) {
			refuse(own, "the charm's own "+key)
		}
	}
	for _, path := range [][]string{{"actions"}, {"requires"}, {"provides"}, {"parts"}, {"config", "options"}} {
		taken := namesIn(added.At(path...))
		for key, own := range p.Root.At(path...).All() {
			reserved := strings.HasPrefix(key, "webserver-") || strings.HasPrefix(key, strings.TrimSuffix(name, "framework"))
			if slices.Contains(taken, key) || (reserved && path[0] == "config") {
				refuse(own, fmt.Sprintf("the name %s in %s", key, path[0]))
			}
		}
	}
}

// namesIn returns a mapping's keys, or a list's items.
func namesIn(n document.Node) (names []string) {
	if n.IsMap() {
		for key := range n.All() {
			names = append(names, key)
		}
		return names
	}
	for _, item := range n.OneOrMore() {
		names = append(names, item.TextAt())
	}
	return names
}

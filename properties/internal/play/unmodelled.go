package play

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// written identifies an object in its file. The line alone does not, since JSON may be all on one.
type written struct {
	place, kind, name string
}

var placedText = regexp.MustCompile(`(?s)^(.*?:\d+): (.*)$`)

// noteIgnored notes all of a file that has no effect. The file has been read without errors.
func (m *Manifests) noteIgnored(file *document.File, content manifest.Content) {
	for _, warning := range content.Warnings {
		parts := placedText.FindStringSubmatch(warning)
		m.Ignored.Add(parts[1], parts[2], "")
	}
	if m.ForController {
		return
	}
	objects := map[written]kind.Object{}
	for _, o := range content.Objects {
		objects[written{content.Place(o), kind.Of(o).Kind, o.GetName()}] = o
	}
	for _, root := range file.Documents {
		eachObject(root, "", func(n document.Node, kindName string) {
			name := n.TextAt("metadata", "name")
			o := objects[written{n.Place(), kindName, name}]
			if o != nil && !IsAssumed(o) {
				m.Ignored.AddWritten(kind.Of(o), n)
			}
			if (o == nil || workload.PodSpec(o) == nil) && asksForPods(n) {
				what := fmt.Sprintf("could not start %s/%s", strings.ToLower(kindName), name)
				m.Ignored.Add(n.Place(), what, "nothing here runs a "+kindName+" of "+n.TextAt("apiVersion"))
			}
		})
	}
}

// eachObject visits a document or, if it is a list, its items.
func eachObject(n document.Node, impliedKind string, visit func(n document.Node, kindName string)) {
	kindName := n.TextAt("kind")
	if kindName == "" {
		kindName = impliedKind
	}
	itemKind, isList := strings.CutSuffix(kindName, "List")
	if !isList || !n.Has("items") {
		visit(n, kindName)
		return
	}
	for _, item := range n.Get("items").Items() {
		eachObject(item, itemKind, visit)
	}
}

// asksForPods reports whether an object has a pod template in one of the usual places, and has no owner to make it.
func asksForPods(n document.Node) bool {
	spec := n.At("spec")
	if spec.At("jobTemplate").IsMap() {
		spec = spec.At("jobTemplate", "spec")
	}
	return spec.At("template", "spec", "containers").IsList() && n.At("metadata", "ownerReferences").Missing()
}

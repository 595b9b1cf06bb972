// Package ignored finds what Squall accepts in a user's input and does not act on, and words the warnings.
package ignored

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// Notes collects one note for each thing that has no effect, however often it is given. The zero value is
// empty, and a nil one takes no notes.
type Notes struct {
	notes  []*note
	byText map[[2]string]*note
}

type note struct {
	what, instead, first string
	places               map[string]bool
}

// In returns the notes on some objects, such as those that a controller has written. Each object counts once,
// in whatever states it is given. Custom resources have no notes.
func In(objects ...kind.Object) []string {
	var n Notes
	for _, o := range objects {
		n.AddObject(o, func(string) string { return sim.KeyOf(o).String() })
	}
	return n.Lines()
}

// Add notes that something has no effect. what is a whole clause, and instead, which may be empty, says what happens.
func (n *Notes) Add(place, what, instead string) {
	if n == nil {
		return
	}
	text := [2]string{what, instead}
	if n.byText[text] == nil {
		if n.byText == nil {
			n.byText = map[[2]string]*note{}
		}
		n.byText[text] = &note{what: what, instead: instead, first: place, places: map[string]bool{}}
		n.notes = append(n.notes, n.byText[text])
	}
	n.byText[text].places[place] = true
}

// maxEach is how many notes there may be before [Notes.AddEach] counts places too.
const maxEach = 200

// AddEach is [Notes.Add] for what gets a note of its own at each place, such as a step that is passed over.
func (n *Notes) AddEach(place, what string) {
	switch {
	case n == nil:
	case len(n.notes) >= maxEach:
		n.Add(place, what, "")
	case !slices.ContainsFunc(n.notes, func(known *note) bool { return known.first == place && known.what == what }):
		n.notes = append(n.notes, &note{what: what, first: place})
	}
}

// Lines returns a line for each note, with its first place and the number of them.
func (n *Notes) Lines() (lines []string) {
	for _, note := range n.notes {
		line := note.first + ": " + note.what
		if note.instead != "" {
			line += ": " + note.instead
		}
		if len(note.places) > 1 {
			line += fmt.Sprintf(" (%d places)", len(note.places))
		}
		lines = append(lines, line)
	}
	return lines
}

// AddWritten notes the kind and the fields of an object in a file.
func (n *Notes) AddWritten(k *kind.Kind, object document.Node) {
	n.addKind(k, object.Place())
	n.addWebhooks(k, object)
	n.addFields(k, object, func(_ string, at document.Node) string { return at.Place() })
}

// AddPatch notes the fields that a patch sets.
func (n *Notes) AddPatch(k *kind.Kind, patch document.Node, place string) {
	n.addFields(k, patch, func(string, document.Node) string { return place })
}

// AddObject notes the kind and the fields of an object. place is given a field's name, or "" for the whole.
func (n *Notes) AddObject(o kind.Object, place func(field string) string) {
	k := kind.Of(o)
	if k == nil || k.IsCustom() {
		return
	}
	n.addKind(k, place(""))
	if partsOf[k.Kind] == nil {
		return
	}
	data, _ := json.Marshal(o) // API objects always encode.
	if file, err := document.Parse("", data); err == nil {
		n.addFields(k, file.Root(), func(field string, _ document.Node) string { return place(field) })
	}
}

func (n *Notes) addKind(k *kind.Kind, place string) {
	switch {
	case k.IsCustom():
		n.Add(place, k.Kind+" is only stored", "its controller does not run")
	case slices.Contains(rights, k):
		n.Add(place, "roles and their bindings are only stored", "every request is allowed")
	case !slices.Contains(actedOn, k):
		n.Add(place, k.Kind+" is only stored", "the simulated cluster does not act on it")
	}
}

// located is a part, and the path to it in an object of some kind.
type located struct {
	part Part
	path string
}

// partsOf holds the parts of each kind that has ignored fields.
var partsOf = func() map[string][]located {
	podAt := func(path string) []located {
		return []located{{Pod, path}, {Container, path + ".initContainers"}, {Container, path + ".containers"}}
	}
	parts := map[string][]located{kind.Pod.Kind: podAt("spec"), kind.Claim.Kind: {{Claim, "spec"}}}
	for _, k := range []*kind.Kind{kind.Deployment, kind.ReplicaSet, kind.StatefulSet, kind.DaemonSet, kind.Job} {
		parts[k.Kind] = podAt("spec.template.spec")
	}
	parts[kind.CronJob.Kind] = podAt("spec.jobTemplate.spec.template.spec")
	parts[kind.StatefulSet.Kind] = append(parts[kind.StatefulSet.Kind], located{Claim, "spec.volumeClaimTemplates.spec"})
	for _, field := range Fields {
		whole := located{part: field.Of}
		if name := string(field.Of); !slices.Contains([]Part{Pod, Container, Claim}, field.Of) && !slices.Contains(parts[name], whole) {
			parts[name] = append(parts[name], whole)
		}
	}
	return parts
}()

func (n *Notes) addFields(k *kind.Kind, object document.Node, place func(field string, at document.Node) string) {
	if n == nil || k.IsCustom() {
		return
	}
	for _, of := range partsOf[k.Kind] {
		for _, part := range find(object, keysOf(of.path)) {
			for _, field := range Fields {
				if field.Of == of.part {
					n.addField(field, part, place)
				}
			}
		}
	}
}

func (n *Notes) addField(field Field, part document.Node, place func(field string, at document.Node) string) {
	keys := keysOf(field.Path)
	for _, value := range find(part, keys) {
		if field.matters(value) {
			n.Add(place(keys[len(keys)-1], value), field.Name()+" is not modelled", field.Instead)
		}
	}
}

// Name returns the path as a warning shows it.
func (f Field) Name() string {
	return strings.TrimPrefix(strings.ReplaceAll(f.Path, ".[", "["), "spec.")
}

// matters reports whether a value asks for anything.
func (f Field) matters(value document.Node) bool {
	switch {
	case value.IsMap():
		return len(value.Entries()) > 0
	case value.IsList() && f.HarmlessCommand != nil:
		var words []string
		for _, item := range value.Items() {
			words = append(words, scalar(item))
		}
		return !f.HarmlessCommand.MatchString(strings.Join(words, " "))
	case value.IsList():
		return slices.ContainsFunc(value.Items(), func(item document.Node) bool {
			return f.matters(item) && !isAddedToEveryPod(item)
		})
	}
	text := value.Text()
	return text != "" && !slices.Contains(f.Harmless, text)
}

// isAddedToEveryPod is true of the tolerations that the API server adds.
func isAddedToEveryPod(item document.Node) bool {
	return item.IsMap() && scalar(item.Field("tolerationSeconds")) == "300" &&
		slices.Contains([]string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}, scalar(item.Field("key")))
}

func scalar(n document.Node) string {
	if n.IsMap() || n.IsList() {
		return ""
	}
	return n.Text()
}

var pathKey = regexp.MustCompile(`\[[^]]*\]|[^.]+`)

func keysOf(path string) []string {
	keys := pathKey.FindAllString(path, -1)
	for i := range keys {
		keys[i] = strings.Trim(keys[i], "[]")
	}
	return keys
}

// find returns the values at a path. It passes through lists, but for one at the path's end.
func find(n document.Node, keys []string) (found []document.Node) {
	switch {
	case n.Missing():
	case len(keys) == 0:
		return []document.Node{n}
	case n.IsMap():
		return find(n.Field(keys[0]), keys[1:])
	case n.IsList():
		for _, item := range n.Items() {
			found = append(found, find(item, keys)...)
		}
	}
	return found
}

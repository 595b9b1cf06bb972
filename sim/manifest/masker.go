package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/secret"
)

// Masker masks the manifests and patches of one scenario. It takes a stand-in only if a server would say the same
// of the object with it as without. The zero value is ready. It is not safe for concurrent use.
//
// It is exported for Squall's own folders.
type Masker struct {
	// Secrets may be shared with whatever else the scenario reads. It is set on first use.
	Secrets *secret.Masker
	// OnlySaved leaves the objects as they were written, for code that may read any of their fields. Stand-ins
	// are then only in [Content.Saved].
	OnlySaved bool

	definitions map[*kind.Kind][]*apiextensionsv1.CustomResourceDefinition
	// latest holds each object as it was last written or patched, unmasked.
	latest map[named]any
	// styles holds the style that a schema has forced on a secret, so that it has one stand-in in all custom resources.
	styles map[string]secret.Style
}

// named leaves out the namespace, which a step may give.
type named struct {
	kind *kind.Kind
	name string
}

func (m *Masker) prepare() {
	if m.Secrets == nil {
		m.Secrets = &secret.Masker{}
	}
	if m.latest == nil {
		m.latest, m.styles = map[named]any{}, map[string]secret.Style{}
		m.definitions = map[*kind.Kind][]*apiextensionsv1.CustomResourceDefinition{}
	}
}

// PlaceOf returns the place of a whole object of a kind.
func PlaceOf(k *kind.Kind) secret.Place { return secret.Root(k.Kind, k.IsCustom()) }

// Latest returns an object as it was last written or patched, as decoded JSON, or nil. It is not masked.
func (m *Masker) Latest(k *kind.Kind, name string) any {
	m.prepare()
	return m.latest[named{k, name}]
}

func (m *Masker) maskContent(c *Content) {
	m.prepare()
	trees := make([]any, len(c.Objects))
	for i, o := range c.Objects {
		trees[i] = treeOf(o)
		m.latest[named{kind.Of(o), o.GetName()}] = trees[i]
		secret.Rewrite(trees[i], PlaceOf(kind.Of(o)), m.learn)
		if d, ok := o.(*apiextensionsv1.CustomResourceDefinition); ok {
			m.definitions[kind.Defined(d)] = append(m.definitions[kind.Defined(d)], d)
		}
	}
	c.masked = map[kind.Object]kind.Object{}
	for i, o := range c.Objects {
		with := func(mask change) kind.Object { return rewritten(o, trees[i], mask) }
		mask, left := m.choose(kind.Of(o), with)
		if left > 0 {
			c.Unmasked = append(c.Unmasked, c.Place(o)+": "+unmasked(kind.Of(o), o.GetName(), left))
		}
		switch masked := with(mask); {
		case masked == o:
		case m.OnlySaved:
			c.masked[o] = masked
		default:
			c.Objects[i], c.Lines[masked], c.Files[masked] = masked, c.Lines[o], c.Files[o]
			delete(c.Lines, o)
			delete(c.Files, o)
		}
	}
}

func unmasked(k *kind.Kind, name string, left int) string {
	values := "a value that looks like a secret is"
	if left > 1 {
		values = fmt.Sprintf("%d values that look like secrets are", left)
	}
	return fmt.Sprintf("%s not masked in %s/%s: the server's rules would tell a stand-in from it", values, k, name)
}

// change gives the new text at a place.
type change = func(secret.Place, string) string

func (m *Masker) learn(p secret.Place, text string) string {
	m.Secrets.Learn(p, text)
	return text
}

// choose returns a masking under which an object has the same problems as with none, and how many secrets that
// leaves. with returns the object under a masking, or nil if it cannot be told.
func (m *Masker) choose(k *kind.Kind, with func(change) kind.Object) (mask change, left int) {
	var found []string
	styles := map[string]secret.Style{}
	written := with(func(p secret.Place, text string) string {
		return m.Secrets.MaskWith(p, text, func(value string) string {
			if _, seen := styles[value]; !seen {
				found, styles[value] = append(found, value), secret.Plain
			}
			return value
		})
	})
	mask = func(p secret.Place, text string) string {
		return m.Secrets.MaskWith(p, text, func(value string) string {
			if style, chosen := styles[value]; chosen {
				return m.Secrets.StandIn(value, style)
			}
			return value
		})
	}
	if len(found) == 0 {
		return mask, 0
	}
	problems := m.problems(written)
	fits := func() bool { return slices.Equal(m.problems(with(mask)), problems) }
	if !k.IsCustom() {
		// All that a server checks here is the size.
		if !fits() {
			for value := range styles {
				styles[value] = secret.Padded
			}
		}
		return mask, 0
	}
	for value := range styles {
		styles[value] = m.styles[value]
	}
	if fits() {
		return mask, 0
	}
	clear(styles)
	for _, value := range found {
		accepted := slices.ContainsFunc([]secret.Style{m.styles[value], secret.Padded, secret.Shaped, secret.Plain}, func(style secret.Style) bool {
			styles[value] = style
			return fits()
		})
		if !accepted {
			delete(styles, value)
		}
	}
	maps.Copy(m.styles, styles)
	return mask, len(found) - len(styles)
}

// problems lists which of a server's checks an object fails, of those that read what may be masked.
func (m *Masker) problems(o kind.Object) (problems []string) {
	if o == nil {
		return nil
	}
	if apivalidation.ValidateAnnotationsSize(o.GetAnnotations()) != nil {
		problems = append(problems, "annotations")
	}
	size := 0
	switch o := o.(type) {
	case *corev1.Secret:
		size = sizeOf(o.Data) + sizeOf(o.StringData)
	case *corev1.ConfigMap:
		size = sizeOf(o.Data) + sizeOf(o.BinaryData)
	case *kind.Custom:
		for i, d := range m.definitions[kind.Of(o)] {
			for _, problem := range crd.Problems(d, o) {
				problems = append(problems, fmt.Sprint(i, " ", problem.Field, " ", problem.Type))
			}
		}
	}
	if size > corev1.MaxSecretSize {
		problems = append(problems, "size")
	}
	slices.Sort(problems)
	return problems
}

func sizeOf[V string | []byte](data map[string]V) (size int) {
	for _, value := range data {
		size += len(value)
	}
	return size
}

func treeOf(o kind.Object) any {
	data, _ := json.Marshal(o) // API objects always encode.
	return decode(data)
}

// decode keeps each number as it is written. It returns nil for what is not JSON.
func decode(data []byte) (tree any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return nil
	}
	return tree
}

func encode(tree any) []byte {
	data, _ := json.Marshal(tree) // It was decoded from JSON.
	return data
}

// objectOf returns nil if the JSON is not an object of the kind.
func objectOf(k *kind.Kind, data []byte) kind.Object {
	o := k.New()
	if json.Unmarshal(data, o) != nil {
		return nil
	}
	return o
}

// rewritten returns an object with its texts changed, or the same one if none is. tree is its decoded JSON.
func rewritten(o kind.Object, tree any, mask change) kind.Object {
	k := kind.Of(o)
	if k == nil {
		return o
	}
	tree, changed := secret.Rewrite(tree, PlaceOf(k), mask)
	if !changed {
		return o
	}
	return objectOf(k, encode(tree))
}

// Learn has a masker note the secrets of an object.
func Learn(secrets *secret.Masker, o kind.Object) {
	m := Masker{Secrets: secrets}
	secret.Rewrite(treeOf(o), PlaceOf(kind.Of(o)), m.learn)
}

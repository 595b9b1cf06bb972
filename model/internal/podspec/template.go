package podspec

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/document"
)

const (
	// placeholderName allows hyphens and dots, except after a dollar sign, where a shell would not.
	placeholderName = `([A-Za-z_][\w.-]*)`
	// token stands for a placeholder while the text is parsed, since most templates are not YAML.
	tokenPrefix = "squallplaceholder"
)

var (
	placeholder = regexp.MustCompile(`%\(` + placeholderName + `\)[sd]|\{\{\s*` + placeholderName + `\s*\}\}|\$\{(\w+)\}|\$([A-Za-z_]\w*)`)
	token       = regexp.MustCompile(tokenPrefix + `(\d+)x`)
)

// Template is a podspec with placeholders. It is parsed once; values are put into its scalars and
// are never read as YAML themselves.
type Template struct {
	text  []byte
	file  *document.File
	slots []slot
}

type slot struct {
	name    string
	written string
}

// ParseTemplate parses a podspec file. name is used in messages.
func ParseTemplate(name string, data []byte) (*Template, error) {
	text, err := document.DecodeText(name, data)
	if err != nil {
		return nil, err
	}
	t := &Template{text: text}
	t.file, err = document.Parse(name, placeholder.ReplaceAllFunc(text, func(written []byte) []byte {
		groups := placeholder.FindStringSubmatch(string(written))
		t.slots = append(t.slots, slot{name: strings.Join(groups[1:], ""), written: groups[0]})
		return []byte(tokenPrefix + strconv.Itoa(len(t.slots)-1) + "x")
	}))
	if err != nil {
		return nil, err
	}
	if root := t.Root(); maskSecrets(root) {
		t.text = []byte(t.fill(string(root.YAML()), func(s slot, _ string) string { return s.written }))
	}
	return t, nil
}

// fill replaces each token in a text.
func (t *Template) fill(text string, value func(s slot, token string) string) string {
	return token.ReplaceAllStringFunc(text, func(found string) string {
		i, err := strconv.Atoi(found[len(tokenPrefix) : len(found)-1])
		if err != nil || i >= len(t.slots) {
			return found
		}
		return value(t.slots[i], found)
	})
}

// Text returns the template as it was written, or written anew if it spelled out a secret.
func (t *Template) Text() []byte { return t.text }

// Root returns the template's top level, with stand-ins for its placeholders.
func (t *Template) Root() document.Node { return t.file.Root() }

// Problem returns an error about the template as a whole.
func (t *Template) Problem(cause string) error {
	return &document.Error{File: t.file.Name, Line: t.Root().Line(), Cause: cause}
}

// Used returns those of the values that the template takes.
func (t *Template) Used(values map[string]string) map[string]string {
	used := map[string]string{}
	for _, s := range t.slots {
		if value, ok := values[s.name]; ok {
			used[s.name] = value
		}
	}
	return used
}

// Render fills in the template and reads it. It also returns the placeholders whose values it had to assume.
func (t *Template) Render(values map[string]string) (spec *Spec, assumed []string, err error) {
	missing := map[string]bool{}
	file := t.file.Substitute(func(text string, quoted bool) (result string, free bool) {
		if !strings.Contains(text, tokenPrefix) {
			return text, false
		}
		result = t.fill(text, func(s slot, found string) string {
			alone := found == text && !quoted
			if value, ok := values[s.name]; ok {
				return value
			}
			if s.isShellVariable(alone) {
				return s.written
			}
			missing[s.name], free = true, alone
			return strings.Trim(strings.ToLower(strings.NewReplacer("_", "-", ".", "-").Replace(s.name)), "-")
		})
		return result, free
	})
	root := file.Root()
	spec = read(root)
	if file.Err() == nil {
		spec.validate(root)
	}
	return spec, slices.Sorted(maps.Keys(missing)), file.Err()
}

// isShellVariable decides about a $name that has no value: only a whole value in lower case is taken for a placeholder.
func (s slot) isShellVariable(alone bool) bool {
	return s.written[0] == '$' && (!alone || s.name != strings.ToLower(s.name))
}

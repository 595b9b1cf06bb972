package document

import (
	"go.yaml.in/yaml/v3"
)

const (
	// anyTag marks a scalar that stands for whatever its field needs.
	anyTag = "!any"
	// anyNumber is valid wherever a number is likely to be needed, a port above all.
	anyNumber = 8080
)

func (n Node) free() bool { return n.yaml != nil && n.yaml.Tag == anyTag }

// Substitute returns a copy of the file in which each scalar, key or value, is replaced. The new text
// is never parsed as YAML. With free set, it stands for a value of whatever type its field needs.
func (f *File) Substitute(replace func(text string, quoted bool) (replacement string, free bool)) *File {
	result := &File{Name: f.Name}
	var rewrite func(*yaml.Node) *yaml.Node
	rewrite = func(original *yaml.Node) *yaml.Node {
		if original.Kind == yaml.AliasNode {
			return rewrite(original.Alias)
		}
		n := *original
		n.Content = make([]*yaml.Node, len(original.Content))
		for i, child := range original.Content {
			n.Content[i] = rewrite(child)
		}
		if n.Kind == yaml.ScalarNode {
			var free bool
			if n.Value, free = replace(n.Value, n.Style != 0); free {
				n.Tag = anyTag
			}
		}
		return &n
	}
	for _, document := range f.Documents {
		result.Documents = append(result.Documents, result.node(rewrite(document.yaml)))
	}
	return result
}

// Rewrite changes a scalar to this text, here and wherever an alias names it, and reports whether it differs.
func (n Node) Rewrite(change func(text string) string) bool {
	if n.Missing() || n.yaml.Kind != yaml.ScalarNode {
		return false
	}
	text := change(n.yaml.Value)
	if text == n.yaml.Value {
		return false
	}
	n.yaml.Value, n.yaml.Tag = text, "!!str"
	return true
}

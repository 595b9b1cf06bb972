package document

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Marshal writes a value as YAML, by its yaml tags. The value must be one that YAML can hold.
func Marshal(value any) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// YAML writes the value again, with its aliases written out and without its comments.
func (n Node) YAML() []byte { return Marshal(bare(n.yaml)) }

func bare(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return bare(n.Alias)
	}
	result := &yaml.Node{Kind: n.Kind, Value: n.Value, Style: n.Style &^ yaml.FlowStyle}
	if n.Style&yaml.TaggedStyle != 0 || n.ShortTag() == "!!null" {
		result.Tag = n.Tag
	}
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || strings.Contains(n.Value, "\n") {
		result.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range n.Content {
		result.Content = append(result.Content, bare(child))
	}
	return result
}

// Verbatim is text that [Marshal] writes so that it reads back the same. As a plain string, text of
// several lines would become a block, in which the encoder loses leading blanks and line breaks.
type Verbatim string

// MarshalYAML implements yaml.Marshaler.
func (v Verbatim) MarshalYAML() (any, error) {
	if v == "<<" || strings.ContainsAny(string(v), "\n\u2028\u2029") {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(v)}, nil
	}
	return string(v), nil
}

package secret

import "iter"

// node is what masking needs of a document.Node, whose package imports this one.
type node[N any] interface {
	IsMap() bool
	IsList() bool
	All() iter.Seq2[string, N]
	Items() []N
	Get(key string) N
	Text() string
	Rewrite(change func(string) string) bool
}

// MaskObject puts stand-ins into a document.Node that holds a Kubernetes object, or a patch of one. It replaces
// the environment variables and the data whose names suggest a secret, and applies [Mask] to all other text.
func MaskObject[N node[N]](n N) { maskObject(n, "", "") }

func maskObject[N node[N]](n N, parent, name string) {
	switch {
	case n.IsMap():
		for key, value := range n.All() {
			switch {
			case parent == "data":
				maskObject(value, key, key)
			case parent == "env" && key == "value" && !n.Get("name").IsMap() && !n.Get("name").IsList():
				maskObject(value, key, n.Get("name").Text())
			default:
				maskObject(value, key, "")
			}
		}
	case n.IsList():
		for _, item := range n.Items() {
			maskObject(item, parent, "")
		}
	default:
		n.Rewrite(func(text string) string { return Mask(name, text) })
	}
}

package source

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/squall/squall/sim/document"
)

// The keys of charmcraft.yaml that go into metadata.yaml as they are.
var metadataKeys = []string{
	"name", "summary", "description", "assumes", "charm-user", "containers", "devices", "extra-bindings", "peers",
	"provides", "requires", "resources", "storage", "subordinate", "terms",
}

// What metadata.yaml calls the links of charmcraft.yaml.
var linkKeys = map[string]string{
	"contact": "maintainers", "documentation": "docs", "issues": "issues", "source": "source", "website": "website",
}

// generate returns the files that charmcraft makes from charmcraft.yaml.
func generate(root document.Node) (tree, error) {
	generated := tree{}
	if !root.IsMap() {
		return generated, nil
	}
	metadata := map[string]*yaml.Node{}
	for key, value := range metadataOf(root) {
		var parsed yaml.Node
		if err := yaml.Unmarshal(value.YAML(), &parsed); err != nil || len(parsed.Content) != 1 {
			return nil, value.Problem(key + " cannot be written to " + metadataFile)
		}
		metadata[key] = parsed.Content[0]
	}
	generated[metadataFile] = document.Marshal(metadata)
	for _, key := range []string{"config", "actions"} {
		if value := root.Get(key); !value.Missing() {
			generated[key+".yaml"] = value.YAML()
		}
	}
	return generated, nil
}

func metadataOf(root document.Node) map[string]document.Node {
	metadata := map[string]document.Node{}
	add := func(key string, value document.Node) {
		if key != "" && !value.Missing() {
			metadata[key] = value
		}
	}
	for key, value := range root.All() {
		if slices.Contains(metadataKeys, key) {
			add(key, value)
		}
	}
	add("display-name", root.Get("title"))
	if links := root.Get("links"); links.IsMap() {
		for key, value := range links.All() {
			add(linkKeys[key], value)
		}
	}
	return metadata
}

package document

import (
	"bytes"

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

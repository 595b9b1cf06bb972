package manifest_test

import (
	"fmt"
	"log"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/manifest"
)

func ExampleRead() {
	file, err := document.Parse("m.yaml", []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: menu}}"))
	if err != nil {
		log.Fatal(err)
	}
	content, err := manifest.Read(file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sim.KeyOf(content.Objects[0]))
	// Output: configmap/menu
}

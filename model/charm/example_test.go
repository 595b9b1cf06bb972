package charm_test

import (
	"fmt"
	"log"

	"github.com/squall/squall/model/charm"
)

func ExampleParse() {
	c, err := charm.Parse("db", charm.Files{"metadata.yaml": []byte("name: db\nstorage: {data: {type: filesystem}}\n")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Name, c.Sidecar, len(c.Stores))
	// Output: db true 1
}

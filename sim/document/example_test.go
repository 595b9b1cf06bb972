package document_test

import (
	"fmt"
	"log"

	"github.com/squall/squall/sim/document"
)

func ExampleParse() {
	file, err := document.Parse("app.yaml", []byte("name: web\nscael: 3\n"))
	if err != nil {
		log.Fatal(err)
	}
	file.Root().OnlyKeys("name", "scale")
	fmt.Println(file.Err())
	// Output: app.yaml:2: unknown key "scael"; did you mean "scale"?
}

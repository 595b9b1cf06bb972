package defects_test

import (
	"fmt"
	"log"

	"github.com/squall/squall/model/defects"
)

func ExampleInSeries() {
	reported, err := defects.InSeries("2.8")
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range reported {
		fmt.Println(d.Name)
	}
	// Output:
	// unsorted-files
	// rbac-recreate
}

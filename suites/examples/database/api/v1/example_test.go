package v1_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/runtime"

	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

func Example() {
	scheme := runtime.NewScheme()
	if err := databasev1.AddToScheme(scheme); err != nil {
		log.Fatal(err)
	}
	kinds, _, err := scheme.ObjectKinds(&databasev1.Database{})
	fmt.Println(kinds[0].Kind, err)
	// Output: Database <nil>
}

package kind_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/squall/squall/sim/kind"
)

func ExampleNamed() {
	k := kind.Named("sts")
	fmt.Println(k.Kind, k.Resource, k == kind.Of(&appsv1.StatefulSet{}))
	// Output: StatefulSet statefulsets true
}

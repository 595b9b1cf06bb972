package secret_test

import (
	"fmt"

	"github.com/squall/squall/sim/secret"
)

func ExampleMask() {
	fmt.Println(secret.Mask("greeting", "hello"), secret.Mask("password", "hello") == secret.StandIn("hello"))
	// Output: hello true
}

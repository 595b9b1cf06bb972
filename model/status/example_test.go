package status_test

import (
	"fmt"

	"github.com/squall/squall/model/status"
)

func ExampleModel_Apply() {
	m := status.NewModel()
	m.Apply(status.Application{Name: "web", Life: status.Alive, Scale: 2})
	m.Apply(status.Unit{Application: "web", Number: 0, Life: status.Alive})
	fmt.Println(m.Units("web")[0].Name())
	// Output: web/0
}

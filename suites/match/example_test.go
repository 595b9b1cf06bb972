package match_test

import (
	"context"
	"fmt"
	"log"

	"github.com/onsi/gomega"

	"github.com/squall/squall/suites"
	"github.com/squall/squall/suites/match"
)

func Example() {
	outcome, err := suites.Story{Steps: []string{"juju deploy webapp -n 2"}}.Play(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	// In a test: Expect(outcome).To(And(Pass(), HaveUnits("webapp", 0, 1)))
	fmt.Println(gomega.And(match.Pass(), match.HaveUnits("webapp", 0, 1)).Match(outcome))
	// Output: true <nil>
}

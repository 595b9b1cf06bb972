package host_test

import (
	"fmt"
	"net/http/httptest"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/host"
)

func ExampleHandler() {
	w := sim.New(sim.Options{Seed: 1})
	defer w.Close()
	_, err := cluster.Start(w)
	if err != nil {
		panic(err)
	}
	api := host.Handler(w, sim.Identity{Name: "me", Role: sim.User})
	for _, name := range []string{"default", "other"} {
		answer := httptest.NewRecorder()
		api.ServeHTTP(answer, httptest.NewRequest("GET", "/api/v1/namespaces/"+name, nil))
		fmt.Println(name, answer.Code)
	}
	// Output:
	// default 200
	// other 404
}

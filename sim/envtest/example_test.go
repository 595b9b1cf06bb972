package envtest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/squall/squall/sim/envtest"
)

// It needs the binaries that KUBEBUILDER_ASSETS names. The config of controller-runtime's own envtest does as well.
func ExampleRunControllers() {
	server, err := envtest.Start(envtest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = server.Stop() }()
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Second)
	defer stop()
	// Until ctx ends, workloads get pods, claims get volumes, and garbage is collected.
	fmt.Println(envtest.RunControllers(ctx, server.Config()))
}

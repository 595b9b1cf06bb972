package properties_test

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim"
)

func TestTheKubeconfigFlagIsLeftToTheController(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	must(t, err)
	linked := strings.Fields(string(packages))
	if !slices.Contains(linked, "sigs.k8s.io/controller-runtime/pkg/client") {
		t.Fatalf("go list gave %s", packages)
	}
	if slices.Contains(linked, "sigs.k8s.io/controller-runtime/pkg/client/config") {
		t.Error("properties links the package that defines the flag")
	}
}

// ownCluster stands for the user's, and returns its kubeconfig.
func ownCluster(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the user's own cluster got %s %s", r.Method, r.URL)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "config")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"own": {Server: server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"own": {Cluster: "own"}}, CurrentContext: "own",
	}, path))
	return path
}

func TestGetConfigFindsTheSimulatedCluster(t *testing.T) {
	own := ownCluster(t)
	t.Setenv("KUBECONFIG", own)
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	t.Setenv("KUBERNETES_SERVICE_PORT", "1")
	must(t, flag.Set("kubeconfig", own))
	t.Cleanup(func() { must(t, flag.Set("kubeconfig", "")) })
	create := func(ctx context.Context, name string) error {
		if _, err := rest.InClusterConfig(); !errors.Is(err, rest.ErrNotInCluster) {
			return errors.Join(errors.New("the pod's own cluster is in reach"), err)
		}
		config, err := ctrl.GetConfig()
		if err != nil {
			return err
		}
		c, err := client.New(config, client.Options{})
		if err != nil {
			return err
		}
		return c.Create(ctx, source(name, ""))
	}
	program := func(name string) func(context.Context, *rest.Config) error {
		return func(ctx context.Context, _ *rest.Config) error {
			done := make(chan error)
			go func() { done <- create(ctx, name) }()
			return <-done
		}
	}
	writers := map[string]string{}
	script := start(t, properties.Subject{
		Start: program("first"), Others: map[string]func(context.Context, *rest.Config) error{"other": program("second")},
		Prepare: func(c *properties.Cluster) error {
			c.World().Observe(func(e sim.Event) {
				if change, ok := e.Fact.(sim.Change); ok && e.By.Role == sim.Subject {
					writers[change.Object().(*corev1.ConfigMap).Name] = e.By.Name
				}
			})
			return nil
		},
	})
	must(t, script.Settle())
	mustSay(t, create(t.Context(), "third"), "Cluster.Config")
	must(t, script.Stop())
	if len(writers) != 2 || writers["first"] != "controller" || writers["second"] != "other" {
		t.Errorf("the writers are %v", writers)
	}
	if os.Getenv("KUBECONFIG") != own || flag.Lookup("kubeconfig").Value.String() != own || os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		t.Error("the user's settings were not put back")
	}
}

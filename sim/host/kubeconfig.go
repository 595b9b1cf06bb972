package host

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/squall/squall/sim/internal/remote"
)

// kubeconfig leads to the simulated cluster. A file cannot name a transport, but its auth provider can replace one.
// client-go reads the user only of a server with TLS.
const kubeconfig = `{
"apiVersion": "v1", "kind": "Config", "current-context": "squall",
"contexts": [{"name": "squall", "context": {"cluster": "squall", "user": "squall"}}],
"clusters": [{"name": "squall", "cluster": {"server": "https://cluster.squall.invalid"}}],
"users": [{"name": "squall", "user": {"auth-provider": {"name": "squall"}}}]
}`

var errNoProcess = errors.New("while Squall runs a controller, the default kubeconfig is for that controller's " +
	"goroutines alone: a test reaches the simulated cluster through Cluster.Config")

func init() {
	utilruntime.Must(rest.RegisterAuthProviderPlugin("squall",
		func(string, map[string]string, rest.AuthProviderConfigPersister) (rest.AuthProvider, error) {
			return provider{currentProcess()}, nil
		}))
}

// provider sends each request as the process that makes it, or else as the one that made the client.
type provider struct{ maker *process }

func (provider) Login() error { return nil }

func (p provider) WrapTransport(rt http.RoundTripper) http.RoundTripper {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		sender := cmp.Or(currentProcess(), p.maker)
		if sender == nil {
			return nil, errNoProcess
		}
		return sender.dialGateway(ctx, network, address)
	}
	return cmp.Or[http.RoundTripper](remote.Redirect(rt, dial), p)
}

func (p provider) RoundTrip(r *http.Request) (*http.Response, error) {
	sender := cmp.Or(currentProcess(), p.maker)
	if sender == nil {
		return nil, errNoProcess
	}
	return sender.RoundTrip(r)
}

// redirection counts the runs under way, which overlap where there are scripts.
var redirection struct {
	sync.Mutex
	runs int
	undo []func()
}

// RedirectKubeconfig makes the usual ways to find a cluster, such as ctrl.GetConfig, find the simulated one and
// never the user's own, until restore is called.
func RedirectKubeconfig() (restore func(), err error) {
	r := &redirection
	r.Lock()
	defer r.Unlock()
	if r.runs == 0 {
		if r.undo, err = redirect(); err != nil {
			return nil, fmt.Errorf("writing a kubeconfig for the controller: %w", err)
		}
	}
	r.runs++
	return func() {
		r.Lock()
		defer r.Unlock()
		if r.runs--; r.runs == 0 {
			for _, undo := range r.undo {
				undo()
			}
		}
	}, nil
}

func redirect() (undo []func(), err error) {
	file, err := os.CreateTemp("", "squall-kubeconfig-")
	if err != nil {
		return nil, err
	}
	path, home := file.Name(), clientcmd.RecommendedHomeFile
	_, err = file.WriteString(kubeconfig)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	clientcmd.RecommendedHomeFile = path
	undo = []func(){
		func() { _ = os.Remove(path) }, // It holds nothing of value.
		func() { clientcmd.RecommendedHomeFile = home },
		setVariable(clientcmd.RecommendedConfigPathEnvVar, path),
		// A test that runs in a pod must not find that pod's cluster.
		setVariable("KUBERNETES_SERVICE_HOST", ""),
	}
	if given := flag.Lookup("kubeconfig"); given != nil {
		before := given.Value.String()
		_ = given.Value.Set(path) // Such a flag takes any path.
		undo = append(undo, func() { _ = given.Value.Set(before) })
	}
	return undo, nil
}

// setVariable drops errors, which only a malformed name causes.
func setVariable(name, value string) (undo func()) {
	before, wasSet := os.LookupEnv(name)
	_ = os.Setenv(name, value)
	if wasSet {
		return func() { _ = os.Setenv(name, before) }
	}
	return func() { _ = os.Unsetenv(name) }
}

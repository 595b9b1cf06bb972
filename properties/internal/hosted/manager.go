package hosted

import (
	"context"
	"net/http"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/squall/squall/properties/internal/rights"
	"github.com/squall/squall/sim/host"
)

// Scheme returns client-go's types and those that the functions add.
func Scheme(add ...func(*runtime.Scheme) error) *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	for _, f := range add {
		utilruntime.Must(f(scheme))
	}
	return scheme
}

// ManagerOptions returns options under which a manager can run in the process whose context this takes.
func ManagerOptions(ctx context.Context, options manager.Options) manager.Options {
	options.Metrics.BindAddress, options.HealthProbeBindAddress, options.PprofBindAddress = "0", "0", "0"
	options.Controller.SkipNameValidation = new(true)
	options.WebhookServer, options.Logger = WebhookServer(ctx), logr.FromContextOrDiscard(ctx)
	if options.LeaderElectionNamespace == "" {
		options.LeaderElectionNamespace, _ = ctx.Value(homeKey{}).(string)
	}
	if options.BaseContext == nil {
		options.BaseContext = func() context.Context { return context.WithoutCancel(ctx) }
	}
	newCache := options.NewCache
	if newCache == nil {
		newCache = cache.New
	}
	options.NewCache = func(config *rest.Config, o cache.Options) (cache.Cache, error) {
		c, err := newCache(config, o)
		return mortalCache{c, ctx}, err
	}
	return options
}

// mortalCache lets a manager end that is killed while its cache fills. controller-runtime would
// spin until it was full, which it never will be, and so stop the clock.
type mortalCache struct {
	cache.Cache
	process context.Context
}

func (c mortalCache) WaitForCacheSync(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.process, cancel)()
	return c.Cache.WaitForCacheSync(ctx) || c.process.Err() != nil
}

// WebhookServer returns where the process whose context this takes registers its webhooks.
func WebhookServer(ctx context.Context) webhook.Server {
	if mux := host.Webhooks(ctx); mux != nil {
		return webhookServer{mux}
	}
	panic("properties.WebhookServer needs the context that Subject.Start is given")
}

type webhookServer struct{ mux *http.ServeMux }

func (s webhookServer) Register(path string, hook http.Handler) { s.mux.Handle(path, hook) }
func (s webhookServer) WebhookMux() *http.ServeMux              { return s.mux }
func (webhookServer) NeedLeaderElection() bool                  { return false }
func (webhookServer) StartedChecker() healthz.Checker           { return healthz.Ping }

func (webhookServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// manager returns the program that runs a Setup. policy may be nil.
func (s *Subject) manager(v Version, policy *rights.Policy) startFunc {
	return func(ctx context.Context, config *rest.Config) error {
		options := manager.Options{Scheme: v.Scheme, LeaderElection: s.Replicas > 0, LeaderElectionID: mainProgram}
		// A main whose roles hold only in some namespaces watches only those.
		if policy != nil && len(policy.Confined) > 0 {
			options.Cache.DefaultNamespaces = map[string]cache.Config{}
			for _, namespace := range policy.Confined {
				options.Cache.DefaultNamespaces[namespace] = cache.Config{}
			}
		}
		m, err := manager.New(config, ManagerOptions(ctx, options))
		if err == nil {
			err = v.Setup(m)
		}
		if err != nil {
			return err
		}
		return m.Start(ctx)
	}
}

package properties

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/squall/squall/properties/internal/hosted"
)

// Scheme returns client-go's types and those that the functions add, such as an API package's AddToScheme. It panics if one fails.
func Scheme(add ...func(*runtime.Scheme) error) *runtime.Scheme {
	return hosted.Scheme(add...)
}

// ManagerOptions returns options under which a manager can run in [Subject.Start], whose context this takes:
// it opens no port, can be made more than once, serves its webhooks in process, and logs to the trace.
func ManagerOptions(ctx context.Context, options manager.Options) manager.Options {
	return hosted.ManagerOptions(ctx, options)
}

// WebhookServer returns where [Subject.Start], whose context this takes, registers admission and conversion
// webhooks. The API server calls them by the path in their configuration, for as long as the process lives.
func WebhookServer(ctx context.Context) webhook.Server {
	return hosted.WebhookServer(ctx)
}

// The example operator, as it would run in a cluster.
package main

import (
	"errors"
	"log"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
	"github.com/squall/squall/suites/examples/database/internal/controller"
	"github.com/squall/squall/suites/examples/database/internal/webhook"
)

func main() {
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), databasev1.AddToScheme(scheme)); err != nil {
		return err
	}
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	reconciler := &controller.DatabaseReconciler{Client: manager.GetClient()}
	if err := errors.Join(reconciler.SetupWithManager(manager), webhook.SetupDatabaseWebhookWithManager(manager)); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

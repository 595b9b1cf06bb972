package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/suites/internal/snapshot"
)

type serve struct {
	run
	at int
}

func serveCommand() *cobra.Command {
	s := &serve{}
	cmd := &cobra.Command{
		Use:   "serve SCENARIO",
		Short: "Serve the cluster as it was at one event of a run, for kubectl",
		Long: "Plays a scenario or a run folder, and serves its cluster read-only on loopback until Ctrl-C. It prints the\n" +
			"path of a kubeconfig. Events are numbered from 1, as in trace.jsonl and report.html.",
		Example: "  squall serve out/no-churn-9f2c41d0 --at 120\n  kubectl --kubeconfig PATH get pods",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return s.serve(cmd.Context(), paths) },
	}
	s.define(cmd)
	for _, name := range []string{"out", "format", "known", "backend"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	cmd.Flags().IntVar(&s.at, "at", 0, "the `event` after which to look (default: the last)")
	return cmd
}

func (s *serve) serve(ctx context.Context, paths []string) error {
	if s.given("out") || s.given("format") || s.given("known") || s.given("backend") {
		return errors.New("serve takes none of --out, --format, --known and --backend")
	}
	scenarios, override, err := s.prepare(ctx, paths)
	if err != nil {
		return err
	}
	if len(scenarios) > 1 {
		return fmt.Errorf("%s holds %d scenarios: name one", paths[0], len(scenarios))
	}
	summary := report.New(s.seed)
	played, _, err := s.playOnly(ctx, scenarios[0].kept, override, summary)
	if err != nil {
		return broken(err)
	}
	complain(s.cmd.ErrOrStderr(), "warning", summary.Warnings...)
	events := played.Recording.Events
	if !s.given("at") {
		s.at = len(events)
	}
	if s.at < 1 || s.at > len(events) {
		return fmt.Errorf("--at must be from 1 to %d, the events of this run", len(events))
	}
	return broken(s.listen(ctx, events[:s.at]))
}

func (s *serve) listen(ctx context.Context, events []sim.Event) error {
	handler, err := snapshot.Handler(events)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "squall-serve-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	const name = "squall"
	path, config := filepath.Join(dir, "kubeconfig"), clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {Server: "http://" + listener.Addr().String()}},
		Contexts: map[string]*clientcmdapi.Context{name: {Cluster: name, Namespace: status.ModelName}}, CurrentContext: name,
	}
	if err := clientcmd.WriteToFile(config, path); err != nil {
		return errors.Join(err, listener.Close())
	}
	complain(s.cmd.ErrOrStderr(), "note", fmt.Sprintf("serving the cluster after event %d (%s) until Ctrl-C. Try: %s",
		len(events), events[len(events)-1].Fact, report.CommandLine("kubectl", "--kubeconfig", path, "get", "pods")))
	_, _ = fmt.Fprintln(s.cmd.OutOrStdout(), path)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

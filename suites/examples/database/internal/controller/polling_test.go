package controller

// This file also compiles at the release 0c675fd, which is the benchmark's baseline.

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
	"github.com/squall/squall/suites/internal/benchtest"
)

var (
	pollingDisable = flag.String("polling-disable", "", "an invariant that TestPolling leaves out")
	pollingVariant = flag.String("polling", "", "the variant that TestPolling searches")
	pollingRuns    = flag.Int("polling-runs", 100, "how many runs each search of BenchmarkOperatorPolling makes")
)

// pollers are the usual ways to poll.
var pollers = map[string]func() properties.Subject{
	"cache":   func() properties.Subject { return operator(pollsItsCache) },
	"status":  func() properties.Subject { return operator(writesItsStatus) },
	"rewrite": func() properties.Subject { return operator(rewritesAll) },
	"often":   func() properties.Subject { return operator(pollsOften) },
	"busy":    func() properties.Subject { return operator(rewritesOften) },
	"leader":  func() properties.Subject { return elected(operator(writesItsStatus)) },
}

// pollsItsCache looks at each database every 30 s. While nothing changes, it sends no request.
func pollsItsCache(r *DatabaseReconciler) reconcile.Func { return polls(r, 30*time.Second) }

// writesItsStatus also ends each pass with a write of the status, changed or not.
func writesItsStatus(r *DatabaseReconciler) reconcile.Func {
	return polls(r, 30*time.Second, r.writeStatus)
}

// pollsOften does that every 5 s.
func pollsOften(r *DatabaseReconciler) reconcile.Func { return polls(r, 5*time.Second, r.writeStatus) }

func (r *DatabaseReconciler) writeStatus(ctx context.Context, db *databasev1.Database) error {
	return r.Status().Update(ctx, db)
}

// rewritesAll also writes each object that it owns, without asking whether that differs.
func rewritesAll(r *DatabaseReconciler) reconcile.Func { return rewrites(r, 30*time.Second) }

// rewritesOften does that every 5 s.
func rewritesOften(r *DatabaseReconciler) reconcile.Func { return rewrites(r, 5*time.Second) }

func rewrites(r *DatabaseReconciler, period time.Duration) reconcile.Func {
	return polls(r, period, func(ctx context.Context, db *databasev1.Database) error {
		for _, o := range []client.Object{credentials(db), configuration(db), statefulSet(db)} {
			if err := r.ensure(ctx, db, o); err != nil {
				return err
			}
			if err := r.Update(ctx, o); err != nil {
				return err
			}
		}
		return r.writeStatus(ctx, db)
	})
}

func polls(r *DatabaseReconciler, period time.Duration, more ...step) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		var result ctrl.Result
		again := func(context.Context, *databasev1.Database) error {
			result.RequeueAfter = period
			return nil
		}
		steps := []step{r.ensureSettings, r.ensureSchema, r.ensureStatefulSet, r.updateStatus}
		_, err := r.run(ctx, request, append(append(steps, more...), again)...)
		return result, err
	}
}

// elected has the manager renew a Lease every 2 s, as one does that is deployed from kubebuilder's files.
func elected(s properties.Subject) properties.Subject {
	setup := s.Setup
	s.Setup = nil
	s.Start = func(ctx context.Context, config *rest.Config) error {
		m, err := ctrl.NewManager(config, properties.ManagerOptions(ctx, ctrl.Options{
			Scheme: s.Scheme, LeaderElection: true, LeaderElectionID: "database", LeaderElectionNamespace: "default",
		}))
		if err == nil {
			err = setup(m)
		}
		if err != nil {
			return err
		}
		return m.Start(ctx)
	}
	return s
}

// It is the benchmark's child process, since a bubble needs a *testing.T.
func TestPolling(t *testing.T) {
	if pollers[*pollingVariant] == nil {
		t.Skip("-polling names no variant")
	}
	subject := pollers[*pollingVariant]()
	subject.Steps = subject.Steps[:3] // The baseline has no more.
	subject.Runs, subject.Disable = *pollingRuns, strings.Fields(*pollingDisable)
	properties.Check(t, subject)
}

// BenchmarkOperatorPolling takes turns with SQUALL_BASELINE, a build of these tests that lies in its own package's folder.
func BenchmarkOperatorPolling(b *testing.B) {
	for _, variant := range slices.Sorted(maps.Keys(pollers)) {
		b.Run(variant, func(b *testing.B) {
			what := "polling, " + variant + ": "
			ours := runsPerCPUSecond(b, os.Args[0], ".", "-polling", variant)
			benchtest.Note(what+"runs for each CPU-second", ours)
			baseline := os.Getenv("SQUALL_BASELINE")
			if baseline == "" {
				return
			}
			theirs := runsPerCPUSecond(b, baseline, filepath.Dir(baseline), "-polling", variant)
			benchtest.Note(what+"the baseline's", theirs)
			benchtest.AtLeast(what+"speed against the baseline", ours/theirs, 5, 10)
			// The baseline plays no fresh starts.
			alike := runsPerCPUSecond(b, os.Args[0], ".", "-polling", variant, "-polling-disable", "as-asked")
			benchtest.Note(what+"the same, without as-asked", alike/theirs)
		})
	}
}

func runsPerCPUSecond(b *testing.B, program, dir string, args ...string) float64 {
	search := exec.Command(program, append(args, "-test.run=^TestPolling$", fmt.Sprint("-polling-runs=", *pollingRuns))...)
	search.Dir = dir
	output, err := search.CombinedOutput()
	if err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return float64(*pollingRuns) / (search.ProcessState.UserTime() + search.ProcessState.SystemTime()).Seconds()
}

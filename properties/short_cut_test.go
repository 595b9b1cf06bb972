package properties_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

// everyHalfMinute has a copier poll, and do something at each pass.
func everyHalfMinute(do func(context.Context, client.Client, *corev1.ConfigMap) error) hook {
	return func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		return ctrl.Result{RequeueAfter: 30 * time.Second}, do(ctx, c, m)
	}
}

func nothing(context.Context, client.Client, *corev1.ConfigMap) error { return nil }

// fewRuns has run 0 with the full wait, and two without.
func fewRuns(s properties.Subject) properties.Subject {
	s.Runs = 3
	return s
}

func mustPass(t *testing.T, s properties.Subject) (summary *report.Summary, text string) {
	t.Helper()
	summary, err := properties.Explore(t, s)
	must(t, err)
	var written strings.Builder
	must(t, summary.WriteText(&written))
	return summary, written.String()
}

// withOther adds a program that reads an object after each of its delays.
func withOther(s properties.Subject, delay func(n int) time.Duration) properties.Subject {
	s.Others = map[string]func(context.Context, *rest.Config) error{"other": func(ctx context.Context, config *rest.Config) error {
		c, err := kubernetes.NewForConfig(config)
		for n := 0; err == nil && ctx.Err() == nil; n++ {
			select {
			case <-ctx.Done():
			case <-time.After(delay(n)):
				_, _ = c.CoreV1().Namespaces().Get(ctx, "default", metav1.GetOptions{})
			}
		}
		return err
	}}
	return s
}

func withElection(s properties.Subject) properties.Subject {
	setup := s.Setup
	s.Setup, s.Start = nil, func(ctx context.Context, config *rest.Config) error {
		m, err := ctrl.NewManager(config, properties.ManagerOptions(ctx, ctrl.Options{
			LeaderElection: true, LeaderElectionID: "lock", LeaderElectionNamespace: "default",
		}))
		if err != nil {
			return err
		}
		return errors.Join(setup(m), m.Start(ctx))
	}
	return s
}

func TestOnlyACycleThatChangesNothingIsCutShort(t *testing.T) {
	patch := func(text func() string) hook {
		return everyHalfMinute(func(ctx context.Context, c client.Client, m *corev1.ConfigMap) error {
			before := m.DeepCopy()
			metav1.SetMetaDataAnnotation(&m.ObjectMeta, "beat", text())
			return client.IgnoreNotFound(c.Patch(ctx, m, client.MergeFrom(before)))
		})
	}
	heartbeat := copier(t, patch(func() string { return time.Now().Truncate(10 * time.Second).String() }))
	heartbeat.Ignore = []string{".metadata.annotations.beat"}
	unhurried := copier(t, everyHalfMinute(nothing))
	unhurried.FullWait = true
	for name, c := range map[string]struct {
		subject properties.Subject
		cut     bool
	}{
		"from the cache":      {copier(t, everyHalfMinute(nothing)), true},
		"writes of the same":  {copier(t, patch(func() string { return "same" })), true},
		"heartbeats":          {heartbeat, true},
		"a Lease":             {withElection(copier(t, nil)), true},
		"a loop of its own":   {withOther(copier(t, nil), func(int) time.Duration { return 45 * time.Second }), true},
		"with FullWait":       {unhurried, false},
		"nothing that recurs": {copier(t, nil), false},
	} {
		t.Run(name, func(t *testing.T) {
			summary, text := mustPass(t, fewRuns(c.subject))
			if strings.Contains(text, "cut short") != c.cut || len(summary.Warnings) > 0 {
				t.Errorf("want waits cut short: %t, and no warning, and got %q in:\n%s", c.cut, summary.Warnings, text)
			}
		})
	}
}

func TestAWaitThatWasTooShortFailsNothing(t *testing.T) {
	// It is ready only two minutes after its creation, and nothing shows that it is counting.
	s := fewRuns(copier(t, everyHalfMinute(func(ctx context.Context, c client.Client, m *corev1.ConfigMap) error {
		if m.Data["aged"] != "" || time.Since(m.CreationTimestamp.Time) < 2*time.Minute {
			return nil
		}
		m.Data["aged"] = "yes"
		return client.IgnoreNotFound(c.Update(ctx, m))
	})))
	s.Ready = func(_ *properties.Cluster, o client.Object) error {
		if o.(*corev1.ConfigMap).Data["aged"] == "" {
			return errors.New("too young")
		}
		return nil
	}
	mustPass(t, s)

	s.Ready = isCopied
	s.Disable = []string{"same-end-state"}
	summary, _ := mustPass(t, s)
	mustSay(t, errors.New(strings.Join(summary.Warnings, "\n")), "ConfigMap modified by controller", "FullWait")
}

func TestHarmThatComesLateIsFoundAndShrunk(t *testing.T) {
	s := copier(t, everyHalfMinute(func(_ context.Context, _ client.Client, m *corev1.ConfigMap) error {
		if time.Since(m.CreationTimestamp.Time) > 5*time.Minute {
			panic("expired")
		}
		return nil
	}))
	if f := mustFind(t, s, "no-panic"); f.Run != 0 || len(f.Steps) != 1 {
		t.Errorf("want one step of run 0, and got %q of run %d", f.Steps, f.Run)
	}
}

func TestAFindingOfABriefRunReplaysWithTheFullWait(t *testing.T) {
	s := copier(t, everyHalfMinute(nothing))
	s.Promises = []properties.Promise{properties.WhenSettled("not-bad", "No value is bad", func(c *properties.Cluster) error {
		to := &corev1.Secret{}
		err := c.Get(context.Background(), client.ObjectKey{Namespace: "default", Name: "a"}, to)
		if err == nil && string(to.Data["value"]) == "bad" {
			return errors.New("it is bad")
		}
		return nil
	})}
	s.Seed = 2
	f := mustFind(t, s, "not-bad")
	if f.Run == 0 || len(f.Steps) != 2 {
		t.Errorf("want two steps of a later run, and got %q of run %d", f.Steps, f.Run)
	}
	waited := f.Recording.Events[len(f.Recording.Events)-1].At
	if waited < s.Quiet {
		t.Errorf("the recording ends after %s", waited)
	}
}

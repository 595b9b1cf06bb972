package properties_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/host"
)

func TestWhatCanBeEndedIsFoundWithItsStackAndShrunk_Long(t *testing.T) {
	for _, c := range []struct {
		name, invariant, says string
		do                    func(ctx context.Context, c client.Client)
	}{
		{"a panic in Reconcile", "no-panic", "controller panicked: boom", func(context.Context, client.Client) { panic("boom") }},
		{"a panic under HandleCrash", "no-panic", "controller panicked: boom", func(ctx context.Context, _ client.Client) {
			go wait.UntilWithContext(ctx, func(context.Context) { panic("boom") }, time.Second)
		}},
		{"a loop of requests", "no-hot-loop", "sent delete of pod/none 100 times", func(ctx context.Context, c client.Client) {
			pod := &corev1.Pod{}
			for pod.Name, pod.Namespace = "none", "default"; ctx.Err() == nil; {
				_ = c.Delete(ctx, pod)
			}
		}},
		{"a channel that nobody sends on", "no-deadlock", "blocked for good", func(context.Context, client.Client) { <-make(chan bool) }},
		{"a goroutine that ignores its context", "no-leaks", "runs on after", func(context.Context, client.Client) {
			go func() {
				for range time.Tick(time.Minute) {
					continue
				}
			}()
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			found := mustFind(t, copier(t, whenBad(c.do)), c.invariant, c.says, "Replay: SQUALL_REPLAY=")
			active := slices.DeleteFunc(slices.Clone(found.Steps), func(s string) bool { return s == "settle" || strings.HasPrefix(s, "wait") })
			if !slices.Equal(active, []string{"create configmap/a", "set configmap/a bad"}) || !strings.Contains(found.Stack, "goroutines_test.go") {
				t.Errorf("steps %q, stack:\n%s", found.Steps, found.Stack)
			}
		})
	}
}

// A manager cancels its controllers some time after its own context has ended.
func TestAKilledProcessThatRetriesAtOnceCanBeStopped(t *testing.T) {
	refusals := 0
	subject := copier(t, whenBad(func(ctx context.Context, c client.Client) {
		for ctx.Err() == nil && refusals < 1000 {
			if err := c.Delete(context.WithoutCancel(ctx), source("none", "")); errors.Is(err, syscall.ECONNREFUSED) {
				refusals++
			}
		}
	}))
	subject.Disable = []string{"no-hot-loop"}
	cluster, err := properties.Start(t, subject)
	must(t, err)
	must(t, cluster.Do("create configmap/a", "settle", "set configmap/a bad", "wait 1s", "delete configmap/a", "fault reboot controller", "settle"))
	must(t, cluster.Stop())
	if refusals < 1 || refusals > 2 {
		t.Errorf("the killed process was refused %d times before its context ended, and should have been once or twice", refusals)
	}
}

func TestWhatStopsTheClockIsFoundWithItsStack(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = listener.Close() }()
	var released atomic.Bool
	defer released.Store(true)
	outside := make(chan bool)
	for _, c := range []struct {
		name, invariant, says string
		do                    func(ctx context.Context, c client.Client)
	}{
		{"a mutex that is locked twice", "no-deadlock", "sync.(*Mutex).Lock", func(context.Context, client.Client) {
			var mutex sync.Mutex
			for range 2 {
				mutex.Lock()
			}
		}},
		{"a channel from outside", "no-deadlock", "made outside the simulation", func(context.Context, client.Client) { <-outside }},
		{"a socket", "no-sockets", "waits on a real socket", func(context.Context, client.Client) { _, _ = listener.Accept() }},
		{"a loop that never waits", "no-hot-loop", "runs without ever waiting", func(context.Context, client.Client) {
			for !released.Load() {
				continue
			}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := copier(t, whenBad(c.do))
			s.Stall = 3 * time.Second
			found := mustFind(t, s, c.invariant, c.says, "set configmap/a bad")
			if _, err := os.Stat(filepath.Join(found.Dir, "scenario.yaml")); err != nil || !strings.Contains(found.Stack, "goroutines_test.go") {
				t.Errorf("%v, stack:\n%s", err, found.Stack)
			}
		})
	}
}

func TestAMutexHeldOverARequestNeedsTheSeededRuntime(t *testing.T) {
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		var mutex sync.Mutex
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() {
				mutex.Lock()
				defer mutex.Unlock()
				_ = c.Update(ctx, m.DeepCopy(), client.DryRunAll)
			})
		}
		both.Wait()
		return ctrl.Result{}, nil
	})
	s.Runs, s.Stall = 3, 3*time.Second
	if host.Seeded() {
		properties.Check(t, s)
	} else {
		mustFind(t, s, "no-deadlock", "which only squall test can run")
	}
}

func TestACrashOfTheProcessShowsItsSteps(t *testing.T) {
	const role = "SQUALL_TEST_CRASH"
	if os.Getenv(role) != "" {
		properties.Check(t, copier(t, whenBad(func(context.Context, client.Client) { go func() { panic("boom") }() })))
		return
	}
	out := t.TempDir()
	crash := func(environment ...string) string {
		command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env = append(append(os.Environ(), role+"=1", "TMPDIR="+t.TempDir(), "SQUALL_OUT="+out), environment...)
		output, err := command.CombinedOutput()
		_, said, _ := strings.Cut(string(output), "VIOLATION of no-panic")
		for _, text := range []string{"panic: boom", "set configmap/a bad", "goroutines_test.go", "Replay: SQUALL_REPLAY="} {
			if err == nil || !strings.Contains(said, text) {
				t.Fatalf("want a failure with %q, got %v:\n%s", text, err, output)
			}
		}
		return said
	}
	crash()
	crash("SQUALL_REPLAY=" + filepath.Join(out, t.Name(), "crash"))
}

func TestAStrayTimerChangesNoLaterChoice(t *testing.T) {
	if !host.Seeded() {
		t.Skip("choices are seeded only under squall test")
	}
	drawsWith := func(stray bool) (draws []int) {
		script := start(t, copier(t, func(context.Context, client.Client, *corev1.ConfigMap) (ctrl.Result, error) {
			if stray && len(draws) == 0 {
				time.AfterFunc(1234*time.Millisecond, func() {})
			}
			draws = append(draws, rand.Int())
			return ctrl.Result{RequeueAfter: time.Minute}, nil
		}))
		must(t, script.Do("create configmap/a", "wait 5m"))
		must(t, script.Stop())
		return draws
	}
	with, without := drawsWith(true), drawsWith(false)
	if !slices.Equal(with, without) || len(slices.Compact(slices.Sorted(slices.Values(with)))) < 5 {
		t.Errorf("with the timer: %v\nwithout: %v", with, without)
	}
}

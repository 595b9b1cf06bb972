package subjects

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	lwsv1 "sigs.k8s.io/lws/api/leaderworkerset/v1"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
)

var confirm = flag.Bool("confirm", false, "also play each finding on a real control plane")

// lag is stale-read for one kind, which makes certain what the search found by luck.
var lag = properties.Fault("lag", func(c *properties.Cluster, resource string) error {
	const length = 20 * time.Second
	w := c.World()
	end := w.Now() + length
	w.ExtendFaults(length)
	w.After(length, w.LagWatches(func(watch *sim.Watch) time.Duration {
		if watch.Identity().Role != sim.Subject || watch.Kind() != kind.Named(resource) {
			return 0
		}
		return end - w.Now()
	}))
	return nil
}, "pods", "jobs")

// slowCollector holds up Squall's garbage collector, which is quicker than the real one. That one it cannot reach.
const slowCollector = "fault etcd-timeout --on delete/persistentvolumeclaims --outcome lost"

// sameHash fails a script if the hash of vllm's template is not the one that it first saw.
func sameHash() properties.Step {
	var first string
	return properties.Action("same-hash", func(c *properties.Cluster, _ struct{}) error {
		set := &appsv1.StatefulSet{}
		err := c.Get(context.Background(), client.ObjectKey{Namespace: "default", Name: "vllm"}, set)
		if first = cmp.Or(first, set.Labels[lwsv1.RevisionKey]); err == nil && first != set.Labels[lwsv1.RevisionKey] {
			return errors.New("the same spec has another hash")
		}
		return err
	})
}

const (
	rayCluster = "raycluster/raycluster-kuberay"
	scaleRay   = "set " + rayCluster + " '.spec.workerGroupSpecs[0].replicas' "
	hostsOfRay = "set " + rayCluster + " '.spec.workerGroupSpecs[0].numOfHosts' "
)

// kubeRayByConvention is ready as any other controller's object is.
func kubeRayByConvention(t *testing.T) properties.Subject {
	s := kubeRay(t)
	s.Ready = nil
	return s
}

// switchedOff switches a part of the RayCluster on and off, and then expects an object of that part to be gone.
func switchedOff(path, object string) []string {
	set := "set " + rayCluster + " " + path
	return []string{"create " + rayCluster, set + " true", "settle", set + " false", "settle", "expect " + object + " .metadata.name="}
}

// onTwoHosts takes steps on a RayCluster whose workers have all been made for replicas of two hosts.
func onTwoHosts(steps ...string) []string {
	suspend := "set " + rayCluster + " .spec.suspend "
	return append([]string{"create " + rayCluster, suspend + "true", "settle", hostsOfRay + "2", suspend + "false", "settle"}, steps...)
}

func TestFindings(t *testing.T) {
	for _, finding := range []struct {
		name    string
		subject func(*testing.T) properties.Subject
		// excused says that the steps pass through an error that another finding is about.
		excused bool
		// again is taken until the finding shows, where it needs a race to be won.
		steps, again []string
		says         string
	}{
		{
			name: "lws makes a revision twice", subject: leaderWorkerSet, says: "More than one revision exists",
			again: []string{"create leaderworkerset/sglang", "settle", "delete leaderworkerset/sglang", "settle"},
		},
		{
			name: "the status of lws stays behind", subject: leaderWorkerSet, excused: true, says: "its status miscounts",
			steps: []string{"create leaderworkerset/vllm", "settle", "size leaderworkerset/vllm 1", "settle", "fault lag pods", "scale leaderworkerset/vllm 3", "settle"},
		},
		{
			name: "a group of lws loses its Service", subject: leaderWorkerSet, excused: true, says: `services "sglang-0" not found`,
			steps: []string{"create leaderworkerset/sglang", "size leaderworkerset/sglang 1", "settle"},
			again: []string{
				`kubectl patch service sglang-0 --type merge -p '{"metadata":{"finalizers":["example.com/slow"]}}'`, "image leaderworkerset/sglang server:2", "wait 2m",
				`kubectl patch service sglang-0 --type merge -p '{"metadata":{"finalizers":null}}'`, "settle",
			},
		},
		{
			name: "lws applies a stale spec", subject: leaderWorkerSet, excused: true, says: "changed the pod template of statefulset/sglang, though nothing asked",
			steps: []string{"create leaderworkerset/sglang", "settle"},
			again: []string{"size leaderworkerset/sglang 2", "settle", "size leaderworkerset/sglang 1", "settle", "fault rewind 3s", "settle"},
		},
		{
			name: "lws applies a stale scale", subject: leaderWorkerSet, excused: true, says: "scaled statefulset/vllm down to 1, though nothing asked",
			steps: []string{"create leaderworkerset/vllm", "size leaderworkerset/vllm 1", "settle"},
			again: []string{"scale leaderworkerset/vllm 3", "settle", "scale leaderworkerset/vllm 1", "settle", "fault rewind 3s", "settle"},
		},
		{
			name: "lws restarts a group for a stale crash", subject: leaderWorkerSet, excused: true, says: "controller deleted pod/vllm-",
			steps: []string{"create leaderworkerset/vllm", "settle"},
			again: []string{"fault crash-loop vllm 3s", "settle", "fault rewind 10s", "settle"},
		},
		{
			name: "the rollout of lws stalls", subject: leaderWorkerSet, excused: true, says: "its rollout stands at partition",
			steps: []string{"create leaderworkerset/vllm", "settle"},
			again: []string{"fault lag pods", "size leaderworkerset/vllm 1", "settle", "size leaderworkerset/vllm 2", "settle"},
		},
		{
			name: "a new lws keeps the hash of the last", subject: leaderWorkerSet, excused: true, says: "the same spec has another hash",
			steps: []string{"create leaderworkerset/vllm", "settle", "same-hash"},
			again: []string{"size leaderworkerset/vllm 1", "settle", "delete leaderworkerset/vllm", "create leaderworkerset/vllm", "settle", "same-hash"},
		},
		{
			name: "a new sandbox meets the objects of the last", subject: agentSandbox, says: "not by sandbox",
			steps: []string{"create sandbox/notebook", "settle"}, again: []string{"delete sandbox/notebook", "create sandbox/notebook", "settle"},
		},
		{
			name: "a new sandbox gets the claim of the last", subject: agentSandbox, excused: true, says: "VIOLATION of pvc-never-reused",
			steps: []string{"create sandbox/notebook"},
			again: []string{
				"settle", "expire sandbox/notebook 0", "settle", slowCollector, "delete sandbox/notebook", "create sandbox/notebook", "settle",
			},
		},
		{
			name: "a sandbox's pod is made again from a stale spec", subject: agentSandbox, says: "deleted pod/shell, though nothing asked",
			steps: []string{"create sandbox/shell", "settle"},
			again: []string{"mode sandbox/shell Running", "settle", "mode sandbox/shell Suspended", "settle", "fault rewind 3s", "settle"},
		},
		{
			name: "a sandbox's Service is made again from a stale spec", subject: agentSandbox, says: "deleted service/notebook, though nothing asked",
			steps: []string{"create sandbox/notebook", "settle"},
			again: []string{"service sandbox/notebook true", "settle", "service sandbox/notebook false", "settle", "fault rewind 3s", "settle"},
		},
		{
			name: "jobset deletes a finished Job", subject: jobSet, says: "there is no job/report-render-0",
			again: []string{
				"create jobset/report", "settle", "fault rewind 5s", "fault lag jobs", "settle",
				"expect job/report-render-0 .status.succeeded=1", "delete jobset/report", "settle",
			},
		},
		{
			name: "kuberay's observed generation stays behind", subject: kubeRayByConvention, says: "its status is of generation 1",
			steps: []string{"create " + rayCluster, "settle", "set " + rayCluster + " .spec.rayVersion 2.52.1", "settle"},
		},
		{
			name: "kuberay's head Service never changes", subject: kubeRay, says: `it is "ClusterIP"`,
			steps: []string{
				"create " + rayCluster, "settle", "set " + rayCluster + " .spec.headGroupSpec.serviceType NodePort", "settle",
				"expect service/raycluster-kuberay-head-svc .spec.type=NodePort",
			},
		},
		{
			name: "kuberay's Ingress stays", subject: kubeRay, says: `it is "raycluster-kuberay-head-ingress"`,
			steps: switchedOff(".spec.headGroupSpec.enableIngress", "ingress/raycluster-kuberay-head-ingress"),
		},
		{
			name: "kuberay's autoscaler keeps its rights", subject: kubeRay, says: `it is "raycluster-kuberay"`,
			steps: switchedOff(".spec.enableInTreeAutoscaling", "role/raycluster-kuberay"),
		},
		{
			name: "kuberay keeps a worker of the old shape", subject: kubeRay, says: "beside its replicas of 2 hosts",
			steps: []string{"create " + rayCluster, "settle", hostsOfRay + "2", "settle"},
		},
		{
			name: "kuberay requeues by an error", subject: kubeRay, says: "cleaned up incomplete replica group",
			steps: onTwoHosts(hostsOfRay+"3", "settle"),
		},
		{
			name: "kuberay's headless Service stays", subject: kubeRay, says: `it is "raycluster-kuberay-headless"`,
			steps: onTwoHosts(hostsOfRay+"1", "settle", "expect service/raycluster-kuberay-headless .metadata.name="),
		},
		{
			name: "kuberay makes a second head", subject: kubeRay, excused: true, says: "2 head pods found",
			again: []string{
				"fault etcd-timeout 10s --on create/pods --outcome late", "create " + rayCluster, "settle", "delete " + rayCluster, "settle",
			},
		},
		{
			name: "a new ray cluster meets the pods of the last", subject: kubeRay, says: "which is a terminal state",
			steps: []string{"create " + rayCluster, "settle"}, again: []string{"delete " + rayCluster, "create " + rayCluster, "settle"},
		},
		{
			name: "kuberay deletes a running worker for a stale count", subject: kubeRay, excused: true,
			says: "deleted pod/raycluster-kuberay-workergroup-worker-",
			// The annotations put the head's creation beyond a rewind's reach, where it would get a second one.
			steps: slices.Concat([]string{"create " + rayCluster, "settle"}, slices.Repeat([]string{
				"kubectl annotate namespace default beat=1 --overwrite", "kubectl annotate namespace default beat=2 --overwrite",
			}, 100)),
			again: []string{scaleRay + "2", "settle", "fault rewind 5s", "settle", scaleRay + "1", "settle"},
		},
	} {
		for _, backend := range []string{"memory", "control-plane"} {
			t.Run(finding.name+"/"+backend, func(t *testing.T) {
				s := finding.subject(t)
				if s.ControlPlane, s.RealQuiet = backend != "memory", 3*time.Second; s.ControlPlane && !*confirm {
					t.Skip("-confirm plays this")
				}
				if s.Steps = append(s.Steps, lag, sameHash()); !finding.excused {
					s.ExpectedErrors = nil
				}
				script, err := properties.Start(t, s)
				if errors.Is(err, envtest.ErrNoBinaries) && os.Getenv("CI") != "true" {
					t.Skip(err)
				}
				tries := 0
				for steps := slices.Concat(finding.steps, finding.again); err == nil && len(steps) > 0 && tries < 100; steps = finding.again {
					tries, err = tries+1, script.Do(steps...)
				}
				if err == nil || !strings.Contains(err.Error(), finding.says) {
					t.Errorf("after %d tries, want %q in: %v", tries, finding.says, err)
				}
				if strings.Contains(strings.Join(finding.again, " "), "rewind") && !strings.Contains(fmt.Sprint(err), "several API servers") {
					t.Errorf("the finding does not say what it needs: %v", err)
				}
				if t.Log("tries:", tries); script != nil {
					_ = script.Stop() // What follows from the finding is of no interest.
				}
			})
		}
	}
}

// Each of these ends otherwise than its twin, but only because the controller saw two edits as one.
func TestMergedEditsAreNoFinding(t *testing.T) {
	for name, steps := range map[string]string{
		"suspended before it ran":       "fault reboot controller; create sandbox/shell; wait 900ms; mode sandbox/shell Suspended",
		"expired before its suspension": "create sandbox/shell; settle; fault reboot controller; mode sandbox/shell Suspended; wait 900ms; expire sandbox/shell 0",
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "scenario.yaml")
			if err := os.WriteFile(path, []byte("version: 1\nseed: 1\nsteps: ['"+steps+"']\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			t.Setenv("SQUALL_REPLAY", path)
			summary, err := properties.Explore(t, agentSandbox(t))
			if err != nil {
				t.Fatal(err)
			}
			if count := summary.Checked["same-end-state"]; count.Excused != 1 {
				t.Errorf("the ends should differ, and be excused: %+v", count)
			}
		})
	}
}

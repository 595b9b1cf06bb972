package conformance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/realtest"
)

func timedDeployment(name, image, more string) admissionStep {
	return admissionStep{object: "deployment/" + name, body: fmt.Sprintf(`{"spec":{%s,"selector":{"matchLabels":{"a":%q}},`+
		`"template":{"metadata":{"labels":{"a":%[2]q}},"spec":{"containers":[{"name":"c","image":%q}]}}}}`, more, name, image)}
}

func timedJob(image, more string) string {
	return `{"spec":{` + more + `"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"c","image":"` + image + `"}]}}}}`
}

// timedState tells each Deployment's progress, and each Job's end.
func timedState(objects *sim.Cache) string {
	var parts []string
	for _, d := range sim.Only[*appsv1.Deployment](objects.List(kind.Deployment)) {
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentProgressing {
				parts = append(parts, d.Name+":"+c.Reason)
			}
		}
	}
	for _, job := range sim.Only[*batchv1.Job](objects.List(kind.Job)) {
		end := "active"
		for _, c := range job.Status.Conditions {
			end = c.Reason
		}
		parts = append(parts, job.Name+":"+end)
	}
	return strings.Join(parts, " ")
}

// The real controllers follow the wall clock, and each of these would take them minutes.
func TestTimersAgreeWithTheControlPlane_Long(t *testing.T) {
	stages := []struct {
		steps []admissionStep
		want  string
	}{
		{[]admissionStep{
			timedDeployment("slow", "x", `"minReadySeconds":60`),
			timedDeployment("stuck", "a.invalid/x", `"progressDeadlineSeconds":60`),
			{object: "job/late", body: timedJob("a.invalid/x", `"activeDeadlineSeconds":60,"ttlSecondsAfterFinished":60,`)},
			{object: "cronjob/tick", body: `{"spec":{"schedule":"* * * * *","jobTemplate":` + timedJob("x", ``) + `}}`},
		}, "slow:ReplicaSetUpdated stuck:ReplicaSetUpdated late:active"},
		{[]admissionStep{
			{object: "cronjob/tick", body: `{"spec":{"schedule":"1 * * * *"}}`},
		}, "slow:NewReplicaSetAvailable stuck:ProgressDeadlineExceeded late:DeadlineExceeded tick-15778081:CompletionsReached"},
		{nil, "slow:NewReplicaSetAvailable stuck:ProgressDeadlineExceeded tick-15778081:CompletionsReached"},
	}
	actual := must(realtest.Server(t, envtest.Options{ControlPlane: true}).NewWorld(sim.Options{Seed: 1}))
	for _, w := range []*sim.World{sim.New(sim.Options{Seed: 1}), actual} {
		defer w.Close()
		must(cluster.Start(w))
		for i, stage := range stages {
			for _, step := range stage.steps {
				must(w.Do(tester, step.request(w.Objects())))
			}
			w.RunFor(50 * time.Second)
			if got := timedState(w.Objects()); got != stage.want {
				t.Errorf("stage %d, real: %v\n  got  %s\n  want %s", i, w == actual, got, stage.want)
			}
		}
	}
}

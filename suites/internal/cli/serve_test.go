package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/squall/squall/suites/internal/realtest"
)

// serving returns the real kubectl, pointed at squall serve.
func serving(t *testing.T, args ...string) func(command string) (string, error) {
	program, cache := realtest.Program(t, "kubectl"), t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	stdout, printed := io.Pipe()
	ended := make(chan int)
	go func() {
		code := Main(ctx, append([]string{"serve"}, args...), printed, io.Discard)
		_ = printed.Close()
		ended <- code
	}()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	config := strings.TrimSpace(line)
	t.Cleanup(func() {
		stop()
		code := <-ended
		if _, err := os.Stat(config); code != exitHeld || err == nil {
			t.Errorf("exit code %d; the kubeconfig: %v", code, err)
		}
	})
	if config == "" {
		t.Fatal("no kubeconfig was printed")
	}
	return func(command string) (string, error) {
		output, err := exec.Command(program, append([]string{"--kubeconfig", config, "--cache-dir", cache}, strings.Fields(command)...)...).CombinedOutput()
		return regexp.MustCompile(` +`).ReplaceAllString(string(output), " "), err
	}
}

func TestKubectlCanLookAtAnyMoment(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp -n 2", "settle", "juju remove-unit webapp --num-units 1"))
	squall(t, "run", "s.yaml", "--out", "out").exits(t, exitHeld)
	settled := regexp.MustCompile(`"seq":(\d+),[^\n]*"type":"settled"`).FindStringSubmatch(read(t, "out/trace.jsonl"))[1]
	earlier, last := serving(t, "out", "--at", settled), serving(t, "s.yaml")
	for command, want := range map[string][]string{
		"get pods":             {"NAME READY STATUS RESTARTS AGE\n", "webapp-0 2/2 Running 0 6m", "webapp-1 2/2"},
		"get pvc -o yaml":      {"kind: PersistentVolumeClaim", "phase: Bound", "-webapp-1\n"},
		"describe statefulset": {"Replicas: 2 desired | 2 total", "Pods Status: 2 Running"},
		"get all -A":           {"squall service/webapp ClusterIP", "statefulset.apps/webapp 2/2"},
		"get secrets -o jsonpath={..data.JUJU_K8S_APPLICATION_PASSWORD}": {"cmVkYWN0ZWQt"}, // "redacted-"
	} {
		output, err := earlier(command)
		if mustContain(t, output, want...); err != nil {
			t.Errorf("kubectl %s: %v", command, err)
		}
	}
	for _, write := range []string{"delete pod webapp-0", "scale statefulset webapp --replicas 5", "create configmap mine"} {
		output, err := last(write)
		if mustContain(t, output, "read-only"); err == nil {
			t.Errorf("kubectl %s was accepted", write)
		}
	}
	if output, _ := last("get pods -o name"); output != "pod/webapp-0\n" {
		t.Errorf("at the end: %s", output)
	}
	mustContain(t, squall(t, "serve", "s.yaml", "--at", "99999").exits(t, exitUsage).stderr, "--at must be from 1 to")
}

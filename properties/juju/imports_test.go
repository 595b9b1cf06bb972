package juju_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestCheckingABundleLinksNoControllerRuntime(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(packages), "squall/model\n") {
		t.Fatalf("go list: %v\n%s", err, packages)
	}
	for name := range strings.Lines(string(packages)) {
		if strings.HasPrefix(name, "sigs.k8s.io/controller-runtime") {
			t.Errorf("it links %s", name)
		}
	}
}

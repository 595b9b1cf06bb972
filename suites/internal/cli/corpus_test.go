package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func eachInCorpus(t *testing.T, pattern string, test func(t *testing.T, path string)) {
	paths, _ := filepath.Glob(filepath.Join(corpus(t), pattern))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path) })
	}
}

func passes(t *testing.T, args ...string) {
	t.Helper()
	summary := squall(t, append([]string{"check", "--runs", "10", "--seed", "1", "--format", "json"}, args...)...).exits(t, exitHeld).summary(t)
	if summary.Runs != 10 || len(summary.Applications) == 0 {
		t.Errorf("%d runs, of %v", summary.Runs, summary.Applications)
	}
}

func TestEveryPublicFilePasses_Long(t *testing.T) {
	charms := filepath.Join(corpus(t), "charms")
	eachInCorpus(t, "charms/*", func(t *testing.T, path string) { passes(t, path) })
	eachInCorpus(t, "podspec-templates/*", func(t *testing.T, path string) { passes(t, path) })
	eachInCorpus(t, "bundles/*.yaml", func(t *testing.T, path string) {
		passes(t, path)
		passes(t, path, "--charms", charms)
	})
	eachInCorpus(t, "bundles/not-k8s/*", func(t *testing.T, path string) {
		mustContain(t, squall(t, "check", path).exits(t, exitUsage).stderr, "this is a machine bundle")
	})
	base := "bundle: kubernetes\napplications:\n"
	for _, name := range []string{"alertmanager", "catalogue", "grafana", "loki", "prometheus", "traefik"} {
		base += "  " + name + ": {charm: " + name + "-k8s, scale: 1}\n"
	}
	eachInCorpus(t, "bundles/overlays/*", func(t *testing.T, path string) {
		inFolder(t, "base.yaml", base)
		passes(t, "base.yaml", "--overlay", path, "--charms", charms)
	})
}

func TestWhatARebootDoesToAPublicBundle_Long(t *testing.T) {
	question := []string{"check", filepath.Join(corpus(t), "bundles/sunbeam-full.yaml"), "--juju", "3.6", "--commands", "none", "--faults", "reboot", "--runs", "6", "--seed", "1"}
	for _, charms := range [][]string{nil, {"--charms", filepath.Join(corpus(t), "charms")}} {
		impacts := squall(t, slices.Concat(question, charms, []string{"--format", "json"})...).exits(t, exitViolated).summary(t).Impacts
		var reset []string
		for _, i := range impacts.Applications {
			if len(i.ServiceChanges) > 0 || len(i.Invariants) > 0 {
				reset = append(reset, i.Application+": "+i.ServiceChanges[0])
			}
		}
		const how = ": type LoadBalancer to ClusterIP"
		if want := []string{"traefik" + how, "traefik-public" + how, "rabbitmq" + how, "ovn-relay" + how}; !slices.Equal(reset, want) || len(impacts.Applications) != 16 {
			t.Errorf("of %d applications:\n%s", len(impacts.Applications), strings.Join(reset, "\n"))
		}
	}
}

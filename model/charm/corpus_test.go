package charm_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/document"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

// corpus returns the public Juju files that match a pattern. They are other people's, and so are kept outside the project.
func corpus(t *testing.T, pattern string) []string {
	t.Helper()
	dir := os.Getenv("SQUALL_CORPUS")
	if dir == "none" {
		t.Skip("SQUALL_CORPUS=none")
	}
	if dir == "" {
		const message = "set SQUALL_CORPUS to a folder of public Juju files, with bundles, charms and podspec-templates in it"
		if os.Getenv("CI") == "true" {
			t.Fatal(message)
		}
		t.Skip(message)
	}
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	check.OK(t, err)
	if len(paths) == 0 {
		t.Fatalf("nothing in %s matches %s", dir, pattern)
	}
	return paths
}

func eachInCorpus(t *testing.T, pattern string, test func(t *testing.T, path string)) {
	t.Helper()
	for _, path := range corpus(t, pattern) {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path) })
	}
}

func TestCorpusCharms(t *testing.T) {
	eachInCorpus(t, "charms/*", func(t *testing.T, path string) {
		c, err := charm.ReadFolder(path)
		check.OK(t, err)
		checkRoundTrip(t, c)
	})
}

func TestCorpusPodspecs(t *testing.T) {
	eachInCorpus(t, "podspec-templates/*", func(t *testing.T, path string) {
		data, err := document.ReadBytes(path)
		check.OK(t, err)
		c, err := library(t).FromPodspec(path, data)
		check.OK(t, err)
		check.Equal(t, charm.IsPodspec(path, data), true)
		checkRoundTrip(t, c)
	})
}

func TestCorpusBundles(t *testing.T) {
	eachInCorpus(t, "bundles/*.yaml", func(t *testing.T, path string) {
		for _, l := range []*charm.Library{library(t), library(t, corpus(t, "charms")...)} {
			b, err := l.ReadBundle(path)
			check.OK(t, err)
			checkBundle(t, b)
		}
	})
}

func TestCorpusMachineBundles(t *testing.T) {
	eachInCorpus(t, "bundles/not-k8s/*", func(t *testing.T, path string) {
		_, err := library(t).ReadBundle(path)
		check.Problems(t, err, "this is a machine bundle")
	})
}

func TestCorpusOverlays(t *testing.T) {
	base := bundleHead
	for _, name := range []string{"alertmanager", "catalogue", "grafana", "loki", "prometheus", "traefik"} {
		base += fmt.Sprintf("  %s: {charm: %[1]s-k8s, scale: 1}\n", name)
	}
	dir := check.Folder(t, files{"base.yaml": base})
	eachInCorpus(t, "bundles/overlays/*", func(t *testing.T, path string) {
		b, err := library(t, corpus(t, "charms")...).ReadBundle(filepath.Join(dir, "base.yaml"), path)
		check.OK(t, err)
		checkBundle(t, b)
		_, err = library(t).ReadBundle(path)
		check.Problems(t, err, "--overlay")
	})
}

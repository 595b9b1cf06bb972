package oracle

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGeneratedInputs(t *testing.T) {
	l := newLedger(t)
	for name, compare := range map[string]func(*tally){
		"Generated metadata": compareMetadata, "Generated options": compareOptions,
		"Generated bundles with overlays": compareOverlays, "Expanded extensions": compareExtensions,
	} {
		c := &tally{ledger: l, t: t}
		compare(c)
		c.checkFigures(name)
	}
	for _, d := range l.unseen() {
		t.Errorf("docs/fidelity.md lists a difference that does not occur: %s: %s", d.kind, d.message)
	}
}

// checkFigures also keeps a generator from drifting to inputs that both refuse, of which nothing is compared.
func (c *tally) checkFigures(name string) {
	if row := c.row(name); !strings.Contains(c.docs, "\n"+row+"\n") {
		c.t.Errorf("docs/fidelity.md lacks the row %s", row)
	}
}

// corpus returns the public Juju files that match a pattern, by the rule of the other modules' corpus tests.
func corpus(t *testing.T, pattern string) []string {
	t.Helper()
	switch dir := os.Getenv("SQUALL_CORPUS"); {
	case dir == "" && os.Getenv("CI") == "true":
		t.Fatal("set SQUALL_CORPUS to a folder of public Juju files, or to none")
	case dir == "" || dir == "none":
		t.Skip("SQUALL_CORPUS names no folder of public Juju files")
	}
	paths, err := filepath.Glob(filepath.Join(os.Getenv("SQUALL_CORPUS"), pattern))
	require(t, err)
	if len(paths) == 0 {
		t.Fatalf("nothing in the corpus matches %s", pattern)
	}
	return paths
}

// The corpus is not the project's, and may grow: its figures are logged, and not held to the docs.
func TestCorpusCharms(t *testing.T) {
	c := &tally{ledger: newLedger(t), t: t}
	for _, dir := range corpus(t, "charms/*") {
		c.compareFolder(dir)
	}
	t.Log(c.row("Public charms"))
}

func TestCorpusBundles(t *testing.T) {
	c := &tally{ledger: newLedger(t), t: t}
	compare := func(paths ...string) {
		c.compareBundles(strings.Join(paths, " with "), paths, nil)
	}
	for _, path := range append(corpus(t, "bundles/*.yaml"), corpus(t, "bundles/not-k8s/*")...) {
		compare(path)
	}
	base := "bundle: kubernetes\napplications:\n"
	for name := range strings.FieldsSeq("alertmanager catalogue grafana loki prometheus traefik") {
		base += fmt.Sprintf("  %s: {charm: %[1]s-k8s, scale: 1}\n", name)
	}
	for _, overlay := range corpus(t, "bundles/overlays/*") {
		compare(write(t, t.TempDir(), "base.yaml", base), overlay)
	}
	t.Log(c.row("Public bundles and overlays"))
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

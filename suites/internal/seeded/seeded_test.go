package seeded

import (
	"errors"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// editedPart returns a GOROOT in dir that holds only the files that are edited.
func editedPart(t *testing.T, dir string) toolchain {
	g := NewWithT(t)
	for _, e := range edits {
		source, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", e.file))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, "src", e.file)), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "src", e.file), source, 0o644)).To(Succeed())
	}
	return toolchain{GOROOT: dir, GOVERSION: knownRelease + ".1"}
}

func TestEditsKeepEveryLinesNumber(t *testing.T) {
	g, root := NewWithT(t), editedPart(t, t.TempDir())
	files, err := root.editedSources()
	g.Expect(err).NotTo(HaveOccurred())
	for _, e := range edits {
		original, _ := os.ReadFile(filepath.Join(root.GOROOT, "src", e.file))
		g.Expect(files[e.file] == string(original)).To(BeFalse(), e.file)
		g.Expect(strings.Count(files[e.file], "\n")).To(Equal(strings.Count(string(original), "\n")), e.file)
	}
}

func TestSourcesThatAreNotKnownAreRefused(t *testing.T) {
	g, root := NewWithT(t), editedPart(t, t.TempDir())
	for _, version := range []string{"go1.27.0", "go1.261", "devel"} {
		other := root
		other.GOVERSION = version
		g.Expect(other.command(t.TempDir(), nil)).Error().To(MatchError(And(ContainSubstring("not those of this Go ("+version), ContainSubstring("Plain go test works"))))
	}
	g.Expect(os.WriteFile(filepath.Join(root.GOROOT, "src", "runtime", "select.go"), []byte("package runtime\n"), 0o644)).To(Succeed())
	g.Expect(root.command(t.TempDir(), nil)).Error().To(MatchError(ContainSubstring("runtime/select.go has 0 places")))
}

func TestAToolchainInTheModuleCacheIsCopied(t *testing.T) {
	g, modules, cache := NewWithT(t), t.TempDir(), t.TempDir()
	root := editedPart(t, filepath.Join(modules, "toolchain"))
	root.GOMODCACHE = modules
	command, err := root.command(cache, []string{"-C", "dir", "-run", "X"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(command.Env).To(ContainElement("GOROOT=" + filepath.Join(cache, "toolchain")))
	g.Expect(command.Args).To(HaveExactElements(filepath.Join(cache, "toolchain", "bin", "go"), "test", "-C", "dir", "-overlay", BeARegularFile(), "-run", "X"))
	overlay, _ := os.ReadFile(command.Args[slices.Index(command.Args, "-overlay")+1])
	g.Expect(string(overlay)).NotTo(ContainSubstring(modules))
}

func TestAnOverlayOfTheUsersIsRefused(t *testing.T) {
	for flags, args := range map[string][]string{"": {"-overlay=x"}, "-overlay=x": nil} {
		if _, err := (toolchain{GOFLAGS: flags}).command(t.TempDir(), args); !errors.Is(err, ErrOwnOverlay) {
			t.Errorf("GOFLAGS %q, arguments %q: %v", flags, args, err)
		}
	}
}

package seeded

import (
	"errors"
	"go/build"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// editedPart returns a GOROOT in dir that holds only the files that are edited.
func editedPart(t *testing.T, dir string) toolchain {
	g, root := NewWithT(t), toolchain{GOROOT: dir, GOVERSION: runtime.Version()}
	g.Expect(root.edits()).NotTo(BeEmpty())
	for _, e := range root.edits() {
		source, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", e.file))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, "src", e.file)), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "src", e.file), source, 0o644)).To(Succeed())
	}
	return root
}

func TestEditsKeepEveryLinesNumber(t *testing.T) {
	g, root := NewWithT(t), editedPart(t, t.TempDir())
	files, err := root.editedSources()
	g.Expect(err).NotTo(HaveOccurred())
	for _, e := range root.edits() {
		original, _ := os.ReadFile(filepath.Join(root.GOROOT, "src", e.file))
		g.Expect(files[e.file] == string(original)).To(BeFalse(), e.file)
		g.Expect(strings.Count(files[e.file], "\n")).To(Equal(strings.Count(string(original), "\n")), e.file)
	}
}

func TestAVersionNamesItsRelease(t *testing.T) {
	for name, release := range map[string]string{
		"go1.26.0": "go1.26", "go1.27rc1": "go1.27", "go1.27.3 X:simd": "go1.27", "go1.26.2-X:nodwarf5": "go1.26", newestTested: "go1.27",
	} {
		NewWithT(t).Expect(toolchain{GOVERSION: name}.edits()).To(Equal(releases[release]), name)
	}
}

func TestSourcesThatAreNotKnownAreRefused(t *testing.T) {
	g, root := NewWithT(t), editedPart(t, t.TempDir())
	for _, version := range []string{"go1.28.0", "go1.25.3", "go1.261", "devel"} {
		other := root
		other.GOVERSION = version
		g.Expect(other.command(t.TempDir(), nil, io.Discard)).Error().To(MatchError(And(
			ContainSubstring("not those of this Go ("+version), ContainSubstring("GOTOOLCHAIN=go1.27.3"), ContainSubstring("Plain go test works"))))
	}
	g.Expect(os.WriteFile(filepath.Join(root.GOROOT, "src", "runtime", "select.go"), []byte("package runtime\n"), 0o644)).To(Succeed())
	g.Expect(root.command(t.TempDir(), nil, io.Discard)).Error().To(MatchError(ContainSubstring("runtime/select.go has 0 places")))
}

func TestOnlyTheFirstUseWarnsOfALongBuild(t *testing.T) {
	g, root, cache := NewWithT(t), editedPart(t, t.TempDir()), t.TempDir()
	var first, second strings.Builder
	g.Expect(root.command(cache, nil, &first)).NotTo(BeNil())
	g.Expect(root.command(cache, nil, &second)).NotTo(BeNil())
	g.Expect(first.String()).To(ContainSubstring("compiles them all again"))
	g.Expect(second.String()).To(BeEmpty())
}

func TestAToolchainInTheModuleCacheIsCopied(t *testing.T) {
	g, modules, cache := NewWithT(t), t.TempDir(), t.TempDir()
	root := editedPart(t, filepath.Join(modules, "toolchain"))
	root.GOMODCACHE = modules
	command, err := root.command(cache, []string{"-C", "dir", "-run", "X"}, io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(command.Env).To(ContainElement("GOROOT=" + filepath.Join(cache, "toolchain")))
	g.Expect(command.Args).To(HaveExactElements(filepath.Join(cache, "toolchain", "bin", "go"), "test", "-C", "dir", "-overlay", BeARegularFile(), "-run", "X"))
	overlay, _ := os.ReadFile(command.Args[slices.Index(command.Args, "-overlay")+1])
	g.Expect(string(overlay)).NotTo(ContainSubstring(modules))
}

func TestAnOverlayOfTheUsersIsRefused(t *testing.T) {
	for flags, args := range map[string][]string{"": {"-overlay=x"}, "-overlay=x": nil} {
		if _, err := (toolchain{GOFLAGS: flags}).command(t.TempDir(), args, io.Discard); !errors.Is(err, ErrOwnOverlay) {
			t.Errorf("GOFLAGS %q, arguments %q: %v", flags, args, err)
		}
	}
}

package seeded

import (
	"go/version"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
)

// A controller on another Go would take a second build of every dependency. This takes only the standard library's.
// The Go that runs this test is held to exact replay with whole controllers.
func TestTheOtherGoMakesTheSameChoicesTwice_Long(t *testing.T) {
	g, other := NewWithT(t), newestTested
	if version.Lang(runtime.Version()) == version.Lang(newestTested) {
		other = "go1.26.8"
	}
	t.Setenv("GOTOOLCHAIN", other)
	t.Setenv("GOROOT", "")
	cache, err := os.UserCacheDir()
	g.Expect(err).NotTo(HaveOccurred())
	choices := func(cores string) []string {
		args := []string{"-C", "testdata/choices", "-count=1", "-vet=off", "-v", "-cpu", cores}
		command, err := Command(t.Context(), filepath.Join(cache, "squall"), args, io.Discard)
		g.Expect(err).NotTo(HaveOccurred())
		out, err := command.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(out))
		g.Expect(string(out)).To(ContainSubstring(other))
		return regexp.MustCompile(`seed \d .*`).FindAllString(string(out), -1)
	}
	first := choices("1")
	g.Expect(first).To(HaveLen(2))
	g.Expect(choices("4")).To(Equal(first))
}

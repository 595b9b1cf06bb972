//go:build linux

package manual

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/suites/internal/realtest"
)

// missingLine returns the first shown line that does not come out in its turn. The amount of space does not count.
func missingLine(shown []string, output string) (string, bool) {
	squeezed := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	rest := strings.Split(output, "\n")
	for _, line := range shown {
		line = squeezed(line)
		if line == "" || line == "..." {
			continue
		}
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*") + "$")
		i := slices.IndexFunc(rest, func(printed string) bool { return pattern.MatchString(squeezed(printed)) })
		if i < 0 {
			return line, true
		}
		rest = rest[i+1:]
	}
	return "", false
}

// departures runs the commands that are not exempt, and returns where they depart from the page.
func (s *shell) departures(setUp string, commands []*command) (all []string) {
	commands = slices.DeleteFunc(slices.Clone(commands), func(c *command) bool { return c.exemption != "" })
	for i, o := range s.typeIn(setUp, commands) {
		c := commands[i]
		s.Logf("%3d s  %s  %s", o.seconds, c.place, c.text)
		line, missing := missingLine(c.shown, o.output)
		switch {
		case o.code != c.code:
			all = append(all, fmt.Sprintf("%s: %s exits with %d, and not %d:\n%s", c.place, c.text, o.code, c.code, o.output))
		case missing:
			all = append(all, fmt.Sprintf("%s: %s does not print %q:\n%s", c.place, c.text, line, o.output))
		}
	}
	return all
}

func setUp(t *testing.T, p *page) string {
	common, err := os.ReadFile("testdata/files.sh")
	realtest.Require(t, err)
	own, err := os.ReadFile(filepath.Join("testdata", p.name()+".sh"))
	if !errors.Is(err, fs.ErrNotExist) {
		realtest.Require(t, err)
	}
	return string(common) + string(own)
}

func TestCommandsRunAsTyped_Long(t *testing.T) {
	for _, program := range []string{"uv", "make", "patch", "kubectl"} {
		realtest.Program(t, program)
	}
	bin := t.TempDir()
	// With this link, no command can reach a real Juju.
	newShell(t, bin).run(`go install ./suites/cmd/squall && ln -s squall "$GOBIN/juju"`)
	var run, exempt int
	for _, p := range readPages(t) {
		commands, err := p.commands()
		realtest.Require(t, err)
		before := run
		for _, c := range commands {
			if c.exemption == "" {
				run++
				continue
			}
			exempt++
			t.Logf("not run: %s  %s  # %s", c.place, c.text, c.exemption)
		}
		if run == before {
			continue
		}
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			for _, departure := range newShell(t, bin).departures(setUp(t, p), commands) {
				t.Error(departure)
			}
		})
	}
	t.Logf("%d commands are run, and %d are not", run, exempt)
}

func TestACommandThatDepartsFromItsPageIsNoticed(t *testing.T) {
	g := NewWithT(t)
	commands, err := pageOf(`~~~console
$ cd docs && touch left-behind
$ false | true
$ true    # exits with 1
$ false   # exits with 1
$ false   # long: a year
$ test -e left-behind
$ printf 'a  b\nc\nd\n'
a b
...
d
$ printf 'a\nb\n'
b
a
$ echo $greeting from $PWD
hello from .../sim
$ echo $greeting from $PWD
hello from .../docs
$ false   # until Ctrl-C
~~~`).commands()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(newShell(t, t.TempDir()).departures("greeting=hello", commands)).To(HaveExactElements(
		HavePrefix("a.md:3: false | true exits with 1, and not 0"),
		HavePrefix("a.md:4: true exits with 0, and not 1"),
		And(HavePrefix("a.md:12:"), ContainSubstring(`does not print "a"`)),
		And(HavePrefix("a.md:15:"), ContainSubstring("does not print")),
		HavePrefix("a.md:19: false exits with 1, and not 0"),
	))
	g.Expect(filepath.Join(checkout, "docs", "left-behind")).NotTo(BeAnExistingFile())
}

package manual

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark/ast"

	"github.com/squall/squall/suites/internal/cli"
	"github.com/squall/squall/suites/internal/realtest"
)

// unknownNames returns what a call names and the project lacks. It runs nothing, so it also serves for long commands.
func unknownNames(t *testing.T, words []string) []string {
	program := path.Base(words[0])
	switch {
	case len(words) == 1:
		return nil
	case program == "make":
		return unknownToMake(t, words[1:])
	case words[1] == "test" && (program == "go" || program == "squall"):
		return unknownToGoTest(t, words[2:])
	case program == "squall":
		return unknownToSquall(t, words[1], words[2:])
	}
	return nil
}

func unknownToSquall(t *testing.T, subcommand string, args []string) (unknown []string) {
	var help strings.Builder
	if cli.Main(t.Context(), []string{subcommand, "--help"}, &help, &help) != 0 {
		return []string{subcommand}
	}
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(flag, "--") && subcommand == "juju" {
			break // The rest is Juju's.
		}
		if strings.HasPrefix(flag, "--") && !strings.Contains(help.String(), " "+flag+" ") {
			unknown = append(unknown, flag)
		}
	}
	return unknown
}

// unknownToMake reads the Makefile, since even make -n runs the lines that call make.
func unknownToMake(t *testing.T, args []string) (unknown []string) {
	makefile, err := os.ReadFile(filepath.Join(checkout, "Makefile"))
	realtest.Require(t, err)
	for _, arg := range args {
		name, _, isVariable := strings.Cut(arg, "=")
		pattern := `(?m)^` + regexp.QuoteMeta(name) + `:`
		if isVariable {
			pattern = `[(, ]` + regexp.QuoteMeta(name) + `\)`
		}
		if arg != "" && arg[0] != '-' && !regexp.MustCompile(pattern).Match(makefile) {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

var testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz)\w+)`)

// unknownToGoTest looks at the packages under suites. Any other is the reader's own.
func unknownToGoTest(t *testing.T, args []string) (unknown []string) {
	i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(path.Clean(arg), "suites") })
	if i < 0 {
		return nil
	}
	files, err := filepath.Glob(filepath.Join(checkout, args[i], "*_test.go"))
	if err != nil || len(files) == 0 {
		return []string{args[i]}
	}
	run := slices.Index(args, "-run")
	if run < 0 {
		return nil
	}
	pattern, _, _ := strings.Cut(args[run+1], "/")
	for _, file := range files {
		source, err := os.ReadFile(file)
		realtest.Require(t, err)
		for _, function := range testFunction.FindAllSubmatch(source, -1) {
			if regexp.MustCompile(pattern).Match(function[1]) {
				return nil
			}
		}
	}
	return []string{pattern}
}

func (p *page) unknownNames(t *testing.T) (unknown []string) {
	commands, err := p.commands()
	realtest.Require(t, err)
	var all [][]string
	for _, c := range commands {
		all = append(all, calls(c.statement)...)
	}
	for _, span := range nodes[*ast.CodeSpan](p.root) {
		all = append(all, strings.Split(strings.ReplaceAll(p.words(span), "\n", " "), " "))
	}
	for _, words := range all {
		for _, name := range unknownNames(t, words) {
			unknown = append(unknown, fmt.Sprintf("%s: %s in %q", p.path, name, strings.Join(words, " ")))
		}
	}
	return unknown
}

func TestCommandsNameOnlyWhatExists(t *testing.T) {
	for _, p := range readPages(t) {
		for _, unknown := range p.unknownNames(t) {
			t.Error(unknown)
		}
	}
}

func TestAnUnknownNameIsNoticed(t *testing.T) {
	p := pageOf("`squall chek`, `squall check --run 1`, `squall check --runs N`\n\n~~~sh\n" +
		"make benches BENCH=API PART=API # long: an hour\n" +
		"a | bin/squall test ./suites -run 'TestNothing$' && go test ./suites/nowhere # needs: a\n~~~")
	var got []string
	for _, unknown := range p.unknownNames(t) {
		got = append(got, strings.Fields(unknown)[1])
	}
	NewWithT(t).Expect(got).To(ConsistOf("chek", "--run", "benches", "PART", "TestNothing$", "./suites/nowhere"))
}

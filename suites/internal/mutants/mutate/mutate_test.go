package mutate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/suites/internal/mutants/mutate"
	"github.com/squall/squall/suites/internal/mutants/switches"
)

// module is a copy of testdata as a module of its own. Only subject.go is mutated.
type module struct {
	*testing.T
	root string
}

func newModule(t *testing.T) module {
	g := NewWithT(t)
	root, err := filepath.EvalSymlinks(t.TempDir())
	g.Expect(err).To(Succeed())
	g.Expect(os.CopyFS(root, os.DirFS("testdata"))).To(Succeed())
	g.Expect(os.CopyFS(filepath.Join(root, "switches"), os.DirFS("../switches"))).To(Succeed())
	m := module{t, root}
	m.write("go.mod", "module example.com/subject\n\ngo 1.26\n")
	return m
}

func (m module) write(name, content string) {
	NewWithT(m).Expect(os.WriteFile(filepath.Join(m.root, name), []byte(content), 0o644)).To(Succeed())
}

func (m module) target() mutate.Target {
	return mutate.Target{
		Root: m.root, Packages: []string{"."}, Switches: "example.com/subject/switches",
		Includes: func(file string) bool { return file == "subject.go" },
	}
}

func (m module) rewrite() *mutate.Program {
	program, err := mutate.Rewrite(m.Context(), m.target())
	NewWithT(m).Expect(err).To(Succeed())
	return program
}

// build returns a function that gives what one of the subject's functions prints, with a mutant on.
func (m module) build() func(function string, id int) string {
	program := filepath.Join(m.TempDir(), "subject.exe")
	command := exec.CommandContext(m.Context(), "go", "build", "-o", program, ".")
	command.Dir = m.root
	output, err := command.CombinedOutput()
	NewWithT(m).Expect(err).To(Succeed(), string(output))
	return func(function string, id int) string {
		command := exec.CommandContext(m.Context(), program, function)
		command.Env = append(os.Environ(), fmt.Sprintf("%s=%d", switches.Variable, id))
		output, err := command.CombinedOutput()
		NewWithT(m).Expect(err).To(Succeed(), string(output))
		return string(output)
	}
}

func names(program *mutate.Program, prefix string) (found []string) {
	for _, mutant := range program.Mutants {
		if rest, ok := strings.CutPrefix(mutant.Name, "subject.go "+prefix); ok {
			found = append(found, rest)
		}
	}
	return found
}

func TestEachMutantMakesItsMistakeOnlyWhenItIsOn(t *testing.T) {
	g, m := NewWithT(t), newModule(t)
	plain, program := m.build(), m.rewrite()
	g.Expect(program.Sources).To(HaveLen(1))
	m.write("subject.go", string(program.Sources["subject.go"]))
	mutated := m.build()

	g.Expect(mutated("awkward", 0)).To(And(Equal(plain("awkward", 0)), ContainSubstring("panicked")))
	for name, want := range map[string]string{
		`condition negate yes()`:                              "else;",
		`loop negate again`:                                   "",
		`cases negate no()`:                                   "first;",
		`calls drop say("b")`:                                 "a;c;",
		`header drop say("init")`:                             "deferred;",
		`header drop defer say("deferred")`:                   "init;",
		`failure drop fail()`:                                 "<nil>;",
		`boundaries off-by-one < to <= in a < b`:              "true true false true;",
		`boundaries off-by-one <= to < in a <= b`:             "false false false true;",
		`boundaries off-by-one > to >= in a > b`:              "false true true true;",
		`boundaries off-by-one >= to > in a >= b`:             "false true false false;",
		`literals off-by-one 1 to 0 in n + 1`:                 "5a;",
		`literals off-by-one 0 to 1 in []string{"a", "b"}[0]`: "6b;",
		`calls swap say("a") <> say("b")`:                     "b;a;c;",
		`calls swap say("b") <> say("c")`:                     "a;c;b;",
		`declarations swap n++ <> seen := n`:                  "5 12;",
		`declarations swap seen := n <> n *= 2`:               "12 12;",
	} {
		function, _, _ := strings.Cut(name, " ")
		all := names(program, "")
		g.Expect(all).To(ContainElement(name))
		id := program.Mutants[slices.Index(all, name)].ID
		g.Expect(mutated(function, 0)).To(Equal(plain(function, 0)), name)
		g.Expect(mutated(function, id)).To(And(Equal(want), Not(Equal(plain(function, 0)))), name)
	}
}

func TestSwapsThatCannotCompileOrCannotMatterAreLeftOut(t *testing.T) {
	g, program := NewWithT(t), newModule(t).rewrite()
	g.Expect(names(program, "independent swap ")).To(ConsistOf("p.y = 3 <> copied = *q", `say("") <> _ = unrelated`))
	g.Expect(names(program, "declarations swap ")).NotTo(ContainElement(HavePrefix("n := 5")))
	g.Expect(names(program, "shadowed swap ")).To(BeEmpty())
	g.Expect(names(program, "terminating swap ")).To(BeEmpty())
}

func TestNamesStayWhenOtherLinesMove(t *testing.T) {
	g, m := NewWithT(t), newModule(t)
	const function = "func (b *bag[T]) f() {\n\tsay(%s)\n\t%s\n\tsay(`a`)\n}\n"
	const rest = "type bag[T any] struct{}\n"
	m.write("main.go", "package main\nfunc main() {}\nfunc say(string) {}\n")
	m.write("subject.go", "package main\n"+rest+fmt.Sprintf(function, "`a`", ""))
	before := m.rewrite()
	g.Expect(names(before, "bag.f drop ")).To(Equal([]string{"say(`a`)", "say(`a`) [2]"}))
	g.Expect(before.Mutants[1]).To(And(HaveField("File", "subject.go"), HaveField("Line", 4)))

	m.write("subject.go", "package main\nfunc g() { say(`a`) }\n"+rest+fmt.Sprintf(function, "\n`a`,\n", "// Why."))
	g.Expect(names(m.rewrite(), "bag.f ")).To(Equal(names(before, "bag.f ")))
}

func TestCodeThatDoesNotCompileIsAnError(t *testing.T) {
	m := newModule(t)
	m.write("broken.go", "package main\n\nvar broken int = missing\n")
	_, err := mutate.Rewrite(t.Context(), m.target())
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("broken.go:3")))
}

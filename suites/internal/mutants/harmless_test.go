package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func readList(t *testing.T, content string) (harmlessList, error) {
	path := filepath.Join(t.TempDir(), "list.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o644)).To(Succeed())
	return readHarmless(path)
}

func TestEveryHarmlessEntryNamesAMutant(t *testing.T) {
	g := NewWithT(t)
	list, err := readHarmless("harmless.yaml")
	g.Expect(err).To(Succeed())
	c, err := openCheckout(t.Context(), "../../..")
	g.Expect(err).To(Succeed())
	g.Expect(countByOperator(c.Mutants)).To(HaveLen(4))
	g.Expect(list.stale(c.Mutants)).To(BeEmpty())
}

func TestAnEntryThatNamesNoMutantIsStale(t *testing.T) {
	g := NewWithT(t)
	list, err := readList(t, "harmless:\n- {name: mutant 1, reason: a}\n- {name: mutant 3, reason: b}\n")
	g.Expect(err).To(Succeed())
	g.Expect(list["mutant 1"].reason).To(Equal("a"))
	g.Expect(list.stale(numbered(2))).To(ConsistOf(HaveSuffix("list.yaml:3: mutant 3")))
}

func TestABadEntryIsAnErrorWithItsLine(t *testing.T) {
	for _, entry := range []string{
		"{name: b}", "{name: b, reason: ''}", "{reason: b}", "b",
		"{name: a, reason: again}", "{name: b, reason: c, why: d}",
	} {
		_, err := readList(t, "harmless:\n- {name: a, reason: a}\n- "+entry+"\n")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("list.yaml:3")), entry)
	}
}

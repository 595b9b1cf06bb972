package main

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/suites/internal/mutants/mutate"
)

func numbered(count int) (mutants []mutate.Mutant) {
	for id := 1; id <= count; id++ {
		mutants = append(mutants, mutate.Mutant{ID: id, Name: fmt.Sprint("mutant ", id), File: "a.go", Line: id})
	}
	return mutants
}

func TestTheSampleDependsOnTheSeedAndTheNames(t *testing.T) {
	g, all, anyName := NewWithT(t), numbered(200), regexp.MustCompile("")
	chosen := sample(all, anyName, 1, 20)
	g.Expect(chosen).To(HaveLen(20))
	g.Expect(sample(all, anyName, 2, 20)).NotTo(Equal(chosen))
	g.Expect(sample(all, anyName, 1, 30)).To(ContainElements(chosen))

	fewer := slices.DeleteFunc(slices.Clone(all), func(m mutate.Mutant) bool { return m == chosen[0] })
	slices.Reverse(fewer)
	g.Expect(sample(fewer, anyName, 1, 20)).To(ContainElements(chosen[1:]))
}

func TestTheSampleIsDrawnFromTheNamesThatMatch(t *testing.T) {
	g, all, teens := NewWithT(t), numbered(200), regexp.MustCompile(` 1\d$`)
	g.Expect(sample(all, teens, 1, 0)).To(Equal(all[9:19]))
	g.Expect(sample(all, teens, 1, 150)).To(Equal(all[9:19]))
	g.Expect(sample(all, teens, 1, 3)).To(And(HaveLen(3), HaveEach(BeElementOf(all[9:19]))))
}

package source

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// version is a Python's major, minor and patch number.
type version [3]int

func (v version) minor() int { return v[1] }

func (v version) String() string { return fmt.Sprintf("%d.%d", v[0], v[1]) }

// versionRange is requires-python, or Poetry's form of it: alternatives, in each of which all clauses must hold.
type versionRange [][]clause

type clause struct {
	operator string
	numbers  []int
	wildcard bool
}

var clausePattern = regexp.MustCompile(
	`^[\s,]*(===|[<>=!~]=|[<>=^~]|)\s*(\d{1,4}(?:\.\d{1,4}){0,2})(\.\*|\.?(?:a|b|rc|dev|post)\d*)?(?:[\s,]+|$)`)

func parseRange(text string) (versionRange, error) {
	var r versionRange
	for rest := range strings.SplitSeq(strings.ReplaceAll(text, "||", "|"), "|") {
		var clauses []clause
		for rest = strings.TrimSpace(rest); rest != "" && rest != "*"; {
			match := clausePattern.FindStringSubmatch(rest)
			if match == nil {
				return nil, fmt.Errorf("%q is not a range of Python versions, such as >=3.10", text)
			}
			next := clause{operator: match[1], wildcard: match[3] == ".*"}
			for digits := range strings.SplitSeq(match[2], ".") {
				number, _ := strconv.Atoi(digits) // The pattern has checked it.
				next.numbers = append(next.numbers, number)
			}
			clauses, rest = append(clauses, next), rest[len(match[0]):]
		}
		r = append(r, clauses)
	}
	return r, nil
}

func (r versionRange) allows(v version) bool {
	return len(r) == 0 || slices.ContainsFunc(r, func(clauses []clause) bool {
		return !slices.ContainsFunc(clauses, func(c clause) bool { return !c.allows(v) })
	})
}

// allowsMinor reports whether some release of Python 3.minor is in the range.
func (r versionRange) allowsMinor(minor int) bool {
	for patch := range 100 {
		if r.allows(version{3, minor, patch}) {
			return true
		}
	}
	return false
}

func (c clause) allows(v version) bool {
	var bound version
	copy(bound[:], c.numbers)
	order := slices.Compare(v[:], bound[:])
	agrees := func(places int) bool { return slices.Equal(v[:places], bound[:places]) }
	equal := order == 0 || c.wildcard && agrees(len(c.numbers))
	switch c.operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "!=":
		return !equal
	case "~=":
		return order >= 0 && agrees(len(c.numbers)-1)
	case "~":
		return order >= 0 && agrees(min(len(c.numbers), 2))
	case "^":
		return order >= 0 && agrees(1)
	}
	// A bare 3.12 is meant as any of its releases.
	return agrees(len(c.numbers))
}

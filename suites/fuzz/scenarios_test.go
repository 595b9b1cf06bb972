package fuzz

import (
	"flag"
	"strings"
	"testing"

	"github.com/squall/squall/suites"
)

var defects = flag.String("defects", "", "the defects to switch on, with commas between")

func FuzzScenarios(f *testing.F) {
	suites.Fuzz(f, suites.Options{Defects: strings.FieldsFunc(*defects, func(r rune) bool { return r == ',' })})
}

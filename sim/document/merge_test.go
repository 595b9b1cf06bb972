package document_test

import (
	"testing"

	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestWithDefaults(t *testing.T) {
	own := parse(t, "list: [b, c]\nmap:\n  kept: own\nempty:\nother: [1]\n").Root()
	defaults := parse(t, "{list: [a, b], map: {kept: x, new: &n {a: 1}}, empty: *n, other: text}").Root()
	merged := own.WithDefaults(defaults, 9)
	check.Equal(t, string(merged.JSON()), `{"list":["a","b","c"],"map":{"kept":"own","new":{"a":1}},"empty":{"a":1},"other":[1]}`)
	check.Equal(t, []int{merged.At("map", "kept").Line(), merged.At("map", "new", "a").Line()}, []int{3, 9})
	check.Equal(t, string(own.JSON()), `{"list":["b","c"],"map":{"kept":"own"},"empty":null,"other":[1]}`)
}

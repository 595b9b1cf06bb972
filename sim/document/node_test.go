package document_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim/document"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestAllProblemsComeOnceAndInOrder(t *testing.T) {
	file := parse(t, "count: many\nflag: maybe\nlist: 1\ncolor: red\nmode: slow\ntext: [a]\nmode: x\n")
	root := file.Root()
	root.Get("text").Text()
	root.Get("mode").OneOf("fast", "safe")
	root.OnlyKeys("count", "flag", "list", "colour", "mode", "text")
	root.Get("list").Items()
	root.Get("flag").Bool()
	root.Get("count").Int()
	root.Get("name").Required()
	check.Problems(t, file.Err(),
		`f.yaml:1: count must be a whole number, not "many"`,
		"f.yaml:1: name is required",
		`f.yaml:2: flag must be true or false, not "maybe"`,
		`f.yaml:3: list must be a list, not "1"`,
		`f.yaml:4: unknown key "color"; did you mean "colour"?`,
		`f.yaml:5: mode must be one of fast, safe, not "slow"`,
		"f.yaml:6: text must be a single value, not a list",
		`f.yaml:7: the key "mode" is given twice, first on line 5`)
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	file := parse(t, "a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\nd: *b\ne: {'<<': 1}\n")
	for key, want := range map[string]string{"c": `{"x":3,"y":1,"z":2}`, "d": `{"y":2,"z":2,"x":1}`, "e": `{"\u003c\u003c":1}`} {
		check.Equal(t, string(file.Root().Get(key).JSON()), want)
	}
	check.OK(t, file.Err())
}

func TestScalarsAsJSON(t *testing.T) {
	got := parse(t, `[on, "on", No, 0644, 0x10, 1_000, 1.5, "7", !!str 7, ~, 1.2.3, .inf]`).Root().JSON()
	check.Equal(t, string(got), `[true,"on",false,420,16,1000,1.5,"7","7",null,"1.2.3",".inf"]`)
}

type target struct {
	document.Node
	Name   string             `json:"name"`
	Small  *int8              `json:"small"`
	Data   []byte             `json:"data"`
	Port   intstr.IntOrString `json:"port"`
	Groups map[string][]bool  `json:"groups"`
}

func TestDecode(t *testing.T) {
	file := parse(t, "NAME: web\nsmall: 7\ndata: aGk=\nport: 80\ngroups: {a: [yes, off]}\n")
	var got target
	file.Root().Decode(&got)
	check.OK(t, file.Err())
	check.Equal(t, got, target{
		Node: file.Root(), Name: "web", Small: new(int8(7)), Data: []byte("hi"), Port: intstr.FromInt32(80), Groups: map[string][]bool{"a": {true, false}},
	})
}

func TestDecodeProblems(t *testing.T) {
	file := parse(t, "name: a\nName: b\nsmall: 300\ndata: '!'\nprot: 1\n")
	file.Root().Decode(&target{})
	check.Problems(t, file.Err(),
		`f.yaml:2: the key "name" is given twice, first on line 1`, "f.yaml:3: small must be a smaller number",
		"f.yaml:4: data is not base64", `f.yaml:5: unknown key "prot"; did you mean "port"?`)
}

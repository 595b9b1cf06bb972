package document_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/squall/squall/sim/document"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func parse(t check.T, text string) *document.File {
	t.Helper()
	file, err := document.Parse("f.yaml", []byte(text))
	check.OK(t, err)
	return file
}

func TestBrokenYAMLNamesItsLine(t *testing.T) {
	padding := strings.Repeat("  - item\n", 400)
	for name, c := range map[string]struct{ text, want string }{
		"first line":          {"a: b: c\nd: 1\n", "f.yaml:1: not valid YAML: mapping values"},
		"colon in a value":    {"a: 1\nb: c: d\ne: 1\n", "f.yaml:2: not valid YAML: mapping values"},
		"short indent":        {"z: 0\na:\n  b:\n    c: 1\n    d: 2\n   e: 3\nf: 4\n", "f.yaml:6: not valid YAML: did not find expected key"},
		"item in a mapping":   {"a: 1\nb: 2\n- c\nd: 1\n", "f.yaml:3: "},
		"missing colon":       {"a: 1\nb\nc: 2\n", "f.yaml:2: not valid YAML: could not find expected ':'"},
		"open quote":          {"a: 1\nb: \"x\nc: 2\nd: 3\n", "f.yaml:2: "},
		"open bracket":        {"a: [1,\n  2]\nb: [1, 2\nc: 2\n", "f.yaml:3: "},
		"missing comma":       {"{\n \"a\": 1,\n \"b\": \"x\"\n \"c\": 3\n}\n", "f.yaml:3: "},
		"tab":                 {"a:\n  b: 1\n\tc: 2\n", "f.yaml:3: not valid YAML: the line is indented with a tab"},
		"unknown anchor":      {"# see *x\na: 1\nb: *x\nc: 1\n", "f.yaml:3: not valid YAML: unknown anchor 'x'"},
		"delete character":    {"a: 1\nb: \x7f\nc: 1\n", "f.yaml:2: not valid YAML: control characters"},
		"second document":     {"a: 1\n---\nb: 1\n- c\n", "f.yaml:4: "},
		"no last line end":    {"a: 1\nb: ]", "f.yaml:2: "},
		"long file":           {"a:\n" + padding + " b: 1\nc:\n" + padding, "f.yaml:402: "},
		"no-break space":      {"a:\n  b:\u00a01\n  c: 2\n", "f.yaml:2: not valid YAML: the line has a no-break space"},
		"no-break space last": {"a: 1\nb:\u00a02\n", "f.yaml:2: not valid YAML: the line has a no-break space"},
		"fence":               {"```yaml\na: 1\n```\n", "f.yaml:1: not valid YAML: the line is a Markdown fence"},
		"Latin-1":             {"a: 1\nb: caf\xe9\n", "f.yaml:2: the byte 0xe9 is not UTF-8"},
		"NUL":                 {"a: 1\r\n\x00", "f.yaml:2: the control character 0x00"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := document.Parse("f.yaml", []byte(c.text))
			check.Problems(t, err, c.want)
		})
	}
}

func TestEncodingsAndLineEnds(t *testing.T) {
	const text = "a: 1\nb: |\n  é\n  😀\n"
	windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	wide := func(order binary.AppendByteOrder) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(windows)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	for name, data := range map[string]string{
		"BOM and CRLF": windows, "CR": strings.ReplaceAll(text, "\n", "\r"), "UTF-16LE": wide(binary.LittleEndian), "UTF-16BE": wide(binary.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			root := parse(t, data).Root()
			check.Equal(t, root.Get("a").Int(), 1)
			check.Equal(t, root.Get("b").Text(), "é\n😀\n")
			check.Equal(t, root.Get("b").Place(), "f.yaml:2")
		})
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int, inside string) string {
		return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
	}
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 80; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	check.Equal(t, parse(t, nested(200, "x")).Root().IsList(), true)
	for name, c := range map[string]struct{ text, want string }{
		"alias bomb":        {bomb, "YAML aliases expand past the limit of 16 MiB"},
		"alias cycle":       {"a: 1\nb: &b [*b]\n", "f.yaml:2: the alias *b is inside its own anchor"},
		"deep":              {nested(201, "x"), "f.yaml:1: nesting is deeper than the limit of 200"},
		"too deep to parse": {"a: 1\nb: " + nested(20_000, "x"), "f.yaml:2: nesting is deeper than the limit of 200"},
		"deep by an alias":  {"a: &a " + nested(150, "x") + "\nb: " + nested(150, "*a"), "f.yaml:2: nesting is deeper"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := document.Parse("f.yaml", []byte(c.text))
			check.Problems(t, err, c.want)
		})
	}
}

func TestUnreadableFiles(t *testing.T) {
	dir := check.Folder(t, map[string]string{"big.yaml": strings.Repeat("#", 16<<20+1)})
	_, err := document.Read(filepath.Join(dir, "big.yaml"))
	check.Problems(t, err, "big.yaml: the file is over the limit of 16 MiB")
	_, err = document.Read(filepath.Join(dir, "absent.yaml"))
	check.Problems(t, err, "absent.yaml: no such file")
	check.Equal(t, errors.Is(err, fs.ErrNotExist), true)
	_, err = document.Read(dir)
	check.Problems(t, err, dir+": ")
}

func TestDocuments(t *testing.T) {
	check.Equal(t, parse(t, "# nothing\n").Root().Missing(), true)
	file := parse(t, "---\n---\na: 1\n---\nb: 2\n---\n")
	check.Equal(t, len(file.Documents), 2)
	check.Equal(t, file.Root().Get("a").Int(), 1)
	check.Problems(t, file.Err(), "f.yaml:5: a second YAML document")
}

func TestAnyTextGivesJSONOrALineOfIt(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b: ", "- ", "\n", "\n", "  ", "\t", "[", "]", "{", "}", ",", "&x ", "*x ", "<<: ", "? ", "'", `"`, "|", "---", "!!int ", "#", "\u2028", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
			file, err := document.Parse("f.yaml", []byte(text))
			if err == nil {
				parse(t, string(file.Root().JSON()))
			} else if problem, ok := errors.AsType[*document.Error](err); !ok || problem.Line < 1 || problem.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("%q: %v", text, err)
			}
		}
	})
}

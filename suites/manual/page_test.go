package manual

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/syntax"

	"github.com/squall/squall/suites/internal/realtest"
)

const checkout = "../.."

type page struct {
	// path starts at the checkout.
	path   string
	source []byte
	root   ast.Node
}

func newPage(path string, source []byte) *page {
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	return &page{path: path, source: source, root: parser.Parse(text.NewReader(source))}
}

func readPages(t *testing.T) (pages []*page) {
	paths, err := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	realtest.Require(t, err)
	for _, path := range append([]string{filepath.Join(checkout, "README.md")}, paths...) {
		source, err := os.ReadFile(path)
		realtest.Require(t, err)
		pages = append(pages, newPage(strings.TrimPrefix(filepath.ToSlash(path), checkout+"/"), source))
	}
	return pages
}

func (p *page) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".md") }

// nodes returns the nodes of one type below root, in the page's order.
func nodes[T ast.Node](root ast.Node) (found []T) {
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		if node, ok := child.(T); ok {
			found = append(found, node)
		}
		found = append(found, nodes[T](child)...)
	}
	return found
}

// words returns a node's text without its markup.
func (p *page) words(node ast.Node) string {
	var all strings.Builder
	for _, part := range nodes[*ast.Text](node) {
		all.Write(part.Value(p.source))
	}
	return all.String()
}

// command is a statement of a shell block, with what the page says of it.
type command struct {
	place, text string
	statement   *syntax.Stmt
	code        int
	serves      bool
	// exemption is the mark that keeps it from being run.
	exemption string
	shown     []string
}

var (
	exitMark      = regexp.MustCompile(`\bexits with (\d+)`)
	serverMark    = regexp.MustCompile(`\buntil Ctrl-C`)
	exemptionMark = regexp.MustCompile(`\b(long|needs): \S.*`)
	// ownCommand is what must not hide in a block of text.
	ownCommand = regexp.MustCompile(`(?m)^(\$ )?((bin/)?squall|make|pytest|go test) `)
)

func (p *page) commands() (all []*command, err error) {
	if len(nodes[*ast.CodeBlock](p.root)) > 0 {
		return nil, fmt.Errorf("%s: an indented block has no language", p.path)
	}
	for _, block := range nodes[*ast.FencedCodeBlock](p.root) {
		if block.Info == nil || block.Lines().Len() == 0 {
			return nil, fmt.Errorf("%s: a block is empty, or has no language", p.path)
		}
		line := 1 + bytes.Count(p.source[:block.Lines().At(0).Start], []byte("\n"))
		all, err = p.addBlock(all, string(block.Info.Value(p.source)), string(block.Lines().Value(p.source)), line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", p.path, line, err)
		}
	}
	return all, nil
}

func (p *page) addBlock(all []*command, language, body string, line int) (_ []*command, err error) {
	switch language {
	case "sh", "bash", "shell":
		return p.addScript(all, body, line)
	case "console", "text output":
		for i, row := range slices.Collect(strings.Lines(body)) {
			typed, prompted := strings.CutPrefix(row, "$ ")
			switch {
			case prompted:
				if all, err = p.addScript(all, typed, line+i); err != nil {
					return nil, err
				}
			case len(all) == 0 || all[len(all)-1].exemption != "":
				return nil, errors.New("this is the output of no command that is run")
			default:
				all[len(all)-1].shown = append(all[len(all)-1].shown, row)
			}
		}
		return all, nil
	case "text", "go", "yaml", "json":
		if language == "text" && ownCommand.MatchString(body) {
			return nil, errors.New(`a command needs a block of the language "sh" or "console"`)
		}
		return all, nil
	}
	return nil, fmt.Errorf("the test does not know whether to run the language %q", language)
}

func (p *page) addScript(all []*command, script string, line int) ([]*command, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for _, statement := range file.Stmts {
		c := &command{
			place:     fmt.Sprint(p.path, ":", line+int(statement.Pos().Line())-1),
			text:      script[statement.Pos().Offset():statement.End().Offset()],
			statement: statement,
		}
		rest, _, _ := strings.Cut(script[statement.End().Offset():], "\n")
		_, comment, _ := strings.Cut(rest, "#")
		if code := exitMark.FindStringSubmatch(comment); code != nil {
			c.code, _ = strconv.Atoi(code[1]) // It is all digits.
		}
		c.serves, c.exemption = serverMark.MatchString(comment), exemptionMark.FindString(comment)
		all = append(all, c)
	}
	return all, nil
}

// calls returns the words of each program that a statement calls. A word that the shell would expand is empty.
func calls(statement *syntax.Stmt) (all [][]string) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				words = append(words, literal(word))
			}
			all = append(all, words)
		}
		return true
	})
	return all
}

func literal(word *syntax.Word) (value string) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value += part.Value
		case *syntax.SglQuoted:
			value += part.Value
		default:
			return ""
		}
	}
	return value
}

func pageOf(source string) *page { return newPage("a.md", []byte(source)) }

func TestABlockIsRunUnlessACommentSaysWhyNot(t *testing.T) {
	g := NewWithT(t)
	all, err := pageOf("- A list:\n\n  ~~~sh\n  a '# long: no' && b # a long search\n  c # long: an hour\n" +
		"  d | e # needs: helm\n  f # until Ctrl-C\n  ~~~\n\n~~~console\n$ g # exits with 1\nx\n~~~\n").commands()
	g.Expect(err).NotTo(HaveOccurred())
	var got []string
	for _, c := range all {
		got = append(got, fmt.Sprintf("%s %s; %d %t %q %q", c.place, c.text, c.code, c.serves, c.exemption, c.shown))
	}
	g.Expect(got).To(Equal([]string{
		`a.md:4 a '# long: no' && b; 0 false "" []`,
		`a.md:5 c; 0 false "long: an hour" []`,
		`a.md:6 d | e; 0 false "needs: helm" []`,
		`a.md:7 f; 0 true "" []`,
		`a.md:11 g; 1 false "" ["x\n"]`,
	}))
}

func TestNoBlockIsPassedOverInSilence(t *testing.T) {
	for source, want := range map[string]string{
		"~~~\nsquall bugs\n~~~":                                 "no language",
		"    squall bugs":                                       "no language",
		"~~~zsh\nsquall bugs\n~~~":                              `"zsh"`,
		"~~~text\n$ squall bugs\n~~~":                           "a command needs",
		"~~~sh\nsquall 'bugs\n~~~":                              "quote",
		"~~~console\n$ squall bugs # long: a day\nPASS\n~~~":    "no command that is run",
		"Nothing is typed.\n\n~~~text output\nall is well\n~~~": "no command that is run",
	} {
		_, err := pageOf(source).commands()
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), source)
	}
}

package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file makes words of what the parser has found. Nothing is expanded but the variables that the file sets.

var (
	// inDoubleQuotes undoes the only escapes that a shell knows there.
	inDoubleQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", "\\\n", "")
	inHereDocument = strings.NewReplacer(`\\`, `\`, `\$`, `$`, "\\`", "`", "\\\n", "")
	escape         = regexp.MustCompile(`(?s)\\(?:\n|(.))`)
	typesetMark    = regexp.MustCompile(`(?:^|\s)([–—])|(?:^|[\s=])([“‘])`)
)

// typeset returns the error for a match of typesetMark.
func typeset(found []string) error {
	if found[1] != "" {
		return fmt.Errorf("%q is a dash, as word processors and web pages make of hyphens: write - or --", found[1])
	}
	return fmt.Errorf("%q is a curly quote, as word processors and web pages make: write \" or '", found[2])
}

// variable is a shell's. It has one value, unless it is an array.
type variable struct {
	values []string
	// unknown says that a part of it was left as text, since only a shell could tell its value.
	unknown bool
}

// expansion collects the words of one command.
type expansion struct {
	*reader
	*source
	words []string
	// word is the one that is being put together, and begun says that there is one, even if it is empty.
	word  strings.Builder
	begun bool
	// whole keeps the blanks in a variable's value, as in an assignment.
	whole bool
	// unknown is as in [variable].
	unknown bool
	// mistyped is about the first curly quote or dash.
	mistyped error
}

func (r *reader) expand(s *source, words ...*syntax.Word) *expansion {
	e := &expansion{reader: r, source: s}
	for _, w := range words {
		e.addWord(w)
	}
	return e
}

// value is expand for the right side of an assignment, which may be nil.
func (r *reader) value(s *source, w *syntax.Word) variable {
	e := &expansion{reader: r, source: s, whole: true, begun: true}
	e.addWord(cmp.Or(w, &syntax.Word{}))
	return variable{values: e.words, unknown: e.unknown}
}

func (e *expansion) add(text string) {
	if e.spend(len(text)) {
		e.word.WriteString(text)
	}
	e.begun = true
}

func (e *expansion) endWord() {
	if e.begun && e.spend(wordCost) {
		e.words = append(e.words, e.word.String())
	}
	e.word.Reset()
	e.begun = false
}

func (e *expansion) addWord(w *syntax.Word) {
	for _, part := range w.Parts {
		switch raw := e.raw(part); part := part.(type) {
		case *syntax.Lit:
			e.addUnquoted(raw)
		case *syntax.SglQuoted:
			e.add(strings.Replace(strings.TrimSuffix(raw, "'"), "'", "", 1))
		case *syntax.DblQuoted:
			dollar, _, _ := strings.Cut(raw, `"`)
			e.add(dollar)
			e.addQuoted(int(part.Pos().Offset())+len(dollar)+1, int(part.Right.Offset()), part.Parts, inDoubleQuotes)
		case *syntax.ParamExp:
			e.addSplit(part)
		case *syntax.ExtGlob:
			e.add(raw)
		default:
			e.add(raw)
			e.unknown = true
		}
	}
	e.endWord()
}

func (e *expansion) addUnquoted(raw string) {
	if strings.ContainsAny(raw, "–—“‘") && e.mistyped == nil {
		word := strings.Join(strings.Fields(raw), "") // Its blanks are escaped, and start no word.
		if e.begun {
			word = "_" + word
		}
		if found := typesetMark.FindStringSubmatch(word); found != nil {
			e.mistyped = typeset(found)
		}
	}
	if strings.Contains(raw, `\`) {
		raw = escape.ReplaceAllString(raw, "$1")
	}
	if raw != "" {
		e.add(raw)
	}
}

// addQuoted adds the text between two offsets, which holds these parts.
func (e *expansion) addQuoted(from, to int, parts []syntax.WordPart, escapes *strings.Replacer) {
	for _, part := range parts {
		parameter, _ := part.(*syntax.ParamExp)
		values, known := e.lookUp(parameter)
		if _, isText := part.(*syntax.Lit); !isText && !known && e.form == Pasted {
			e.unknown = true
		}
		if !known {
			continue
		}
		e.add(escapes.Replace(e.text[from:part.Pos().Offset()]))
		from = int(part.End().Offset())
		for i, value := range values {
			if i > 0 && e.whole {
				e.add(" ")
			} else if i > 0 {
				e.endWord()
			}
			e.add(value)
		}
		// "$@" is no word at all if there are no arguments.
		e.begun = len(values) > 0 || e.word.Len() > 0 || e.whole
	}
	if from < to {
		e.add(escapes.Replace(e.text[from:to]))
	}
}

// addSplit adds a variable that is not in quotes.
func (e *expansion) addSplit(parameter *syntax.ParamExp) {
	values, known := e.lookUp(parameter)
	switch value := strings.Join(values, " "); {
	case !known:
		e.add(strings.ReplaceAll(e.raw(parameter), "\\\n", ""))
		e.unknown = e.unknown || e.form == Pasted
	case e.whole:
		e.add(value)
	default:
		e.spend(len(value))
		for i, field := range strings.Fields(value) {
			if i > 0 {
				e.endWord()
			}
			e.add(field)
		}
	}
}

// lookUp reads $name, ${name[@]} and ${name:-default}. The parameter may be nil.
func (e *expansion) lookUp(p *syntax.ParamExp) (values []string, known bool) {
	if p == nil || p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil {
		return nil, false
	}
	v, isSet := e.variables[p.Param.Value]
	if p.Index != nil && e.raw(p.Index) != "@" && e.raw(p.Index) != "*" {
		return nil, false
	}
	if p.Index == nil && p.Param.Value != "@" {
		v.values = v.values[:min(1, len(v.values))]
	}
	if p.Exp != nil {
		switch p.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
			isEmpty := len(v.values) == 0 || v.values[0] == ""
			if isEmpty && (e.whole || e.form == Pasted) {
				v, isSet = e.value(e.source, p.Exp.Word), true
			}
		case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		default:
			return nil, false
		}
	}
	e.unknown = e.unknown || v.unknown
	return v.values, isSet
}

// hereDocument returns the text after a <<.
func (r *reader) hereDocument(s *source, redirect *syntax.Redirect) *Input {
	if redirect.Hdoc == nil {
		return &Input{Line: s.numbers[s.index(redirect.Pos())]}
	}
	// The parser's word ends after the last line, which is only the mark.
	from := s.starts[s.index(redirect.Hdoc.Pos())]
	to := max(from, s.starts[s.index(redirect.Hdoc.End())])
	input := &Input{Line: s.numbers[s.index(redirect.Hdoc.Pos())], Text: s.text[from:to]}
	if !strings.ContainsAny(s.raw(redirect.Word), `'"\`) {
		e := &expansion{reader: r, source: s, whole: true}
		e.addQuoted(from, to, redirect.Hdoc.Parts, inHereDocument)
		input.Text = e.word.String()
	}
	if r.spend(len(input.Text)) && redirect.Op == syntax.DashHdoc {
		input.Text = leadingTabs.ReplaceAllString(input.Text, "")
	}
	return input
}

var (
	leadingTabs = regexp.MustCompile(`(?m)^\t+`)
	plainWord   = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
)

// Join returns a line that [Split], or a shell, reads as these words.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

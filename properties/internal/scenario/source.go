package scenario

import (
	"errors"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file has the shell's parser read one command, of as many lines as it needs.

const (
	maxCommand = 2 << 20
	maxDepth   = 200
	// framesPerLevel is more calls than the parser makes for one level of nesting.
	framesPerLevel = 20
)

var (
	errTooLong = errors.New("the command is over the limit of 2 MiB (a scenario may have 100000 steps)")
	errTooDeep = errors.New("nesting is deeper than the limit of 200")
)

// line is a line of a file, or of one step in it.
type line struct {
	text   string
	number int
	// endsItem marks the last line of an item of a YAML list.
	endsItem bool
}

// source is the text of a command. Words are cut out of it, since the parser is given an altered copy.
type source struct {
	text string
	// starts holds the offset of each line in text, and numbers its number in the file.
	starts, numbers []int
	// typed says that a prompt stood before it.
	typed bool
}

func (s *source) raw(n syntax.Node) string { return s.between(n.Pos(), n.End()) }

func (s *source) between(from, to syntax.Pos) string {
	end := min(int(to.Offset()), len(s.text))
	return s.text[min(int(from.Offset()), end):end]
}

// index returns which of the lines holds a position.
func (s *source) index(at syntax.Pos) int {
	after, _ := slices.BinarySearch(s.starts, int(at.Offset())+1)
	return after - 1
}

var (
	// spacing makes blanks of what parts words here and not in a shell. A backslash between blanks is what is left
	// of a continued line once YAML or a web page has folded it.
	spacing = strings.NewReplacer(`\\`, `\\`, `\ `, `\ `, "\\\u00a0", `\__`, "\\\r", `\_`,
		` \ `, "   ", "\u00a0", "  ", "\r", " ", "\x00", "_")
	placeholder = regexp.MustCompile(`<[A-Za-z](?:[\w-]*|[\w -]*[A-Za-z])>`)
	// The parser would take the backslash at the end of a comment to continue the command.
	commentGoesOn = regexp.MustCompile(`^(?:(?:[^'"]|'[^']*'|"[^"]*")*\s)?#.*\\\n$`)
	inert         = strings.NewReplacer("$", "_", "`", "_")
)

// forParser returns a line of the same length, in which the parser finds the words where people mean them.
func forParser(text string) string {
	text = spacing.Replace(text)
	if strings.HasSuffix(text, "\\\n") && commentGoesOn.MatchString(text) {
		text = text[:len(text)-2] + "_\n"
	}
	if !strings.Contains(text, "<") {
		return text
	}
	return placeholder.ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat("_", len(found)) })
}

// feeder gives the parser a line at a time, until that has a whole command.
type feeder struct {
	parser *syntax.Parser
	// lineAt returns the command's lines by their index, or false if there are no more.
	lineAt func(i int) (line, bool)
	// literal makes plain text of every $ and `.
	literal bool

	source
	all     strings.Builder
	pending string
	// starved says that the command wanted one more line.
	starved bool
	frames  int
}

func (f *feeder) Read(into []byte) (int, error) {
	// The parser is recursive, and has no limit of its own.
	if f.all.Len() > len(into) && runtime.Callers(f.frames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	if f.pending == "" {
		if err := f.nextLine(); err != nil {
			return 0, err
		}
	}
	n := copy(into, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

func (f *feeder) nextLine() error {
	if f.starved || (len(f.starts) > 0 && !f.parser.Incomplete()) {
		return io.EOF
	}
	next, ok := f.lineAt(len(f.starts))
	switch {
	case !ok && strings.HasSuffix(strings.TrimSpace(f.all.String()), "&&"):
		f.starved, f.pending = true, "_=\n" // An assignment that does nothing ends the chain.
		return nil
	case !ok:
		f.starved = true
		return io.EOF
	case f.all.Len()+len(next.text) > maxCommand:
		return errTooLong
	}
	f.starts, f.numbers = append(f.starts, f.all.Len()), append(f.numbers, next.number)
	f.all.WriteString(next.text + "\n")
	f.pending = forParser(next.text + "\n")
	if f.literal {
		f.pending = inert.Replace(f.pending)
	}
	return nil
}

// parse reads the command whose lines lineAt gives. The source comes with an error too.
func (r *reader) parse(lineAt func(i int) (line, bool)) (*source, []*syntax.Stmt, error) {
	s, statements, err := r.parseAs(lineAt, false)
	// In a scenario, a $ or ` that begins nothing whole is text.
	if err != nil && r.form != Pasted && strings.ContainsAny(s.text, "$`") {
		if again, statements, err := r.parseAs(lineAt, true); err == nil {
			return again, statements, nil
		}
	}
	return s, statements, err
}

func (r *reader) parseAs(lineAt func(i int) (line, bool), literal bool) (*source, []*syntax.Stmt, error) {
	f := &feeder{parser: r.parser, lineAt: lineAt, literal: literal, frames: (maxDepth + r.depth) * framesPerLevel}
	file, err := r.parser.Parse(f, "")
	f.text = f.all.String()
	r.spend(len(f.text))
	switch {
	case err != nil:
		r.spend(failureCost * len(f.text))
		return &f.source, nil, reworded(err, f.text)
	case f.starved && r.form != Pasted && strings.HasSuffix(f.text, "\\\n"):
		return &f.source, nil, errors.New("the step ends in a backslash")
	}
	return &f.source, file.Stmts, nil
}

// reworded says why a command cannot be parsed. The parser's own messages quote words, which may be secrets.
func reworded(err error, text string) error {
	switch cause := err.Error(); {
	case errors.Is(err, errTooLong) || errors.Is(err, errTooDeep):
		return err
	case typesetMark.MatchString(text):
		return typeset(typesetMark.FindStringSubmatch(text))
	case strings.Contains(cause, "without closing quote"):
		return errors.New("the step has an open quote")
	case strings.Contains(cause, "unclosed here-document"):
		return errors.New("the text after << has no last line, such as EOF")
	case syntax.IsIncomplete(err):
		return errors.New("the command has no end: a done, fi or bracket is missing")
	}
	return errors.New("a shell could not read the command: put ( ) < > | and & in quotes where they are text")
}

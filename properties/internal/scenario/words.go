package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/mattn/go-shellwords"
)

// Split reads a line as a shell would, but expands and runs nothing. Commands are joined by && or ;.
func Split(line string) ([][]string, error) {
	var commands [][]string
	for rest := []rune(separateLines(line)); len(rest) > 0; {
		parser := shellwords.Parser{ParseComment: true}
		words, err := parser.Parse(string(rest))
		if err != nil {
			return nil, errors.New("the step has an open quote, or a bracket that is not in quotes")
		}
		if len(words) > 0 {
			commands = append(commands, words)
		}
		if parser.Position < 0 {
			break
		}
		switch rest = rest[parser.Position:]; {
		case rest[0] == ';':
			rest = rest[1:]
		case len(rest) > 1 && string(rest[:2]) == "&&":
			rest = rest[2:]
		default:
			return nil, fmt.Errorf("steps are not run by a shell, so %q has no meaning here: only && and ; join commands", string(rest[0]))
		}
	}
	return commands, nil
}

// quotedOrBreak matches what separateLines must look at: quoted text, a comment, an escape or a line break.
var quotedOrBreak = regexp.MustCompile(`(?s)'[^']*'|"(?:[^"\\]|\\.)*"|(?:^|[ \t])#[^\n]*|\\.|\n(?:#[^\n]*)?`)

// separateLines ends a command at each line break, as a shell does and the word splitter does not.
func separateLines(text string) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	return quotedOrBreak.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case found[0] == '\n':
			return ";"
		case found == "\\\n" || found[0] == '#' || found[0] == ' ' || found[0] == '\t':
			return " "
		}
		return found
	})
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Join returns a line that [Split], or a shell, reads as these words.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

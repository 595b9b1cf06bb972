package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// piece matches quoted text, an escape, a run of ordinary characters, && or any one character.
var piece = regexp.MustCompile(`(?s)^(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[\w=./-]+|&&|.)`)

// inDoubleQuotes undoes the only escapes that a shell knows there.
var inDoubleQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", "\\\n", "")

// Split reads a line as a shell would, but expands and runs nothing. Commands are joined by &&, ; or a line break.
func Split(line string) ([][]string, error) {
	var (
		commands     [][]string
		words, parts []string
	)
	endWord := func() {
		if parts != nil {
			words, parts = append(words, strings.Join(parts, "")), nil
		}
	}
	endCommand := func() {
		if endWord(); words != nil {
			commands, words = append(commands, words), nil
		}
	}
	for line != "" {
		found := piece.FindString(line)
		switch line = line[len(found):]; {
		case found == "\\\n":
		case found == " " || found == "\t" || found == "\r":
			endWord()
		case found == "\n" || found == ";" || found == "&&":
			endCommand()
		case found == "#" && parts == nil:
			_, line, _ = strings.Cut(line, "\n")
			endCommand()
		case found == "'" || found == `"`:
			return nil, errors.New("the step has an open quote")
		case found == `\`:
			return nil, errors.New("the step ends in a backslash")
		case len(found) == 1 && strings.ContainsAny(found, "|&<>()`"):
			return nil, fmt.Errorf("steps are not run by a shell, so %q has no meaning here outside quotes: only && and ; join commands", found)
		case found[0] == '\'':
			parts = append(parts, found[1:len(found)-1])
		case found[0] == '"':
			parts = append(parts, inDoubleQuotes.Replace(found[1:len(found)-1]))
		default:
			parts = append(parts, strings.TrimPrefix(found, `\`))
		}
	}
	endCommand()
	return commands, nil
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

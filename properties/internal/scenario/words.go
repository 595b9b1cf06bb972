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
		endWord()
		if words != nil {
			commands, words = append(commands, words), nil
		}
	}
	for line != "" {
		if len(commands) > MaxSteps || len(words)+len(parts) > MaxSteps {
			return nil, fmt.Errorf("the scenario is over the limit of %d steps, or of as many words in one", MaxSteps)
		}
		found := piece.FindString(line)
		line = line[len(found):]
		switch {
		case found == "\\\n":
		case found == " " || found == "\t" || found == "\r" || found == "\u00a0":
			endWord()
		case (found == "–" || found == "—") && parts == nil:
			return nil, fmt.Errorf("%q is a dash, as word processors and web pages make of hyphens: write - or --", found)
		case (found == "“" || found == "‘") && (parts == nil || strings.HasSuffix(parts[len(parts)-1], "=")):
			return nil, fmt.Errorf("%q is a curly quote, as word processors and web pages make: write \" or '", found)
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

var (
	prompt = regexp.MustCompile(`^(\$|%|sudo|[\w.-]+@[\w.-]+(:\S*)?[$#%])$`)
	tool   = regexp.MustCompile(`^(?:/[\w/.-]*/)?(?:microk8s\.)?(juju|kubectl)(?:\.exe)?$`)
)

// WithoutPrompt returns a command that was pasted from a terminal as it would be written here.
func WithoutPrompt(words []string) []string {
	for len(words) > 1 && (prompt.MatchString(words[0]) || ((words[0] == "microk8s" || words[0] == "k8s") && tool.MatchString(words[1]))) {
		words = words[1:]
	}
	if found := tool.FindStringSubmatch(words[0]); found != nil {
		return append([]string{found[1]}, words[1:]...)
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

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

package scenario

import (
	"regexp"
	"strings"
)

// longestPrompt keeps the search for one short.
const longestPrompt = 300

var (
	// surePrompt matches what output hardly ever starts with. An environment's name or a time may come first.
	surePrompt = regexp.MustCompile(`^(?:\([^()]+\) *|\[[^\[\]]+\] *)*(?:` + strings.Join([]string{
		`[\w.-]+@[\w.-]+[^$#%>❯]*[$#%>❯]`,          // ubuntu@host:~/dir$, and its like in fish and zsh
		`PS(?: [^>]*)?>|[A-Z]:\\[^>]*>`,            // PowerShell and cmd
		`➜  \S+(?: git:\([^)]*\))?(?: ✗)?(?: |$)`,  // Oh My Zsh
		`(?:[^\s='"]*|[~/]\S* (?:\S+ )?)\$(?: |$)`, // $, bash-5.2$, ~/dir (main) $
		`[^='"#]*[❯➜λ»›](?: |$)`,
	}, "|") + `) *`)
	// likelyPrompt matches what is one only before a known program.
	likelyPrompt  = regexp.MustCompile(`^(?:\([^()]+\) *|\[[^\[\]]+\] *)*(?:(?:[^\s='"]*|[~/]\S* (?:\S+ )?)[#%>] +|\$|>)`)
	windowsPrompt = regexp.MustCompile(`^\s*(?:\([^()]+\) *)?(?:PS |[A-Z]:\\)`)
	// promptWord is a prompt after a ; or &&.
	promptWord = regexp.MustCompile(`^(\$|%|[\w.-]+@[\w.-]+(:\S*)?[$#%])$`)
	// secondPrompt stands before the later lines of a command.
	secondPrompt = regexp.MustCompile(`^(?:(?:for|while|if|then|quote|dquote|heredoc|pipe|cmdand|>)?>|∙)(?: |$)`)
)

// cutPrompt returns a line without its prompt, and whether it had one. The prompt # is left, since it also starts
// a comment.
func (r *reader) cutPrompt(text string) (rest string, typed bool) {
	text = strings.TrimLeft(text, " \t\u00a0")
	if quoted, ok := strings.CutPrefix(text, "> "); ok && surePrompt.MatchString(head(quoted)) {
		text = quoted // Markdown and mail quote so.
	}
	if !strings.ContainsAny(head(text), "$#%>❯➜λ»›") || text[0] == '#' || isTool(firstWord(text)) {
		return text, false
	}
	if prompt := surePrompt.FindString(head(text)); prompt != "" {
		return text[len(prompt):], true
	}
	if prompt := likelyPrompt.FindString(head(text)); prompt != "" && r.isCommand(text[len(prompt):]) {
		return text[len(prompt):], true
	}
	return text, false
}

func head(text string) string { return text[:min(len(text), longestPrompt)] }

func firstWord(text string) string {
	if end := strings.IndexAny(text, " \t\u00a0;|&<>"); end >= 0 {
		return text[:end]
	}
	return text
}

package scenario

import (
	"regexp"
	"slices"
	"strings"
)

// This file tells a line that is a command from one that is output or prose.

var (
	// shellStart matches an assignment, a function, a loop, a branch or a group.
	shellStart = regexp.MustCompile(`^(?:(?:export |local |readonly |declare (?:-\w+ )?)?[A-Za-z_]\w*=|` +
		`function [\w-]+ *[({]|[\w-]+ *\(\) *(?:\{|$)|for (?:\w+ in |\(\()|case \S+ in$|(?:if|while|until) +[\[!(:])`)
	keyword      = regexp.MustCompile(`^(?:(?:if|while|until|\{) +|\( *)`)
	ownStep      = regexp.MustCompile(`^(?:settle *(?:$|[#;&])|(?:fault|expect) [a-z-]|wait (?:gone |writes |[\d.]+[a-zµ]))`)
	toolArgument = regexp.MustCompile(`^\s+(?:[a-z][a-z0-9-]*(?:[\s;|&)]|$)|[-–—$"\\])`)
	chainedTool  = regexp.MustCompile(`(?:&&|[;|]) *(?:sudo +)?(?:microk8s[ .])?(?:juju|kubectl) +[a-z-]`)
	// commonWords are in sentences, and in no command.
	commonWords = strings.Fields(`the is are was were be been has have had does did will would should can cannot
		and or but not that this it its with when then until after before while to of on from for fails failed hangs`)
)

// isCommand reports whether a line with no prompt reads as a command.
func (r *reader) isCommand(text string) bool {
	if shellStart.MatchString(head(text)) {
		return true
	}
	text = text[len(keyword.FindString(head(text))):]
	first := firstWord(text)
	rest := text[len(first):]
	_, isFunction := r.functions[first]
	switch {
	case isFunction || r.aliases[first] != nil || chainedTool.MatchString(text):
		return true
	case isSentence(rest):
		return false
	case tool.MatchString(first) || first == "k":
		return toolArgument.MatchString(head(rest))
	case r.variables[strings.Trim(first, `"${}`)].values != nil:
		return strings.Contains(first, "$")
	case strings.HasPrefix(rest, "  "):
		return false // It is a table's row.
	}
	return isHostProgram(first) || slices.Contains(idle, first) || ownStep.MatchString(head(text))
}

// isSentence reports whether a common word comes before any flag, quote or operator.
func isSentence(text string) bool {
	for word := range strings.FieldsSeq(head(text)) {
		if word[0] == '-' || strings.ContainsAny(word, `="'#|;&<>($`) {
			return false
		}
		if slices.Contains(commonWords, strings.TrimRight(word, ".,:")) {
			return true
		}
	}
	return false
}

var (
	// listMark also matches the number in a shell's history, and the + of its trace.
	listMark = regexp.MustCompile(`^(?:[-*•]|\++|\d+[.)]?|\(\d+\)|[Ss]tep \d+[.:)])\s+`)
	// inSentence matches a command in quotes, or with a full stop.
	inSentence = regexp.MustCompile(`^"([^"]*)"\.?\s*$|^(.*\w)\.\s*$`)
	codeSpan   = regexp.MustCompile("`+([^`]+)`+")
	// remark is what people write after a command.
	remark = regexp.MustCompile(`\s+(?:\([^()'"]*\)|(?:<-+|<==+|-+>|←|//) [^'"]*)$`)

	saidWait   = regexp.MustCompile(`(?i)^[(\[<. ]*(?:then )?wait(?: (?:for|until|till|a|about|some|\d+)\b|[)\]>. ]*$)`)
	saidReboot = regexp.MustCompile(`(?i)^[(\[<. ]*(?:then )?(?:reboot|restart) (?:the |your )?` +
		`(?:host|machine|node|server|vm|system|computer|laptop|microk8s)[)\]>. ]*$`)
)

// maxSpans is how many texts in backquotes are read of one line.
const maxSpans = 20

// codeIn returns the commands that a sentence holds in backquotes.
func (r *reader) codeIn(text string) (commands []string) {
	if !strings.Contains(text, "`") {
		return nil
	}
	for _, span := range codeSpan.FindAllStringSubmatch(text, maxSpans) {
		command, _ := r.cutPrompt(span[1])
		// One word, or two such as "juju deploy", only name a command.
		words := len(strings.Fields(command))
		onlyNames := (words < 2 && command != "reboot") || (words < 3 && isTool(firstWord(command)))
		if r.isCommand(command) && !onlyNames {
			commands = append(commands, command)
		}
	}
	return commands
}

// takeSentence takes the step that a sentence asks for, and reports whether there is one.
func (r *reader) takeSentence(text string) bool {
	switch {
	case saidWait.MatchString(head(text)):
		r.takeFor("the wait", "settle")
	case saidReboot.MatchString(head(text)):
		r.takeFor("the restart", "fault", "reboot")
	default:
		return false
	}
	return true
}

// withoutRemark drops a remark such as "(this hangs)" from the end of a juju or kubectl command.
func withoutRemark(text string) string {
	if mentioned(text) == "" {
		return text
	}
	return remark.ReplaceAllString(text, "")
}

package scenario

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// This file finds the commands among the lines of a text.

// block is a run of lines that are read alike: a whole file, one code block of it, or the text between two.
type block struct {
	lines []line
	// isScript says that every line is a command, and isProse that only marked ones are.
	isScript, isProse bool
	// takesMentions has the commands in any sentence's backquotes played, and not only those in a list.
	takesMentions bool

	// rootPrompt says that # is a prompt, and afterPrompt that one has been seen, so that other lines are output.
	rootPrompt, afterPrompt bool
}

var (
	fence   = regexp.MustCompile("^[>\\s]*(?:```+|~~~+)[^`~]*$")
	refusal = regexp.MustCompile(`^\s*(?:ERROR |error: |Error from server)`)
	// goesOn matches a step that the next item of a YAML list may continue.
	goesOn = regexp.MustCompile(`^(?:for|while|until|if) |<<|(?:\\|&&|\||\{)\s*$`)
)

// readBlock returns the lines that it took for output or prose.
func (r *reader) readBlock(b block) (skipped []line) {
	b.rootPrompt = r.hasRootPrompt(b)
	for lines := b.lines; len(lines) > 0 && !r.stopped; {
		r.at = lines[0].number
		used := r.readLine(&b, lines)
		if used == 0 {
			skipped = append(skipped, lines[0])
		}
		lines = lines[max(used, 1):]
	}
	return skipped
}

// hasRootPrompt reports whether a block's only commands stand after a #. Beside others, those are comments.
func (r *reader) hasRootPrompt(b block) (found bool) {
	if b.isScript || b.isProse {
		return false
	}
	for _, l := range b.lines {
		text, _ := r.cutPrompt(l.text)
		command, afterHash := strings.CutPrefix(text, "# ")
		command = command[len(listMark.FindString(head(command))):]
		switch {
		case !strings.Contains(command, "juju") && !strings.Contains(command, "kubectl"):
		case !r.isCommand(command):
		case afterHash:
			found = true
		case r.form != Pasted || mentioned(command) != "":
			return false
		}
	}
	return found
}

// readLine reads the command that starts on the first of some lines. It returns how many it has, or 0 if there is none.
func (r *reader) readLine(b *block, lines []line) (used int) {
	text, typed := r.cutPrompt(lines[0].text)
	if command, ok := strings.CutPrefix(text, "# "); ok && b.rootPrompt && r.isCommand(command) {
		text, typed = command, true
	}
	switch {
	case strings.TrimSpace(text) == "" || fence.MatchString(head(text)):
		return 1
	case text[0] == '#':
		// Among prompts, it may be one too. So a command after it is worth a warning.
		r.told[r.at] = r.told[r.at] || !b.afterPrompt
		return 1
	case typed:
		b.afterPrompt = !b.isProse && !b.isScript
		return r.readCommand(text, true, lines)
	case r.form != Pasted:
		return r.readItemLine(b, text, lines)
	case b.isScript || (ownStep.MatchString(head(text)) && !isSentence(text)):
		return r.readCommand(text, false, lines)
	case b.afterPrompt:
		return 0
	}
	return r.readUnprompted(b, text, lines)
}

// readItemLine is readLine for a line of a scenario's steps that has no prompt.
func (r *reader) readItemLine(b *block, text string, lines []line) (used int) {
	text = strings.TrimLeft(text, ";& ")
	first := firstWord(text)
	isIndented := text != lines[0].text
	switch {
	case b.afterPrompt && isIndented:
		return 0
	case tool.MatchString(first) || r.isCommand(text):
	case misspelt(first) != "" && (!b.afterPrompt || first == strings.ToLower(first)):
	case b.afterPrompt && r.hasJuju:
		return 0
	case r.form == Listed:
		r.note("the line is passed over: it is no step of Squall's")
		return 1
	}
	return r.readCommand(text, false, lines)
}

// readUnprompted is readLine for pasted text in which no prompt marks the commands.
func (r *reader) readUnprompted(b *block, text string, lines []line) (used int) {
	mark := listMark.FindString(head(text))
	text, typed := r.cutPrompt(text[len(mark):])
	if mark != "" && mentioned(text) != "" {
		text = inSentence.ReplaceAllString(text, "$1$2")
	}
	isCode := strings.HasPrefix(lines[0].text, "    ") || strings.HasPrefix(lines[0].text, "\t")
	if r.isCommand(text) && (!b.isProse || mark != "" || isCode || mentioned(text) != "") {
		return r.readCommand(text, typed, lines)
	}
	if r.takeSentence(text) {
		return 1
	}
	first := firstWord(text)
	if meant := misspelt(first); meant != "" && meant != strings.ToLower(first) && !b.isProse && !isSentence(text) {
		r.note("the line is passed over: did you mean %q?", meant)
		return 1
	}
	if mark == "" && !b.takesMentions && codeSpan.FindString(text) != strings.TrimRight(text, ". ") {
		return 0
	}
	commands := r.codeIn(text)
	for _, command := range commands {
		r.readCommand(command, false, lines[:1])
	}
	return min(len(commands), 1)
}

// readCommand is given the first line's text without its prompt.
func (r *reader) readCommand(text string, typed bool, lines []line) (used int) {
	if r.form != Written {
		text = withoutRemark(text)
	}
	s, statements, err := r.parse(r.linesOf(text, typed, lines))
	first := firstWord(text)
	switch {
	case err == nil:
	case errors.Is(err, errTooDeep) || errors.Is(err, errTooLong):
		r.stop(err)
		return 1
	case r.form == Written:
		r.fail(err)
		return max(len(s.starts), 1)
	case mentioned(text) != "" || strings.Contains(text, "wait-for") || slices.Contains(ownSteps, first):
		r.fail(err)
		return 1
	default:
		r.note("the line is passed over: %v", err)
		return 1
	}
	s.typed, used = typed, len(s.starts)
	before := len(r.steps)
	r.statements(s, statements)
	if used < len(lines) && len(r.steps) > before && refusal.MatchString(head(lines[used].text)) {
		r.steps[len(r.steps)-1].Failed = true
	}
	return used
}

// linesOf returns what gives the lines that a command may go on in, as a shell would get them.
func (r *reader) linesOf(text string, typed bool, lines []line) func(i int) (line, bool) {
	written := lines[0].text
	indent := written[:len(written)-len(strings.TrimLeft(written, " "))]
	onWindows := typed && windowsPrompt.MatchString(head(written))
	crossesItems := goesOn.MatchString(text)
	return func(i int) (line, bool) {
		if i >= len(lines) || (i > 0 && lines[i-1].endsItem && !crossesItems) {
			return line{}, false
		}
		next := lines[i]
		if i == 0 {
			next.text = text
		} else if r.form == Pasted {
			next.text = strings.TrimPrefix(next.text, indent)
		}
		if i > 0 && typed {
			next.text = next.text[len(secondPrompt.FindString(head(next.text))):]
			if command, hasPrompt := r.cutPrompt(next.text); hasPrompt && r.isCommand(command) {
				return line{}, false
			}
		}
		if r.form == Pasted {
			next.text = strings.TrimRight(next.text, " \t")
		}
		if onWindows {
			next.text = fromWindows(next.text)
		}
		return next, true
	}
}

// fromWindows rewrites the paths of PowerShell, and its mark of a continued line.
func fromWindows(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, `\`, "/"), `/"`, `\"`)
	if start, continued := strings.CutSuffix(text, " `"); continued {
		return start + ` \`
	}
	return text
}

// accountFor warns of the lines that no step came of, and of each among them that names a change.
func (r *reader) accountFor(all, skipped []line) {
	for _, l := range all {
		if r.told[l.number] || r.stopped {
			continue
		}
		if command := mentioned(l.text); command != "" {
			r.at = l.number
			r.note("%s is not played: it stands in output, in text, or in code that is never reached", command)
		}
	}
	if len(skipped) > 0 {
		r.at = skipped[0].number
		r.note("this line is taken for output or text (%d in all)", len(skipped))
	}
}

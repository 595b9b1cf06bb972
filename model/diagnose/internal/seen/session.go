package seen

import (
	"regexp"
	"slices"
	"strings"
)

// session is what the last kubectl command says of the output below it.
type session struct {
	namespace string
	// filtered says that it asked for some objects only.
	filtered bool
	// described is the kind that it describes.
	described string
}

var (
	jujuVerbs = strings.Fields(`add-unit constraints debug-log deploy destroy-model refresh remove-application remove-storage
		remove-unit scale-application set-constraints status storage upgrade-charm upgrade-controller upgrade-model`)
	// valued are the flags whose value is the next word.
	valued = strings.Fields(`-m --model -n --namespace --num-units -o --output --format -l --selector --watch --channel --base
		--series --revision --config --resource --storage --constraints --path --switch --context --kubeconfig`)
	setting    = regexp.MustCompile(`\b(?:mem|cpu-power)=\w+`)
	charmMarks = regexp.MustCompile(`^(?:\w+:)?(?:.*/)?|(?:_.*)?\.charm$`)
)

// readCommands finds the commands in a line, after a prompt of any shape or in prose. They only back other evidence.
func (r *reader) readCommands(line Source, words []string) (found bool) {
	for len(words) > 0 {
		program := strings.TrimLeft(words[0], "`$(")
		words = words[1:]
		isKubectl := program == "k" || strings.HasSuffix(program, "kubectl")
		if program != "juju" && !isKubectl {
			continue
		}
		var c Command
		var piped bool
		c, piped, words = cutCommand(words)
		switch {
		case isKubectl && (c.Verb == "get" || c.Verb == "describe"):
			r.last, found = sessionOf(c, piped), true
		case !isKubectl && slices.Contains(jujuVerbs, c.Verb):
			if piped && c.Verb == "status" {
				c.Operands = append(c.Operands, "|")
			}
			c.Source = line
			r.commands, r.last, found = append(r.commands, c), session{}, true
		}
	}
	return found
}

// cutCommand reads a command's words, up to what ends it. A flag with a value becomes flag=value.
func cutCommand(words []string) (c Command, piped bool, rest []string) {
	for len(words) > 0 {
		word := strings.TrimRight(words[0], "`;")
		ends := word != words[0]
		words = words[1:]
		switch {
		case word == "&&" || word == "|" || word == "#" || word == ">":
			return c, word == "|", words
		case slices.Contains(valued, word) && len(words) > 0:
			c.Flags, words = append(c.Flags, word+"="+strings.Trim(words[0], "`;'\"")), words[1:]
		case strings.HasPrefix(word, "-"):
			c.Flags = append(c.Flags, word)
		case c.Verb == "":
			c.Verb = word
		case word != "" && (word[0] < '0' || word[0] > '9' || !strings.Contains(word, ":")): // Some prompts end in a clock.
			c.Operands = append(c.Operands, word)
		}
		if ends {
			break
		}
	}
	return c, false, words
}

func sessionOf(c Command, piped bool) session {
	s := session{filtered: piped || len(c.Operands) > 1}
	for _, flag := range c.Flags {
		switch name, value, _ := strings.Cut(flag, "="); {
		case name == "-n" || name == "--namespace":
			s.namespace = value
		case strings.HasPrefix(name, "-n"):
			s.namespace = name[len("-n"):]
		case name == "-l" || name == "--selector" || name == "--field-selector":
			s.filtered = true
		}
	}
	if !rowName.MatchString(s.namespace) { // Such as $MODEL.
		s.namespace = ""
	}
	if len(c.Operands) > 0 {
		kind, _, named := strings.Cut(c.Operands[0], "/")
		s.filtered = s.filtered || named
		short := map[string]string{"po": "pod", "sts": "statefulset", "pvc": "persistentvolumeclaim", "svc": "service"}
		if s.described = short[kind]; s.described == "" {
			s.described = strings.TrimSuffix(kind, "s")
		}
	}
	return s
}

// addCommands keeps a file's commands, and the constraints that they set or print.
func (r *reader) addCommands(lines []string) {
	if r.lastCommands == nil {
		r.lastCommands = map[[2]string]*Command{}
	}
	read := 0
	for i, c := range r.commands {
		for _, operand := range append([]string{""}, c.Operands...) {
			r.lastCommands[[2]string{c.Verb, operand}] = &r.commands[i]
		}
		if len(c.Operands) == 0 || c.Line == read {
			continue
		}
		application, source := c.Operands[0], c.Source
		switch {
		case c.Verb == "deploy" && strings.Contains(strings.Join(c.Flags, " "), "--constraints"):
			application = charmMarks.ReplaceAllString(application, "")
			if i := slices.IndexFunc(c.Operands[1:], func(word string) bool { return !strings.Contains(word, "=") }); i >= 0 {
				application = c.Operands[1+i]
			}
		case c.Verb == "constraints" && c.Line < len(lines):
			source.Line, source.Text = c.Line+1, lines[c.Line]
		default:
			continue
		}
		read = c.Line
		r.constrain(application, source)
	}
}

func (r *reader) constrain(application string, source Source) {
	source.Text = strings.Join(setting.FindAllString(source.Text, 4), " ")
	if r.Constraints == nil {
		r.Constraints = map[string]Source{}
	}
	if source.Text == "" {
		delete(r.Constraints, application)
	} else {
		r.Constraints[application] = source
	}
}

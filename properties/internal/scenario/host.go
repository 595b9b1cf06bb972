package scenario

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file decides what a simple command is: a step, something that stands for one, or the host's own business.

const modelVariable = "JUJU_MODEL"

// command is a simple one, with its words.
type command struct {
	*expansion
	input *Input
	// model is the value of JUJU_MODEL.
	model string
}

// wrapper is a program that runs another.
type wrapper struct {
	valueFlags []string
	// arguments counts the words between its flags and the other program.
	arguments int
}

var (
	wrappers = map[string]*wrapper{
		"sudo":    {valueFlags: []string{"-u", "-g", "--user", "--group"}},
		"watch":   {valueFlags: []string{"-n", "--interval"}},
		"timeout": {valueFlags: []string{"-s", "-k", "--signal", "--kill-after"}, arguments: 1},
		"env":     {valueFlags: []string{"-u"}},
		"nice":    {valueFlags: []string{"-n"}},
		"time":    {}, "nohup": {}, "exec": {}, "stdbuf": {},
	}
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	shellFlag  = regexp.MustCompile(`^-[a-z]*c$`)
	// The next three match a command's first words, joined by blanks.
	rebooting = regexp.MustCompile(`^(?:reboot|shutdown(?: \S+)* (?:-r|--reboot)|systemctl(?: -\S+)* reboot|init 6|` +
		`multipass restart|Restart-Computer|snap restart (?:micro)?k8s)(?: |$)`)
	stopping  = regexp.MustCompile(`^(?:microk8s[ .]stop|minikube stop|multipass stop|snap stop (?:micro)?k8s)(?: |$)`)
	starting  = regexp.MustCompile(`^(?:microk8s[ .]start|minikube start|multipass start|snap start (?:micro)?k8s)(?: |$)`)
	sleepTime = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+)([smh]?)$`)
	ownWait   = regexp.MustCompile(`^(?:gone|writes|(?:[\d.]+[a-zµ]+)+)$`)
	plainName = regexp.MustCompile(`^[a-z./][\w./-]{0,39}$`)
)

// unwrap drops what only runs the rest of a command, such as sudo.
func (c *command) unwrap() {
	for len(c.words) > 1 {
		first, rest := c.words[0], c.words[1:]
		switch w := wrappers[path.Base(first)]; {
		case promptWord.MatchString(first):
		case assignment.MatchString(first):
			if model, ok := strings.CutPrefix(first, modelVariable+"="); ok {
				c.model = model
			}
		case first == "snap" && rest[0] == "run":
			rest = rest[1:]
		case (first == "multipass" || first == "lxc") && rest[0] == "exec" && slices.Contains(rest, "--"):
			rest = rest[slices.Index(rest, "--")+1:]
		case w != nil:
			rest = w.skip(rest)
		default:
			return
		}
		if len(rest) == 0 {
			return
		}
		c.words = rest
		if first == "watch" && strings.Contains(rest[0], " ") {
			c.words = []string{"eval", strings.Join(rest, " ")}
		}
	}
}

func (w *wrapper) skip(words []string) []string {
	i := 0
	for i < len(words) && strings.HasPrefix(words[i], "-") {
		if slices.Contains(w.valueFlags, words[i]) {
			i++
		}
		i++
	}
	return words[min(i+w.arguments, len(words)):]
}

// run returns what the command prints, if the file itself says so.
func (r *reader) run(c command) (output *Input) {
	if len(c.words) == 0 {
		return nil
	}
	written := c.words[0]
	c.unwrap()
	if alias := r.aliases[c.words[0]]; alias != nil && r.spend(wordCost*len(alias)) {
		c.words = slices.Concat(alias, c.words[1:])
		c.unwrap()
	}
	c.words = asTool(c.words)
	first := c.words[0]
	// In a scenario, a word that is not known is the dialect's to refuse, unless it came as from a terminal.
	loose := r.form != Written || written == "sudo" || (c.typed && r.hasJuju)
	switch f, isFunction := r.functions[first]; {
	case isTool(first) || r.isOwnStep(c.words):
		r.takeCommand(c)
	case isFunction:
		r.callFunction(f, c.words[1:])
	case r.standsForStep(c) || slices.Contains(idle, first):
	case isHostProgram(first):
		return r.runOnHost(c)
	case !loose || (r.form != Pasted && misspelt(first) != ""):
		r.takeCommand(c)
	default:
		r.passOver(c)
	}
	return nil
}

func (r *reader) isOwnStep(words []string) bool {
	if r.form == Pasted && words[0] == "wait" {
		return len(words) > 1 && ownWait.MatchString(words[1])
	}
	return slices.Contains(ownSteps, words[0])
}

func (r *reader) takeCommand(c command) {
	onlyLooks := isTool(c.words[0]) && changeIn(c.words) == "" && !slices.Contains(c.words, "wait-for")
	switch {
	case onlyLooks && r.form != Written:
	case c.mistyped != nil:
		r.fail(c.mistyped)
		return
	case c.unknown:
		r.note("a $ expression stays as text: Squall runs no shell, and knows only the variables that the file sets")
	}
	step := Step{Words: c.words, Model: c.model}
	if c.typed && r.hasJuju {
		step.Form = Listed
	}
	if c.words[0] == "kubectl" {
		step.Words, step.Input = r.withInput(c.words, c.input)
	} else if changeIn(c.words) == "juju deploy" {
		step.Input = r.writtenAmong(c.words)
	}
	r.take(step)
}

// writtenAmong returns the text of the file that an argument names, if the commands have written it.
func (r *reader) writtenAmong(words []string) *Input {
	for i, word := range words[1:] {
		isBundle := strings.Contains(word, ".") && words[i] != "--overlay" && words[i] != "--config"
		if input := r.files[path.Clean(word)]; isBundle && input != nil && input.File == "" {
			return input
		}
	}
	return nil
}

// withInput has kubectl's -f name a file that is piped to it, or - for a text that the commands hold.
func (r *reader) withInput(words []string, input *Input) ([]string, *Input) {
	for i, word := range words {
		name, joined := strings.CutPrefix(word, "--filename=")
		if word == "-f-" || word == "-f=-" {
			name, joined = "-", true
		}
		if !joined && (i == 0 || (words[i-1] != "-f" && words[i-1] != "--filename")) {
			continue
		}
		if name != "-" {
			input = r.files[path.Clean(name)]
		}
		if input == nil {
			continue
		}
		words = slices.Clone(words)
		words[i] = "-"
		if input.File != "" {
			words[i], input = input.File, nil
		}
		if joined {
			words[i] = "--filename=" + words[i]
		}
		return words, input
	}
	return words, nil
}

// standsForStep takes the step that a command of the host stands for, and reports whether there is one.
func (r *reader) standsForStep(c command) bool {
	name := path.Base(c.words[0])
	start := strings.Join(append([]string{name}, c.words[1:min(len(c.words), 5)]...), " ")
	switch {
	case rebooting.MatchString(start):
		r.takeFor("the restart", "fault", "reboot")
	case starting.MatchString(start) && r.clusterDown:
		r.clusterDown = false
		r.takeFor("the start after a stop", "fault", "reboot")
	case stopping.MatchString(start):
		r.clusterDown = true
		r.note("the stop is passed over: Kubernetes goes on until it is started again")
	case name == "wait":
		r.takeFor("the wait", "settle")
	case name == "sleep" && len(c.words) == 2 && sleepTime.MatchString(c.words[1]):
		length := c.words[1]
		if sleepTime.FindStringSubmatch(length)[2] == "" {
			length += "s"
		}
		r.take(Step{Words: []string{"wait", length}})
	default:
		return false
	}
	return true
}

// runOnHost does the little that later commands may depend on, and passes over the rest.
func (r *reader) runOnHost(c command) (output *Input) {
	name, args := path.Base(c.words[0]), c.words[1:]
	switch name {
	case "sh", "bash", "zsh", "sg", "su":
		flag := slices.IndexFunc(args, shellFlag.MatchString)
		if flag >= 0 && flag+1 < len(args) && strings.Contains(args[flag+1], " ") {
			r.script(args[flag+1], c.typed)
			return nil
		}
	case "eval":
		if !c.unknown {
			r.script(strings.Join(args, " "), c.typed)
			return nil
		}
	case "alias":
		for _, arg := range args {
			if alias, meaning, _ := strings.Cut(arg, "="); strings.TrimSpace(meaning) != "" {
				r.aliases[alias] = strings.Fields(meaning)
			}
		}
		return nil
	case "unset":
		for _, arg := range args {
			delete(r.variables, arg)
		}
		return nil
	case "break", "exit", "return":
		r.breaks++
	case "echo":
		output = &Input{Line: r.at, Text: strings.Join(args, " ")}
	case "tee":
		if len(args) == 1 {
			r.files[path.Clean(args[0])] = c.input
		}
		output = c.input
	case "cat":
		if len(args) == 0 {
			return c.input
		}
		if len(args) == 1 {
			output = r.contentOf(args[0])
		}
	}
	r.passOver(c)
	return output
}

// passOver warns of a command that is no step. It names only the program, since the rest may hold secrets.
func (r *reader) passOver(c command) {
	name := c.words[0]
	if !plainName.MatchString(name) || (!c.typed && !isHostProgram(name)) {
		name = "the line"
	}
	switch inner := mentioned(strings.Join(c.words, " ") + " _"); {
	case inner != "" && name != "echo":
		r.note("%s is passed over, and with it %s", name, inner)
	case misspelt(c.words[0]) != "" && !isHostProgram(name):
		r.note("%s is passed over: did you mean %q?", name, misspelt(c.words[0]))
	default:
		r.note("%s is passed over: Squall runs no command of the host", name)
		r.notes[len(r.notes)-1].ofHost = true
	}
}

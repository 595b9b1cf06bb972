package charmpod

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/sandbox"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/secret"
)

// This file says what a charm has asked for that Squall has no answer to.

func (p *Pod) gap(format string, args ...any) {
	unit := p.app.Name
	if p.unit != nil {
		unit = p.unit.Name()
	}
	what := p.Charm.Name + ": " + secret.Mask("", p.site.Redact(fmt.Sprintf(format, args...)))
	p.site.world.Publish(sim.Identity{Name: "squall", Role: sim.Workload}, status.Gap{Application: p.app.Name, Unit: unit, What: what})
}

// Redact takes the content of Juju's secrets out of a text.
func (s *Site) Redact(text string) string {
	if len(s.st.Secrets) == 0 {
		return text
	}
	known := &secret.Masker{}
	for _, c := range s.st.Secrets {
		for _, content := range c.Revisions {
			for _, value := range content {
				known.Seek(value)
			}
		}
	}
	return known.MaskWith(secret.Named(""), text, func(string) string { return "redacted" })
}

func (p *Pod) unanswered(what, entry string) {
	p.gap("%s has no answer. For its squall.yaml: %s", what, entry)
}

var plainWord = regexp.MustCompile(`^(--?)?[A-Za-z/][\w./-]*$`)

// word quotes a text unless YAML reads it as that text.
func word(text string) string {
	if plainWord.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// unansweredCommand gives only the first words, since later ones tend to differ from call to call.
func (p *Pod) unansweredCommand(container string, command []string) {
	words := []string{word(command[0])}
	for _, arg := range command[1:min(len(command), 3)] {
		if !plainWord.MatchString(arg) && words[len(words)-1] != "-c" {
			break
		}
		words = append(words, word(arg))
	}
	p.unanswered(fmt.Sprintf("the command %s in the container %s", strings.Join(words, " "), container),
		fmt.Sprintf(`workload: {%s: {exec: [{command: [%s], stdout: ""}]}}`, container, strings.Join(words, ", ")))
}

func (p *Pod) missingFile(what, container, path string) {
	p.unanswered(what, fmt.Sprintf(`workload: {%s: {files: {%s: ""}}}`, container, word(path)))
}

var (
	missingModule = regexp.MustCompile(`^ModuleNotFoundError: No module named '(.*)'`)
	// A charm's own files are under /var/lib/juju or /tmp, or named from its folder.
	missingSystemFile = regexp.MustCompile(`^FileNotFoundError: .*'(/(?:bin|dev|etc|lib|opt|proc|run|sbin|snap|sys|usr)/[^']*)'`)
	// Drivers that are written in C go round Python's sockets, and meet a machine with no network.
	noNetwork = regexp.MustCompile(`(?i)connection refused|network is unreachable|could not translate host name|name resolution`)
)

// explain looks at a failed hook for a gap that did not show while it ran.
func (s *session) explain(exit sandbox.Exit) {
	failure := errorOf(exit.Traceback)
	for _, w := range s.Workloads {
		for _, path := range w.missing {
			bare := strings.TrimSuffix(path, "/")
			if strings.Contains(failure, bare) && !s.site.written[placedFile{s.app, w.Name, bare}] {
				s.missingFile("the path "+bare+" in the container "+w.Name, w.Name, path)
			}
		}
	}
	if found := missingModule.FindStringSubmatch(failure); found != nil && strings.HasPrefix(found[1]+".", "charms.") {
		s.gap("its lib lacks %s: run `charmcraft fetch-libs`", found[1])
	} else if found != nil {
		s.gap("its Python environment lacks the module %s: give one that has it with --venv", found[1])
	}
	if found := missingSystemFile.FindStringSubmatch(failure); found != nil {
		s.missingFile("the path "+found[1]+" in the charm's own container", script.CharmContainer, found[1])
	}
	if noNetwork.MatchString(failure) && !s.disconnected {
		s.gap("it connects to a server through a library that Squall cannot answer")
	}
	if secret.HasStandIn(failure) {
		s.gap("it fails on the stand-in that it is given for a secret")
	}
	if s.undefined != "" && !s.refused {
		s.gap(noSuchResource, s.undefined)
	}
	if exit.Refused != "" {
		s.gap("it writes to %s, which is read-only in the sandbox", strings.TrimPrefix(exit.Refused, s.charmFolder()+"/"))
	}
}

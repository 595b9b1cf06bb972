package scenario

import (
	"regexp"
	"strings"

	"github.com/squall/squall/sim/document"
)

var (
	stepsKey    = regexp.MustCompile(`(?m)^steps:`)
	commandLine = regexp.MustCompile(`(?m)^(?:\S*[$#%>] +)?(?:sudo +)?(?:juju|(?:microk8s[. ])?kubectl) +[a-z-]`)
)

// Is reports whether a file's content is a scenario, or a list of commands as people paste it.
func Is(name string, data []byte) bool {
	file, err := document.Parse(name, data)
	if err == nil && len(file.Documents) > 0 && file.Documents[0].Has("steps") {
		return true
	}
	return isPasted(name, data)
}

func isPasted(name string, data []byte) bool {
	text, err := document.DecodeText(name, data)
	return err == nil && !stepsKey.Match(text) && commandLine.Match(text)
}

func parsePasted(name string, data []byte) (*Scenario, error) {
	text, _ := document.DecodeText(name, data)
	s := &Scenario{}
	for i, line := range strings.Split(string(text), "\n") {
		if !commandLine.MatchString(line) {
			continue
		}
		at := Place{File: name, Line: i + 1}
		commands, err := Split(line)
		if err != nil {
			return nil, at.Wrap(err)
		}
		for _, words := range commands {
			s.Steps = append(s.Steps, Step{Words: words, Place: at})
		}
	}
	return s, nil
}

package shell

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

var echoOption = regexp.MustCompile(`^(-[neE]+|--help|--version)$`)

func echo(p *process, args []string) {
	end := "\n"
	if len(args) > 0 && args[0] == "-n" {
		args, end = args[1:], ""
	}
	if len(args) > 0 && echoOption.MatchString(args[0]) {
		p.refuse()
		return
	}
	p.stdout.print(strings.Join(args, " ") + end)
}

func cat(p *process, args []string) {
	_, names, _ := p.parse(args)
	// Standard input never arrives.
	if len(names) == 0 || slices.Contains(names, "-") {
		p.refuse()
		return
	}
	for _, name := range names {
		if name == devNull {
			continue
		}
		e, err := p.look(name, true, false)
		if e.IsFolder() {
			err = disk.ErrIsFolder
		}
		if strings.ContainsAny(name, "*?[ ") {
			name = "'" + name + "'"
		}
		if err == nil && e.Node == p.stdout.file && len(e.Node.Data) > 0 {
			p.fail("%s: input file is output file", name)
		} else if p.check(err, "%s", name) {
			p.stdout.print(string(e.Node.Data))
		}
	}
}

func ls(p *process, args []string) {
	given, names, ok := p.parse(args, "one/1", "all/a", "almost-all/A", "directory/d")
	if !ok || given.has("all") && given.has("almost-all") {
		p.refuse()
		return
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	var plain, folders []string
	for _, name := range names {
		e, err := p.look(name, false, true)
		if e.IsLink() && !given.has("directory") {
			aimed, broken := p.Disk.Stat(p.abs(name))
			if errors.Is(broken, disk.ErrLoop) {
				// Releases of ls differ here.
				p.refuse()
			} else if !errors.Is(broken, disk.ErrNotFound) {
				e, err = aimed, broken
			}
		}
		switch {
		case !p.check(err, "cannot access '%s'", name):
			p.code = 2
		case e.IsFolder() && !given.has("directory"):
			folders = append(folders, name)
		default:
			plain = append(plain, name)
		}
	}
	var blocks []string
	if plain != nil {
		blocks = append(blocks, lines(plain))
	}
	for _, name := range slices.Sorted(slices.Values(folders)) {
		e, _ := p.Disk.Stat(p.abs(name))
		shown := slices.DeleteFunc(e.Names(), func(child string) bool {
			return child[0] == '.' && !given.has("all", "almost-all")
		})
		if given.has("all") {
			shown = append(shown, ".", "..")
		}
		heading := ""
		if len(names) > 1 {
			heading = name + ":\n"
		}
		blocks = append(blocks, heading+lines(shown))
	}
	p.stdout.print(strings.Join(blocks, "\n"))
}

// lines returns names in order, each on a line.
func lines(names []string) string {
	slices.Sort(names)
	return strings.Join(append(names, ""), "\n")
}

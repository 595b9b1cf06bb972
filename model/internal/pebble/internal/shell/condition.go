package shell

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
)

func bracket(p *process, args []string) {
	if len(args) == 0 || args[len(args)-1] != "]" {
		p.refuse()
		return
	}
	test(p, args[:len(args)-1])
}

func test(p *process, args []string) {
	if !p.holds(args) {
		p.code = 1
	}
}

// comparisons lists, for each operator on integers, the results of cmp.Compare that satisfy it.
var comparisons = map[string][]int{
	"-eq": {0}, "-ne": {-1, 1}, "-lt": {-1}, "-le": {-1, 0}, "-gt": {1}, "-ge": {0, 1},
}

// holds decides by the number of arguments, as POSIX does.
func (p *process) holds(args []string) bool {
	switch {
	case len(args) < 2:
		return len(args) == 1 && args[0] != ""
	case len(args) == 3 && (args[1] == "=" || args[1] == "!="):
		return (args[0] == args[2]) == (args[1] == "=")
	case len(args) == 3 && comparisons[args[1]] != nil:
		left, leftErr := strconv.Atoi(args[0])
		right, rightErr := strconv.Atoi(args[2])
		if leftErr == nil && rightErr == nil {
			return slices.Contains(comparisons[args[1]], cmp.Compare(left, right))
		}
	case args[0] == "!" && len(args) <= 4:
		return !p.holds(args[1:])
	case len(args) == 2:
		return p.unary(args[0], args[1])
	}
	p.refuse()
	return false
}

func (p *process) unary(operator, operand string) bool {
	if operator == "-z" || operator == "-n" {
		return (operand == "") == (operator == "-z")
	}
	e, err := p.look(operand, operator != "-L" && operator != "-h", operator == "-d")
	exists := err == nil
	switch operator {
	case "-e":
		return exists
	case "-f":
		return exists && e.Node.Mode.IsRegular()
	case "-d":
		return e.IsFolder()
	case "-L", "-h":
		return e.IsLink()
	case "-s":
		return e.IsFolder() || exists && len(e.Node.Data) > 0
	case "-r", "-w", "-x":
		// Another user's rights depend on groups that are not known.
		if p.Disk.Creator.UID == 0 {
			return exists && (operator != "-x" || e.Node.Mode&(fs.ModeDir|0o111) != 0)
		}
	}
	p.refuse()
	return false
}

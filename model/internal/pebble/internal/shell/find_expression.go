package shell

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

func always(visit) bool { return true }

func both(first, second predicate) predicate {
	return func(v visit) bool { return first(v) && second(v) }
}

// next takes the next word, and refuses the job if there is none.
func (f *finder) next() string {
	if len(f.words) == 0 {
		f.refuse()
		return ""
	}
	word := f.words[0]
	f.words = f.words[1:]
	return word
}

func (f *finder) at(words ...string) bool {
	return len(f.words) > 0 && slices.Contains(words, f.words[0])
}

func (f *finder) alternatives() predicate {
	first := f.term()
	for len(f.words) > 0 && !f.at("-o", "-or", ")") {
		if f.at("-a", "-and") {
			f.next()
		}
		first = both(first, f.term())
	}
	if !f.at("-o", "-or") {
		return first
	}
	f.next()
	rest := f.alternatives()
	return func(v visit) bool { return first(v) || rest(v) }
}

func (f *finder) term() predicate {
	switch word := f.next(); word {
	case "!", "-not":
		inner := f.term()
		return func(v visit) bool { return !inner(v) }
	case "(":
		inner := f.alternatives()
		f.next()
		return inner
	case "-name":
		return f.glob(0, path.Base)
	case "-iname":
		return f.glob(pattern.NoGlobCase, path.Base)
	case "-path":
		return f.glob(0, func(whole string) string { return whole })
	case "-type":
		kind, ok := map[string]fs.FileMode{"f": 0, "d": fs.ModeDir, "l": fs.ModeSymlink}[f.next()]
		if !ok {
			f.refuse()
		}
		return func(v visit) bool { return v.Node.Mode.Type() == kind }
	case "-empty":
		return func(v visit) bool { return len(v.Node.Data)+len(v.Node.Children) == 0 }
	case "-mindepth":
		f.minDepth = f.number()
	case "-maxdepth":
		f.maxDepth = f.number()
	default:
		return f.action(word)
	}
	return always
}

func (f *finder) number() int {
	number, err := strconv.ParseUint(f.next(), 10, 31)
	if err != nil {
		f.refuse()
	}
	return int(number)
}

func (f *finder) glob(mode pattern.Mode, part func(string) string) predicate {
	source, err := pattern.Regexp(f.next(), mode|pattern.EntireString)
	compiled, invalid := regexp.Compile(source)
	if err != nil || invalid != nil {
		f.refuse()
		return always
	}
	return func(v visit) bool { return compiled.MatchString(part(v.shown)) }
}

func (f *finder) action(word string) predicate {
	f.acts = true
	switch word {
	case "-print":
		return f.printer("\n")
	case "-print0":
		return f.printer("\x00")
	case "-delete":
		f.childrenFirst = true
		return f.delete
	case "-exec":
		command := []string{f.next()}
		for len(f.words) > 0 {
			word := f.next()
			if word == ";" {
				return f.execEach(command)
			}
			if word == "{}" && f.at("+") && !strings.Contains(strings.Join(command, " "), "{}") {
				f.next()
				return f.execAll(command)
			}
			command = append(command, word)
		}
	}
	f.refuse()
	return always
}

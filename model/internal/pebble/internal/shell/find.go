package shell

import (
	"math"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

// visit is a file that find has come to.
type visit struct {
	disk.Entry
	shown string
}

type predicate func(visit) bool

// finder is one run of find.
type finder struct {
	*process
	// words are those of the expression that are not yet parsed.
	words              []string
	minDepth, maxDepth int
	// acts says that the expression has an action, so that nothing is printed by default.
	acts          bool
	childrenFirst bool
	// batches run the commands of "-exec ... {} +".
	batches []func()
}

func find(p *process, args []string) {
	split := slices.IndexFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") || arg == "!" || arg == "("
	})
	if split < 0 {
		split = len(args)
	}
	starts := args[:split]
	if len(starts) == 0 {
		starts = []string{"."}
	}
	f := &finder{process: p, words: args[split:], maxDepth: math.MaxInt}
	match := always
	if len(f.words) > 0 {
		match = f.alternatives()
	}
	if len(f.words) > 0 {
		p.refuse()
	}
	if !f.acts {
		match = both(match, f.printer("\n"))
	}
	for _, start := range starts {
		e, err := p.look(start, false, true)
		if f.childrenFirst && p.slashedLink(start) {
			p.refuse()
		}
		if p.check(err, "‘%s’", start) {
			f.walk(visit{e, start}, 0, match)
		}
	}
	for _, run := range f.batches {
		run()
	}
}

func (f *finder) walk(v visit, depth int, match predicate) {
	if f.refused {
		return
	}
	if depth >= f.minDepth && !f.childrenFirst {
		match(v)
	}
	if v.IsFolder() && depth < f.maxDepth {
		// An -exec may have taken the folder away.
		if _, err := f.Disk.Lstat(v.Path); !f.check(err, "‘%s’", v.shown) {
			return
		}
		for _, name := range v.Names() {
			if child := v.Child(name); child.Node != nil {
				f.walk(visit{child, disk.Join(v.shown, name)}, depth+1, match)
			}
		}
	}
	if depth >= f.minDepth && f.childrenFirst {
		match(v)
	}
}

func (f *finder) printer(end string) predicate {
	return func(v visit) bool {
		f.stdout.print(v.shown + end)
		return true
	}
}

func (f *finder) delete(v visit) bool {
	if v.shown == "." {
		return true
	}
	e, err := f.Disk.Lstat(v.Path)
	if dotted(v.shown) {
		f.refuse()
	} else if err == nil {
		err = f.Disk.Remove(e)
	}
	return f.check(err, "cannot delete ‘%s’", v.shown)
}

// execEach is "-exec ... ;".
func (f *finder) execEach(command []string) predicate {
	return func(v visit) bool {
		args := make([]string, len(command))
		for i, word := range command {
			args[i] = strings.ReplaceAll(word, "{}", v.shown)
		}
		return f.spawn(args) == 0
	}
}

// execAll is "-exec ... {} +".
func (f *finder) execAll(command []string) predicate {
	var found []string
	f.batches = append(f.batches, func() {
		if found != nil && f.spawn(slices.Concat(command, found)) != 0 {
			f.code = 1
		}
	})
	return func(v visit) bool {
		found = append(found, v.shown)
		return true
	}
}

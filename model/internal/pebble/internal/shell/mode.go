package shell

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

const setIDs = fs.ModeSetuid | fs.ModeSetgid

var (
	modeClause = regexp.MustCompile(`^([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)$`)
	modeAction = regexp.MustCompile(`[-+=][^-+=]*`)
	whoBits    = map[rune]fs.FileMode{
		'u': 0o700 | fs.ModeSetuid, 'g': 0o070 | fs.ModeSetgid, 'o': 0o007 | fs.ModeSticky, 'a': disk.Permissions,
	}
)

// changeMode applies an octal or symbolic mode. A folder keeps its set-id bits unless they are named.
func changeMode(spec string, mode fs.FileMode) (fs.FileMode, bool) {
	var kept fs.FileMode
	if mode.IsDir() {
		kept = setIDs
	}
	if octal, err := strconv.ParseUint(spec, 8, 12); err == nil {
		if len(spec) > 4 {
			kept = 0
		}
		return mode&(fs.ModeType|kept) | unixMode(int64(octal)), true
	}
	for clause := range strings.SplitSeq(spec, ",") {
		match := modeClause.FindStringSubmatch(clause)
		if match == nil {
			return 0, false
		}
		var who fs.FileMode
		for _, letter := range match[1] {
			who |= whoBits[letter]
		}
		cleared := who
		if who == 0 {
			who, cleared = disk.Permissions&^umask, disk.Permissions
		}
		for _, action := range modeAction.FindAllString(match[2], -1) {
			bits := namedBits(action[1:], mode) & who
			switch action[0] {
			case '+':
				mode |= bits
			case '-':
				mode &^= bits
			default:
				mode = mode&^(cleared&^kept) | bits
			}
		}
	}
	return mode, true
}

func unixMode(bits int64) fs.FileMode {
	mode := fs.FileMode(bits & 0o777)
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if bits&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode
}

func namedBits(letters string, mode fs.FileMode) (bits fs.FileMode) {
	meanings := map[rune]fs.FileMode{
		'r': 0o444, 'w': 0o222, 'x': 0o111, 's': setIDs, 't': fs.ModeSticky,
		'u': mode >> 6 & 7 * 0o111, 'g': mode >> 3 & 7 * 0o111, 'o': mode & 7 * 0o111,
	}
	if mode&(fs.ModeDir|0o111) != 0 {
		meanings['X'] = 0o111
	}
	for _, letter := range letters {
		bits |= meanings[letter]
	}
	return bits
}

func chmod(p *process, args []string) {
	given, operands, ok := p.parse(args, "recursive/R")
	if !ok || !p.needs(operands, 2, "operand", "operand after ‘%s’") {
		return
	}
	if _, ok := changeMode(operands[0], 0); !ok {
		p.refuse()
		return
	}
	p.alter(operands[1:], true, given.has("recursive"), func(node *files.Node) {
		if node.Mode&fs.ModeSymlink == 0 {
			mode, _ := changeMode(operands[0], node.Mode)
			p.Disk.Chmod(node, mode)
		}
	})
}

func chown(p *process, args []string) { p.changeOwner(args, "") }
func chgrp(p *process, args []string) { p.changeOwner(args, ":") }

// changeOwner reads "user:group" from the first operand, with a prefix before it.
func (p *process) changeOwner(args []string, prefix string) {
	given, operands, ok := p.parse(args, "recursive/R", "no-dereference/h")
	if !ok || !p.needs(operands, 2, "operand", "operand after ‘%s’") {
		return
	}
	user, group, colon := strings.Cut(prefix+operands[0], ":")
	uid, knownUser := id(user, p.Disk.User)
	gid, knownGroup := id(group, p.Disk.Group)
	// A dot is the old separator, and may also be part of a name.
	if !knownUser || !knownGroup || !colon && strings.Contains(user, ".") {
		p.refuse()
		return
	}
	if colon && gid == nil && uid != nil {
		gid = new(p.Disk.UserByID(*uid).GID)
	}
	follow := !given.has("recursive", "no-dereference")
	p.alter(operands[1:], follow, given.has("recursive"), func(node *files.Node) {
		p.Disk.Chown(node, disk.Owner{UID: *cmp.Or(uid, &node.UID), GID: *cmp.Or(gid, &node.GID)})
	})
}

// id returns the number for a name or a number, or nil for "".
func id(name string, find func(string) (disk.Account, bool)) (*int, bool) {
	if name == "" {
		return nil, true
	}
	if number, err := strconv.ParseUint(name, 10, 31); err == nil {
		return new(int(number)), true
	}
	account, ok := find(name)
	return &account.ID, ok
}

// alter calls change for each named node, and if recursive for all below it.
func (p *process) alter(names []string, follow, recursive bool, change func(*files.Node)) {
	for _, name := range names {
		e, err := p.look(name, follow, recursive)
		link, _ := p.Disk.Lstat(p.abs(name))
		switch {
		case err == nil:
		case link.IsLink() && !strings.HasSuffix(p.name, "chmod"):
			p.check(err, "cannot dereference '%s'", name)
			continue
		case link.IsLink() && errors.Is(err, disk.ErrNotFound):
			p.fail("cannot operate on dangling symlink '%s'", name)
			continue
		default:
			p.check(err, "cannot access '%s'", name)
			continue
		}
		change(e.Node)
		if recursive {
			for _, node := range e.Node.All() {
				change(node)
			}
		}
	}
}

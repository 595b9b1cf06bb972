package shell

import (
	"errors"
	"io/fs"
	"regexp"
	"strconv"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

// expansion matches what may be a tilde or brace expansion. The first needs the host's users, and the second has no
// bound.
var expansion = regexp.MustCompile(`(^|[=:])~|\{.*(,|\.\.)`)

// understood reports whether all of a script's syntax is implemented.
func understood(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		ok := true
		switch n := node.(type) {
		case *syntax.File, *syntax.Lit, *syntax.Redirect:
		case *syntax.Stmt:
			ok = !n.Background && !n.Coprocess
		case *syntax.BinaryCmd:
			ok = n.Op == syntax.AndStmt || n.Op == syntax.OrStmt
		case *syntax.CallExpr:
			ok = len(n.Args) > 0
		case *syntax.Assign:
			ok = !n.Append && n.Index == nil
		case *syntax.Word:
			unquoted := ""
			for _, part := range n.Parts {
				if literal, isLiteral := part.(*syntax.Lit); isLiteral {
					unquoted += literal.Value
				}
			}
			ok = !expansion.MatchString(unquoted)
		case *syntax.SglQuoted:
			ok = !n.Dollar
		case *syntax.DblQuoted:
			ok = !n.Dollar
		case *syntax.ParamExp:
			// Only $NAME and ${NAME} are no longer than this.
			ok = n.Param != nil && (n.Short || int(n.End().Offset()-n.Pos().Offset()) == len(n.Param.Value)+3)
		default:
			ok = false
		}
		if !ok {
			return false
		}
	}
	return true
}

// Get implements expand.Environ.
func (s *script) Get(name string) expand.Variable {
	value, set := s.env[name]
	switch name {
	case "PWD":
		value, set = s.folder, true
	case "?":
		value, set = strconv.Itoa(s.code), true
	case "IFS":
		set = false
	}
	return expand.Variable{Set: set, Kind: expand.String, Str: value}
}

// Each implements expand.Environ. No syntax that is understood lists variables.
func (s *script) Each(func(string, expand.Variable) bool) { s.refuse() }

// config makes an unset variable an error, since the image may set it.
func (s *script) config() *expand.Config {
	return &expand.Config{Env: s, NoUnset: true, ReadDir2: s.readFolder}
}

func (s *script) fields(words []*syntax.Word) []string {
	fields, err := expand.Fields(s.config(), words...)
	if err != nil {
		s.refuse()
	}
	return fields
}

func (s *script) literal(word *syntax.Word) string {
	text, err := expand.Literal(s.config(), word)
	if err != nil {
		s.refuse()
	}
	return text
}

func (s *script) readFolder(name string) ([]fs.DirEntry, error) {
	e, err := s.Disk.Stat(name)
	switch {
	case err != nil && name == s.folder:
		return nil, nil
	case err != nil:
		return nil, fs.ErrNotExist
	case !e.IsFolder():
		return nil, disk.ErrNotFolder
	}
	var entries []fs.DirEntry
	for _, child := range e.Names() {
		entries = append(entries, folderEntry{child, e.Child(child).Node.Mode})
	}
	return entries, nil
}

type folderEntry struct {
	name string
	mode fs.FileMode
}

func (e folderEntry) Name() string               { return e.name }
func (e folderEntry) IsDir() bool                { return e.mode.IsDir() }
func (e folderEntry) Type() fs.FileMode          { return e.mode.Type() }
func (e folderEntry) Info() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }

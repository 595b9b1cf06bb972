package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/sim/document"
)

// mostFiles is how many one scp may upload: each is a step.
const mostFiles = 200

var remotePath = regexp.MustCompile(`^((?:[^@/:]+@)?[a-z][a-z0-9-]*/(?:\d+|leader)|\d+):(.*)$`)

func (c *command) scp() (Call, error) {
	container := c.defineVisitFlags()
	args, err := c.parse(-1)
	if err != nil {
		return Call{}, err
	}
	// A folder is always copied whole.
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "-r" })
	if len(args) != 2 {
		return Call{}, errors.New("only one source and one destination are allowed for a k8s application")
	}
	switch from, to := remotePath.FindStringSubmatch(args[0]), remotePath.FindStringSubmatch(args[1]); {
	case (from == nil) == (to == nil):
		return Call{}, errors.New("one of the source and the destination must be in a unit, as UNIT:PATH")
	case from != nil:
		return c.download(from[1], *container, from[2], c.path(args[1]))
	default:
		return c.upload(filepath.Clean(c.path(args[0])), to[1], *container, to[2])
	}
}

func (c *command) upload(from, target, container, to string) (Call, error) {
	name, u, err := c.visited(target, container)
	if err != nil {
		return Call{}, err
	}
	there, _, err := c.Site.File(u, container, to)
	if err != nil {
		return Call{}, err
	}
	if strings.HasSuffix(to, "/") || (there != nil && there.Mode.IsDir()) {
		to = path.Join(to, filepath.Base(from))
	}
	var steps [][]string
	size := 0
	err = filepath.WalkDir(from, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := document.ReadBytes(file)
		size += len(content)
		if size > mostContent || len(steps) == mostFiles || errors.Is(err, document.ErrLimit) {
			return Lack(fmt.Sprintf("an upload of more than %d MiB or %d files", mostContent>>20, mostFiles))
		}
		below := filepath.ToSlash(strings.TrimPrefix(file, from))
		steps = append(steps, c.step([]string{"--text=" + string(content), name + ":" + path.Join(to, below)}, "container"))
		return err
	})
	if err == nil && len(steps) == 0 {
		err = Lack("an upload of a folder with no files")
	}
	if err != nil {
		return Call{}, err
	}
	return c.visit(steps...)
}

func (c *command) download(target, container, from, to string) (Call, error) {
	_, u, err := c.visited(target, container)
	if err != nil {
		return Call{}, err
	}
	node, lack, err := c.Site.File(u, container, from)
	switch {
	case err != nil:
		return Call{}, err
	case lack != "":
		return Call{}, Lack(lack)
	case node == nil:
		return Call{}, fmt.Errorf("%s: no such file or directory", from)
	}
	return Call{Reply: func(error) Reply {
		if info, err := os.Stat(to); err == nil && info.IsDir() && !node.Mode.IsDir() {
			to = filepath.Join(to, path.Base(from))
		}
		if err := save(node, to); err != nil {
			return Failure(err)
		}
		return Reply{}
	}}, nil
}

// save leaves out links, as Juju does: a charm could make one that leads anywhere on the caller's machine.
func save(node *files.Node, to string) error {
	if node.Mode.IsRegular() {
		return os.WriteFile(to, node.Data, 0o644)
	}
	if !node.Mode.IsDir() {
		return nil
	}
	err := os.MkdirAll(to, 0o755)
	for name, child := range node.Children {
		if err == nil && filepath.IsLocal(name) {
			err = save(child, filepath.Join(to, name))
		}
	}
	return err
}

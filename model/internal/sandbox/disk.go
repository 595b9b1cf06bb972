package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"

	"github.com/squall/squall/model/internal/files"
)

const permissions = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// disk is a tmpfs of the sandbox, which Go writes and reads from outside. So a hook's files can be read back however
// it ends. Paths in it start with a slash, and its root is "".
type disk struct {
	folder *os.File
	root   *os.Root
	info   fs.FileInfo
	limit  int64
	// known is what the disk held when it was last written or read. What differs from it is one side's change.
	known *files.Node
	// reserved paths are the runner's, and are neither written nor read. The folders above them always exist.
	reserved, above map[string]bool
}

func openDisk(folder *os.File, reserved []string, limit int64) (*disk, error) {
	info, err := folder.Stat()
	if err != nil {
		closeAll(folder)
		return nil, err
	}
	root, err := openFolder(folder)
	if err != nil {
		closeAll(folder)
		return nil, err
	}
	d := &disk{
		folder: folder, root: root, info: info, limit: limit, known: files.NewFolder(),
		reserved: map[string]bool{}, above: map[string]bool{},
	}
	for _, name := range reserved {
		d.reserved[name] = true
		for name = path.Dir(name); len(name) > 1 && !d.above[name]; name = path.Dir(name) {
			d.above[name] = true
		}
	}
	for name := range d.above {
		if d.known.Get(name) == nil {
			d.known.Put(name, files.NewFolder())
		}
	}
	return d, nil
}

func (d *disk) close() {
	closeAll(d.root)
	closeAll(d.folder)
}

// within calls visit with the folder at a path and what is known of it, unless the hook has removed it.
func (d *disk) within(at string, visit func(dir *os.Root, known *files.Node) error) error {
	known := d.known.Get(at)
	if known == nil || !known.Mode.IsDir() {
		return nil
	}
	dir, err := d.root.OpenRoot("." + at)
	if err != nil {
		return onlyOurs(err)
	}
	defer closeAll(dir)
	return visit(dir, known)
}

// overlay returns lower with upper laid over it. It changes lower, and shares upper's nodes.
func overlay(lower, upper *files.Node) *files.Node {
	if lower == nil || !lower.Mode.IsDir() || !upper.Mode.IsDir() {
		return upper
	}
	merged := *upper
	merged.Children = maps.Clone(lower.Children)
	for name, child := range upper.Children {
		merged.Children[name] = overlay(lower.Children[name], child)
	}
	return &merged
}

// volumesOf returns the paths of the outermost volumes.
func volumesOf(root *files.Node) []string {
	var names []string
	for name, node := range root.All() {
		if node.Mounted && (names == nil || !strings.HasPrefix(name, names[len(names)-1]+"/")) {
			names = append(names, name)
		}
	}
	return names
}

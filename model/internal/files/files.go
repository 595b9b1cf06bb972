// Package files is a file system in memory, for containers and volumes. A volume is mounted by putting its root into
// another tree, so that both containers share its nodes.
package files

import (
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Node is a file, a folder or a symbolic link.
type Node struct {
	// Mode holds the type and the permissions.
	Mode     fs.FileMode
	UID, GID int
	Modified time.Time
	// Data is a file's content or a link's target. It is replaced, never written through.
	Data     []byte
	Children map[string]*Node
	// Mounted is true of the root of a volume, which cannot be removed or moved.
	Mounted bool
}

// NewFolder returns an empty folder.
func NewFolder() *Node { return &Node{Mode: fs.ModeDir | 0o755, Children: map[string]*Node{}} }

// NewFile returns a regular file.
func NewFile(data []byte) *Node { return &Node{Mode: 0o644, Data: data} }

// NewVolume returns the root of an empty volume.
func NewVolume() *Node {
	volume := NewFolder()
	volume.Mounted = true
	return volume
}

func split(name string) []string {
	return strings.FieldsFunc(path.Clean("/"+name), func(r rune) bool { return r == '/' })
}

// Get returns the node at a path, or nil. It follows no link.
func (n *Node) Get(name string) *Node {
	for _, part := range split(name) {
		n = n.Children[part]
		if n == nil {
			return nil
		}
	}
	return n
}

// Put sets the node at a path below the root, and makes a folder of each name on the way to it.
func (n *Node) Put(name string, node *Node) {
	parts := split(name)
	for i, part := range parts {
		if i == len(parts)-1 {
			n.Children[part] = node
		} else if next := n.Children[part]; next == nil || !next.Mode.IsDir() {
			n.Children[part] = NewFolder()
		}
		n = n.Children[part]
	}
}

// All yields everything below a folder by its absolute path, in order, and each folder before what it holds.
func (n *Node) All() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) { n.walk("", yield) }
}

func (n *Node) walk(at string, yield func(string, *Node) bool) bool {
	for _, name := range slices.Sorted(maps.Keys(n.Children)) {
		child := n.Children[name]
		if !yield(at+"/"+name, child) || !child.walk(at+"/"+name, yield) {
			return false
		}
	}
	return true
}

package charm

import (
	"os"
	"strings"
)

// pointerMark opens a file that stands for a packed charm, and holds only the path of its source tree.
const pointerMark = "squall source tree\n"

// mostPointerBytes keeps a real packed charm from being read in full.
const mostPointerBytes = 8192

// Pointer returns the content of a file that stands for the packed form of the charm in a folder.
//
// Deprecated: it is exported only for Squall's own use.
func Pointer(dir string) []byte { return []byte(pointerMark + dir + "\n") }

// Pointed returns the folder that a file from [Pointer] stands for, and any other path as it is.
//
// Deprecated: it is exported only for Squall's own use.
func Pointed(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > mostPointerBytes {
		return path
	}
	content, _ := os.ReadFile(path) // Whoever reads it as a charm says what is wrong.
	if dir, is := strings.CutPrefix(string(content), pointerMark); is {
		return strings.TrimSuffix(dir, "\n")
	}
	return path
}

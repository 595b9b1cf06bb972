package charm

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/deployment"
	"github.com/squall/squall/sim/document"
)

// maxIndex bounds an archive's list of files. The archive itself may be larger, since only the charm's description is read from it.
const maxIndex = 16 << 20

// IsPacked reports whether a file is a zip archive, as a packed charm is.
func IsPacked(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var magic [4]byte
	_, _ = io.ReadFull(file, magic[:]) // A shorter file is no archive.
	return string(magic[:]) == "PK\x03\x04" || string(magic[:]) == "PK\x05\x06"
}

func unpack(path string) (Files, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	source := &budgeted{ReaderAt: file, left: maxIndex}
	archive, err := zip.NewReader(source, info.Size())
	if err != nil {
		return nil, &document.Error{File: path, Cause: "not a packed charm: " + err.Error()}
	}
	members := members{}
	for _, f := range archive.File {
		name := strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "./")
		switch {
		case strings.HasPrefix(name, "/") || slices.Contains(strings.Split(name, "/"), ".."):
			return nil, &document.Error{File: path, Cause: fmt.Sprintf("its entry %q reaches outside the archive", f.Name)}
		case members[name] != nil && filepath.Ext(name) == ".yaml":
			return nil, &document.Error{File: path, Cause: fmt.Sprintf("it holds %q twice", name)}
		}
		members[name] = f
	}
	// Terraform's binary plan is a zip archive too.
	if members["tfplan"] != nil && members[metadataFile] == nil {
		return nil, &document.Error{File: path, Cause: deployment.BinaryPlan}
	}
	return readFiles(func(name string) ([]byte, error) {
		source.left = 2 * maxIndex
		return document.ReadFrom(members, name, filepath.Join(path, name))
	})
}

// budgeted refuses to read more than it has left.
type budgeted struct {
	io.ReaderAt
	left int
}

func (b *budgeted) ReadAt(into []byte, offset int64) (int, error) {
	if b.left -= len(into); b.left < 0 {
		return 0, errors.New("its list of files is over the limit of 16 MiB")
	}
	return b.ReaderAt.ReadAt(into, offset)
}

// members is an archive's files by name. zip's own fs.FS would index every folder first.
type members map[string]*zip.File

func (m members) Open(name string) (fs.File, error) {
	if m[name] == nil {
		return nil, fs.ErrNotExist
	}
	content, err := m[name].Open()
	return member{content, m[name].FileInfo()}, err
}

type member struct {
	io.ReadCloser
	info fs.FileInfo
}

func (m member) Stat() (fs.FileInfo, error) { return m.info, nil }

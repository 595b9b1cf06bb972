package shell

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

// dashed rewrites tar's old style, "xzf FILE", as separate options.
func dashed(args []string) []string {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return args
	}
	var options []string
	rest := args[1:]
	for _, letter := range args[0] {
		options = append(options, "-"+string(letter))
		if strings.ContainsRune("fC", letter) && len(rest) > 0 {
			options, rest = append(options, rest[0]), rest[1:]
		}
	}
	return append(options, rest...)
}

func untar(p *process, args []string) {
	given, members, ok := p.parse(dashed(args), "extract/x", "gzip/z", "verbose/v", "file/f=", "directory/C=")
	if !ok || !given.has("extract") || len(members) > 0 || cmp.Or(given["file"], "-") == "-" {
		p.refuse()
		return
	}
	const fatal = "Error is not recoverable: exiting now"
	last := fatal
	defer func() {
		if p.code != 0 {
			p.fail("%s", last)
			p.code = 2
		}
	}()
	archive, err := p.look(given["file"], true, false)
	if given.has("gzip") && err != nil {
		// A child process opens a compressed archive.
		child := *p
		child.name += " (child)"
		child.check(err, "%s: Cannot open", given["file"])
		child.fail(fatal)
		p.fail("Child returned status 2")
		return
	}
	if !p.check(err, "%s: Cannot open", given["file"]) {
		return
	}
	reader := p.openArchive(archive, given.has("gzip"))
	if reader == nil {
		return
	}
	into, err := p.Disk.Folder(p.abs(cmp.Or(given["directory"], ".")))
	if p.check(err, "%s: Cannot open", path.Clean(given["directory"])) {
		p.folder, last = into.Path, "Exiting with failure status due to previous errors"
		p.extractAll(reader, given.has("verbose"))
	}
}

// openArchive returns nil after failing or refusing. A damaged archive is refused, since GNU tar would guess its format
// from its name, or go on past the damage.
func (p *process) openArchive(archive disk.Entry, zipped bool) *tar.Reader {
	const limit = 2 * disk.Capacity
	data := archive.Node.Data
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	switch {
	case archive.IsFolder():
	case err == nil:
		_, damage := io.Copy(io.Discard, io.LimitReader(unzipped, limit))
		if damage == nil && unzipped.Reset(bytes.NewReader(data)) == nil {
			return tar.NewReader(io.LimitReader(unzipped, limit))
		}
	case zipped:
		why := "not in gzip format"
		if len(data) < 2 {
			why = "unexpected end of file"
		}
		p.stderr.print("\ngzip: stdin: " + why + "\n")
		p.fail("Child returned status 1")
		return nil
	default:
		if _, err := tar.NewReader(bytes.NewReader(data)).Next(); err == nil {
			return tar.NewReader(bytes.NewReader(data))
		}
	}
	p.refuse()
	return nil
}

func (p *process) extractAll(reader *tar.Reader, verbose bool) {
	for !p.refused {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		// What cannot be read may be in a format that GNU tar knows.
		if err != nil || path.IsAbs(header.Name) || slices.Contains(strings.Split(header.Name, "/"), "..") {
			p.refuse()
			return
		}
		if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if verbose {
			p.stdout.print(header.Name + "\n")
		}
		if header.Size > disk.Capacity {
			p.check(disk.ErrFull, "%s: Cannot write", header.Name)
			return
		}
		data, err := io.ReadAll(reader)
		if err != nil {
			p.refuse()
		} else if errors.Is(p.extract(header, data), disk.ErrFull) {
			return
		}
	}
}

func (p *process) extract(header *tar.Header, data []byte) error {
	name, mode, tried := strings.TrimRight(header.Name, "/"), unixMode(header.Mode), "Cannot open"
	if p.Disk.Creator.UID != 0 {
		mode = mode.Perm() &^ umask
	}
	switch header.Typeflag {
	case tar.TypeReg:
	case tar.TypeDir:
		mode, tried = mode|fs.ModeDir, "Cannot mkdir"
	case tar.TypeSymlink:
		mode, data, tried = linkMode, []byte(header.Linkname), "Cannot create symlink to ‘"+header.Linkname+"’"
	default:
		p.refuse()
		return nil
	}
	// With a broken link on the way, the errors depend on the release. Any other shows again in the lookup.
	if _, err := p.makeParents(name); errors.Is(err, disk.ErrExists) {
		p.refuse()
	}
	e, err := p.Disk.Place(p.abs(name), false)
	if err == nil && e.IsFolder() && !mode.IsDir() && p.Disk.Remove(e) == nil {
		e.Node = nil
	}
	if err == nil && (!e.IsFolder() || !mode.IsDir()) {
		e, err = p.Disk.Make(e, mode, data)
	}
	if !p.check(err, "%s: %s", name, tried) {
		return err
	}
	p.restore(e.Node, files.Node{Mode: mode, UID: header.Uid, GID: header.Gid, Modified: header.ModTime})
	return nil
}

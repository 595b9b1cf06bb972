package pebble

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"path"
	"slices"
	"time"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

// fileResult says how one path of a request went.
type fileResult struct {
	Path  string  `json:"path"`
	Error problem `json:"error,omitzero"`
}

func fileProblem(err error) problem {
	switch {
	case err == nil:
		return problem{}
	case errors.Is(err, disk.ErrNotFound):
		return problem{err.Error(), "not-found"}
	}
	return problem{err.Error(), "generic-file-error"}
}

// pathError names the call and the path of an error, as Go's os package does.
func pathError(call, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: call, Path: name, Err: err}
}

func mustBeAbsolute(name string) error {
	if path.IsAbs(name) {
		return nil
	}
	return fmt.Errorf("paths must be absolute, got %q", name)
}

func (s *Server) getFiles(r request) reply {
	switch action := r.query.Get("action"); action {
	case "read":
		return s.pull(r)
	case "list":
		return s.list(r)
	default:
		return badAction(action)
	}
}

func (s *Server) stat(name string, folder bool) (disk.Entry, error) {
	e, err := s.disk.Stat(name)
	s.disk.Miss(e, folder)
	return e, pathError("stat", name, err)
}

func (s *Server) read(name string) ([]byte, error) {
	if err := mustBeAbsolute(name); err != nil {
		return nil, err
	}
	e, err := s.stat(name, false)
	if err != nil {
		return nil, err
	}
	if !e.Node.Mode.IsRegular() {
		return nil, fmt.Errorf("can only read a regular file: %q", name)
	}
	return e.Node.Data, nil
}

func (s *Server) pull(r request) reply {
	names := r.query["path"]
	if len(names) == 0 {
		return badRequest("must specify one or more paths")
	}
	if r.Header.Get("Accept") != "multipart/form-data" {
		return badRequest("must accept multipart/form-data")
	}
	contents, results := make([][]byte, len(names)), make([]fileResult, len(names))
	for i, name := range names {
		var err error
		contents[i], err = s.read(name)
		results[i] = fileResult{name, fileProblem(err)}
	}
	// The boundary is valid and the writes go to memory, so nothing here can fail.
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.SetBoundary(boundary(contents))
	for i, result := range results {
		if result.Error == (problem{}) {
			part, _ := form.CreateFormFile("files", result.Path)
			_, _ = part.Write(contents[i])
		}
	}
	part, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Type": {"application/json"}, "Content-Disposition": {`form-data; name="response"`},
	})
	_, _ = part.Write(envelope[[]fileResult]{Type: "sync", Code: http.StatusOK, Result: results}.encode())
	_ = form.Close()
	return respond(http.StatusOK, form.FormDataContentType(), body.Bytes())
}

// boundary returns one that is in none of the contents, without chance.
func boundary(contents [][]byte) string {
	for n := 0; ; n++ {
		text := fmt.Appendf(nil, "simulated-pebble-boundary-%016x", n)
		if !slices.ContainsFunc(contents, func(data []byte) bool { return bytes.Contains(data, text) }) {
			return string(text)
		}
	}
}

type fileInfo struct {
	Path         string `json:"path"`
	Name         string `json:"name"`
	Type         string `json:"type"`
	Size         *int   `json:"size,omitempty"`
	Permissions  string `json:"permissions"`
	LastModified string `json:"last-modified"`
	disk.Who
}

func (s *Server) describe(name string, node *files.Node) fileInfo {
	info := fileInfo{
		Path: name, Name: path.Base(name), Type: "symlink",
		Permissions:  fmt.Sprintf("%03o", node.Mode.Perm()),
		LastModified: node.Modified.UTC().Format(time.RFC3339),
		Who: disk.Who{
			UserID: &node.UID, User: s.disk.UserByID(node.UID).Name,
			GroupID: &node.GID, Group: s.disk.GroupName(node.GID),
		},
	}
	if node.Modified.IsZero() {
		// Python cannot take the year 1 into every time zone.
		info.LastModified = time.Unix(0, 0).UTC().Format(time.RFC3339)
	}
	if node.Mode.IsDir() {
		info.Type = "directory"
	} else if node.Mode.IsRegular() {
		info.Type, info.Size = "file", new(len(node.Data))
	}
	return info
}

func (s *Server) list(r request) reply {
	name, pattern, itself := r.query.Get("path"), r.query.Get("pattern"), r.query.Get("itself")
	switch {
	case name == "":
		return badRequest("must specify path")
	case itself != "" && itself != "true" && itself != "false":
		return badRequest(`itself parameter must be "true" or "false"`)
	case !path.IsAbs(name):
		return badRequest("path must be absolute, got %q", name)
	}
	e, err := s.stat(name, itself != "true")
	if errors.Is(err, disk.ErrNotFound) {
		return fileProblem(err).reply(http.StatusNotFound)
	}
	if err != nil {
		return fileProblem(err).reply(http.StatusBadRequest)
	}
	folder, names, nodes := name, e.Names(), e.Node.Children
	if itself == "true" || !e.IsFolder() {
		folder, names = path.Dir(name), []string{path.Base(name)}
		nodes = map[string]*files.Node{names[0]: e.Node}
	}
	found := []fileInfo{}
	for _, child := range names {
		matched, err := path.Match(pattern, child)
		if err != nil {
			return fileProblem(err).reply(http.StatusBadRequest)
		}
		if matched || pattern == "" {
			found = append(found, s.describe(path.Join(folder, child), nodes[child]))
		}
	}
	return success(found)
}

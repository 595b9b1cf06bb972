package pebble

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"os"
	"path"
	"strconv"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

// fileItem is one path of a request to write, make or remove.
type fileItem struct {
	Path, Permissions string
	MakeDirs          bool `json:"make-dirs"`
	MakeParents       bool `json:"make-parents"`
	Recursive         bool
	disk.Who
}

type fileRequest struct {
	Action             string
	Files, Dirs, Paths []fileItem
}

func (s *Server) postFiles(r request) reply {
	const minBoundary = 32
	mediaType, parameters, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case err != nil:
		return badRequest("invalid Content-Type %q", r.Header.Get("Content-Type"))
	case mediaType == "multipart/form-data" && len(parameters["boundary"]) < minBoundary:
		return badRequest("invalid boundary %q", parameters["boundary"])
	case mediaType == "multipart/form-data":
		return s.push(multipart.NewReader(r.Body, parameters["boundary"]))
	case mediaType != "application/json":
		return badRequest("invalid media type %q", mediaType)
	}
	var body fileRequest
	switch err := decode(r.Body, &body); {
	case err != nil:
		return badBody(err)
	case body.Action == "make-dirs":
		return eachFile(body.Dirs, s.makeDir)
	case body.Action == "remove":
		return eachFile(body.Paths, s.remove)
	case body.Action == "write":
		return badRequest(`must use multipart with "write" action`)
	}
	return badAction(body.Action)
}

func eachFile(items []fileItem, do func(fileItem) error) reply {
	results := make([]fileResult, len(items))
	for i, item := range items {
		err := mustBeAbsolute(item.Path)
		if err == nil {
			err = do(item)
		}
		results[i] = fileResult{item.Path, fileProblem(err)}
	}
	return success(results)
}

func (s *Server) push(form *multipart.Reader) reply {
	first, err := form.NextPart()
	if err != nil {
		return badRequest("cannot read request metadata: %v", err)
	}
	var body fileRequest
	switch err := decode(first, &body); {
	case first.FormName() != "request":
		return badRequest(`metadata field name must be "request", got %q`, first.FormName())
	case err != nil:
		return badRequest("cannot decode request metadata: %v", err)
	case body.Action != "write":
		return badRequest(`multipart action must be "write", got %q`, body.Action)
	case len(body.Files) == 0:
		return badRequest("must specify one or more files")
	}
	items, outcomes := map[string]fileItem{}, map[string]error{}
	for _, item := range body.Files {
		items[item.Path], outcomes[item.Path] = item, fmt.Errorf("no file content for path %q", item.Path)
	}
	for i := 0; ; i++ {
		part, err := form.NextPart()
		// A form that is cut short gives an error that wraps io.EOF.
		if err == io.EOF {
			return eachFile(body.Files, func(item fileItem) error { return outcomes[item.Path] })
		}
		if err != nil {
			return badRequest("cannot read file part %d: %v", i, err)
		}
		// FileName would drop the folders.
		_, parameters, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		item, announced := items[parameters["filename"]]
		switch {
		case part.FormName() != "files":
			return badRequest(`field name must be "files", got %q`, part.FormName())
		case !announced:
			return badRequest("no metadata for path %q", parameters["filename"])
		case path.IsAbs(item.Path):
			outcomes[item.Path] = s.write(item, part)
		}
	}
}

func (item fileItem) mode(usual string) (fs.FileMode, error) {
	text := cmp.Or(item.Permissions, usual)
	mode, err := strconv.ParseUint(text, 8, 9)
	if err != nil || len(text) != 3 {
		return 0, fmt.Errorf("permissions must be a 3-digit octal string, got %q", text)
	}
	return fs.FileMode(mode), nil
}

func (s *Server) fileOwner(item fileItem) (*disk.Owner, error) {
	owner, err := s.disk.Owner(item.Who)
	if err != nil {
		return nil, fmt.Errorf("cannot look up user and group: %w", err)
	}
	return owner, nil
}

// write replaces a file at once. Its errors name the temporary file that Pebble would use.
func (s *Server) write(item fileItem, content io.Reader) error {
	owner, err := s.fileOwner(item)
	if err != nil {
		return err
	}
	if item.MakeDirs {
		if err := s.makeFolder(path.Dir(item.Path), 0o755, owner, true); err != nil {
			return fmt.Errorf("cannot create directory: %w", err)
		}
	}
	mode, err := item.mode("644")
	if err != nil {
		return err
	}
	temporary := item.Path + ".000000000000~"
	if _, err := s.disk.Place(temporary, false); err != nil {
		return pathError("open", temporary, err)
	}
	data, err := io.ReadAll(io.LimitReader(content, disk.Capacity+1))
	if err != nil {
		return err
	}
	e, err := s.disk.Place(item.Path, false)
	if err == nil {
		e, err = s.disk.Make(e, mode, data)
	}
	switch {
	case errors.Is(err, disk.ErrFull):
		return pathError("write", temporary, err)
	case err != nil:
		return &os.LinkError{Op: "rename", Old: temporary, New: item.Path, Err: err}
	case owner != nil:
		s.disk.Chown(e.Node, *owner)
	}
	return nil
}

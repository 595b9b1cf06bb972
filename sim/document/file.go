// Package document reads YAML and JSON files so that every complaint about them can name a file and a line.
//
// Accessors never fail. They record a problem in the file and return a zero value, so that a reader
// is straight-line code that asks [File.Err] once and reports all of a file's problems together.
package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Error is a problem with a user's input.
type Error struct {
	File string
	// Line counts from 1. It is 0 for a problem with the file as a whole.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// ErrLimit matches the error for a file that is over a limit. Reading it in another way would cost as much again.
var ErrLimit = errors.New("over a limit")

// Is implements errors.Is for [ErrLimit].
func (e *Error) Is(target error) bool {
	return target == ErrLimit && slices.Contains([]string{tooDeep, tooLarge, tooMany, tooAliased}, e.Cause)
}

// File is a parsed file.
type File struct {
	Name string
	// Documents leaves out the empty ones.
	Documents []Node
	problems  []*Error
	// parts are the files that it was joined from.
	parts []*File
	// above counts the lines of the file that come before the part that was parsed.
	above int
}

// Join returns one file with the documents of several. Each keeps its own place.
func Join(name string, parts ...*File) *File {
	f := &File{Name: name, parts: parts}
	for _, part := range parts {
		f.Documents = append(f.Documents, part.Documents...)
	}
	return f
}

// ReadBytes reads a file that is within the size limit.
func ReadBytes(path string) ([]byte, error) { return ReadFrom(anywhere{}, path, path) }

// anywhere takes any path of the operating system's.
type anywhere struct{}

func (anywhere) Open(path string) (fs.File, error)     { return os.Open(path) }
func (anywhere) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// ReadFrom is [ReadBytes] for a file of an archive or a folder. path is what messages call it.
func ReadFrom(files fs.FS, name, path string) ([]byte, error) {
	data, err := readAtMost(files, name, maxBytes+1)
	var pathError *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w%.0w", &Error{File: path, Cause: "no such file"}, fs.ErrNotExist)
	case errors.As(err, &pathError):
		return nil, &Error{File: path, Cause: pathError.Err.Error()}
	case err != nil:
		return nil, &Error{File: path, Cause: err.Error()}
	case len(data) > maxBytes:
		return nil, &Error{File: path, Cause: tooLarge}
	}
	return data, nil
}

func readAtMost(files fs.FS, path string, limit int64) ([]byte, error) {
	// A pipe or a terminal could be waited on for ever.
	if info, err := fs.Stat(files, path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, &fs.PathError{Err: errors.New("not a regular file: save its content to one")}
	}
	f, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, limit))
}

// Read reads and parses a file.
func Read(path string) (*File, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// ReadStream is [Read] for a stream, such as standard input. name is what messages call it.
func ReadStream(name string, stream io.Reader) (*File, error) {
	data, err := ReadAll(name, stream)
	if err != nil {
		return nil, err
	}
	return Parse(name, data)
}

// Parse parses a file's content. name is used in messages.
func Parse(name string, data []byte) (*File, error) {
	text, err := DecodeText(name, data)
	if err != nil {
		return nil, err
	}
	if err := checkDensity(name, text); err != nil {
		return nil, err
	}
	text = asYAML(text)
	f := &File{Name: name}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	limits := newMeter(name)
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return nil, syntaxError(name, text)
		}
		if err := limits.check(&document); err != nil {
			return nil, err
		}
		if root := f.node(document.Content[0]); !root.Missing() {
			f.Documents = append(f.Documents, root)
		}
	}
}

// ParseFrom is [Parse] for a part of a file, which starts on the given line.
func ParseFrom(name string, line int, part []byte) (*File, error) {
	f, err := Parse(name, part)
	if problem, ok := errors.AsType[*Error](err); ok {
		problem.Line += line - 1
	}
	if err != nil {
		return nil, err
	}
	f.above = line - 1
	for i := range f.Documents {
		f.Documents[i].line += f.above
	}
	return f, nil
}

// Of returns a file that holds a document which was derived from the named file. Its nodes carry that file's lines.
func Of(name string, root *yaml.Node) *File {
	f := &File{Name: name}
	f.Documents = []Node{f.node(root)}
	return f
}

// Root returns the only document. It is a missing node if there is none, and a problem if there are more.
func (f *File) Root() Node {
	if len(f.Documents) == 0 {
		return Node{file: f, line: 1}
	}
	if len(f.Documents) > 1 {
		f.Documents[1].Errorf("a second YAML document starts here, but this kind of file holds only one")
	}
	return f.Documents[0]
}

// Err returns every problem recorded so far, in the order of their lines, or nil.
func (f *File) Err() error {
	slices.SortStableFunc(f.problems, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	errs := make([]error, len(f.problems))
	for i, problem := range f.problems {
		errs[i] = problem
	}
	for _, part := range f.parts {
		errs = append(errs, part.Err())
	}
	return errors.Join(errs...)
}

package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/document"
)

// contentPrefix opens the value of a --resource that holds its file.
const contentPrefix = "data:application/gzip;base64,"

// mostContent is the size of the most that a step may hold of files.
const mostContent = 1 << 20

// ContentOf returns the file that the value of a --resource holds, if it does.
func ContentOf(resource string) ([]byte, bool) {
	encoded, isContent := strings.CutPrefix(resource, contentPrefix)
	if !isContent {
		return nil, false
	}
	stream, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		return nil, false
	}
	content, err := document.ReadAll("the resource", stream)
	return content, err == nil
}

// resource puts a file's content in the place of its path. The file of an image is left, since it may hold a password.
// So is one that is too large, and the step says that it has no effect. The charm may be nil.
func (c *command) resource(given string, of *charm.Charm) (string, error) {
	name, value, _ := strings.Cut(given, "=")
	_, err := os.Stat(c.path(value))
	isFile := err == nil && !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(value))
	if of != nil {
		isFile = of.HasFile(name)
	}
	if isRevision := strings.Trim(value, "0123456789") == ""; !isFile || value == "" || (isRevision && err != nil) {
		return given, nil
	}
	content, err := document.ReadBytes(c.path(value))
	if err != nil && !errors.Is(err, document.ErrLimit) {
		return "", fmt.Errorf("file for resource %q: %w", name, err)
	}
	var packed bytes.Buffer
	stream := gzip.NewWriter(&packed)
	_, _ = stream.Write(content) // A buffer takes all.
	_ = stream.Close()
	if err != nil || packed.Len() > mostContent {
		return given, nil
	}
	return name + "=" + contentPrefix + base64.StdEncoding.EncodeToString(packed.Bytes()), nil
}

func (c *command) attachResource() (Call, error) {
	args, err := c.parse(2, "missing application name", "no resource specified")
	if err != nil {
		return Call{}, err
	}
	app, err := c.application(args[0])
	if err != nil {
		return Call{}, err
	}
	resource, err := c.resource(args[1], app.Charm)
	if err != nil {
		return Call{}, err
	}
	return c.change(nil, c.step([]string{app.Name, resource}))
}

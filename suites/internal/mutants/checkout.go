package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/squall/squall/suites/internal/mutants/mutate"
)

const (
	module = "github.com/squall/squall"
	// The overlay has a copy of the support packages at the top of the module, where the model may import them.
	supportHome    = "suites/internal/mutants"
	supportOverlay = "internal/mutants"
)

//go:embed outcome search switches
var support embed.FS

// provisioner is the packages of the reference provisioner. Of the package model, only controller.go is a part.
var provisioner = []string{
	"./model",
	"./model/internal/broker/...",
	"./model/internal/operator/...",
	"./model/internal/sidecar/...",
	"./model/internal/state/...",
	"./model/internal/storage/...",
	"./model/internal/uniter/...",
	"./model/internal/worker/...",
}

// checkout is a tree of Squall's sources, and its mutants.
type checkout struct {
	root string
	*mutate.Program
}

func openCheckout(ctx context.Context, dir string) (checkout, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return checkout{}, err
	}
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return checkout{}, err
	}
	program, err := mutate.Rewrite(ctx, mutate.Target{
		Root:     root,
		Packages: provisioner,
		Includes: func(file string) bool { return path.Dir(file) != "model" || file == "model/controller.go" },
		Switches: path.Join(module, supportOverlay, "switches"),
	})
	return checkout{root, program}, err
}

// build makes the program search in a new folder, with some of the checkout's files replaced, and returns its path.
func (c checkout) build(ctx context.Context, dir string, replaced map[string][]byte) (string, error) {
	files, err := supportFiles()
	if err != nil {
		return "", err
	}
	maps.Copy(files, replaced)
	overlay, err := c.writeOverlay(dir, files)
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, "search.exe") // Windows needs the suffix.
	command := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s", "-overlay", overlay,
		"-o", program, "./"+supportOverlay+"/search")
	command.Dir = c.root
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("the %s build: %w\n%s", filepath.Base(dir), err, output)
	}
	return program, nil
}

func supportFiles() (map[string][]byte, error) {
	names, err := fs.Glob(support, "*/*.go")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		source, err := support.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files[path.Join(supportOverlay, name)] = bytes.ReplaceAll(source, []byte(supportHome), []byte(supportOverlay))
	}
	return files, nil
}

func (c checkout) writeOverlay(dir string, files map[string][]byte) (string, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, source := range files {
		copied := filepath.Join(dir, strings.ReplaceAll(name, "/", "-"))
		overlay.Replace[filepath.Join(c.root, name)] = copied
		if err := os.WriteFile(copied, source, 0o644); err != nil {
			return "", err
		}
	}
	data, _ := json.Marshal(overlay) // It holds only text.
	index := filepath.Join(dir, "overlay.json")
	return index, os.WriteFile(index, data, 0o644)
}

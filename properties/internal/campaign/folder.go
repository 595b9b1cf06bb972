package campaign

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
)

var notInFolderName = regexp.MustCompile(`[^\pL\pN_-]`)

// FolderName returns the name of a test as a folder's.
func FolderName(test string) string { return notInFolderName.ReplaceAllString(test, "_") }

// claimed holds the folders that this process has given out.
var claimed sync.Map

// Claim returns a folder for one call of a test, inside a folder that all tests share. It is NAME or, if
// another call, test or package has that, NAME-2 and so on. A later go test gets the same one again.
//
// The folder itself is not made. release gives it up if that is still so.
func Claim(shared, name, test string) (dir string, release func(), err error) {
	// go test runs each package in its own folder.
	pkg, err := os.Getwd()
	if err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(shared, 0o755); err != nil {
		return "", nil, fmt.Errorf("SQUALL_OUT: %w", err)
	}
	for n, candidate := 2, name; ; n, candidate = n+1, name+"-"+strconv.Itoa(n) {
		dir, mark := filepath.Join(shared, candidate), filepath.Join(shared, "."+candidate+".owner")
		if _, taken := claimed.LoadOrStore(dir, true); taken {
			continue
		}
		own, err := markAs(mark, pkg+"\n"+test+"\n")
		if own {
			return dir, func() { releaseUnused(dir, mark) }, nil
		}
		claimed.Delete(dir)
		if err != nil {
			return "", nil, fmt.Errorf("SQUALL_OUT: %w", err)
		}
	}
}

// markAs writes a mark unless there is one, and reports whether it is the owner's.
func markAs(mark, owner string) (own bool, err error) {
	file, err := os.OpenFile(mark, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if errors.Is(err, fs.ErrExist) {
		content, _ := os.ReadFile(mark) // One that cannot be read is another's.
		return string(content) == owner, nil
	}
	if err != nil {
		return false, err
	}
	_, err = file.WriteString(owner)
	err = errors.Join(err, file.Close())
	return err == nil, err
}

func releaseUnused(dir, mark string) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(mark) // If it stays, it only keeps the name for this test.
		claimed.Delete(dir)
	}
}

//go:build !linux

package sandbox

import (
	"net"
	"os"
	"os/exec"
)

// Check fails first on these systems, so none of this is reached.

func socketPair() (*net.UnixConn, *os.File, error)        { return nil, nil, Check() }
func sendFiles(*net.UnixConn, *os.File, *os.File) error   { return Check() }
func receiveFiles(*net.UnixConn, int) ([]*os.File, error) { return nil, Check() }
func openFolder(*os.File) (*os.Root, error)               { return nil, Check() }
func listeningProcess(*os.File) int                       { return 0 }
func isFull(*os.File) bool                                { return false }
func sameDevice(os.FileInfo, os.FileInfo) bool            { return false }
func ownGroup(*exec.Cmd)                                  {}

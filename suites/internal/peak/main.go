//go:build unix

// Peak runs a command for the benchmarks, and ends its standard error with the command's peak size in KiB.
// Linux gives a process at least the peak of its parent, so that must be a program as small as this.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: peak COMMAND [ARGUMENT...]")
	}
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
	size := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		size /= 1024
	}
	fmt.Fprintf(os.Stderr, "\n%d", size)
}

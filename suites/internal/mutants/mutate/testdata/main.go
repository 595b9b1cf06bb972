package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	map[string]func(){
		"condition": condition, "loop": loop, "cases": cases, "header": header, "failure": failure,
		"boundaries": boundaries, "literals": literals, "calls": calls, "declarations": declarations,
		"awkward": awkward,
	}[os.Args[1]]()
}

func say(text string) { fmt.Print(text, ";") }
func yes() bool       { return true }
func no() bool        { return false }
func fail() error     { return errors.New("failed") }

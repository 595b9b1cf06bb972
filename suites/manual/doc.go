// Package manual tests the README and the pages under docs: their commands, the output that they show, and their links.
// docs/architecture.md says how a page marks a command.
//
// testdata/files.sh lays the reader's own files. A page that needs more has a script of its own name there.
package manual

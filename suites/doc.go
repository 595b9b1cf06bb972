// Package suites holds what gets run: the tests of the whole, and in cmd/squall the command.
package suites

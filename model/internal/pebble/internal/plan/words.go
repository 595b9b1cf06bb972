package plan

import (
	"errors"
	"slices"
	"strings"
)

// Words splits a command line as Pebble does. Quotes, backslashes and comments count, but nothing is expanded.
func Words(line string) ([]string, error) {
	var (
		words                    []string
		word                     strings.Builder
		quote                    rune
		inWord, escaped, comment bool
	)
	for _, r := range line {
		switch {
		case comment:
			comment = r != '\n'
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			inWord, escaped = true, true
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			inWord, quote = true, r
		case r == '#' && !inWord:
			comment = true
		case !strings.ContainsRune(" \t\r\n", r):
			word.WriteRune(r)
			inWord = true
		case inWord:
			words = append(words, word.String())
			word.Reset()
			inWord = false
		}
	}
	switch {
	case escaped:
		return nil, errors.New("EOF found after escape character")
	case quote != 0:
		return nil, errors.New("EOF found when expecting closing quote")
	case inWord:
		words = append(words, word.String())
	}
	return words, nil
}

// Arguments returns a service's command, with the default arguments that it may have in brackets at its end.
func (s *Service) Arguments() ([]string, error) {
	words, err := Words(s.Command)
	if err != nil {
		return nil, err
	}
	isBracket := func(word string) bool { return word == "[" || word == "]" }
	open := slices.IndexFunc(words, isBracket)
	if open < 0 {
		return words, nil
	}
	rest := words[open+1:]
	next := slices.IndexFunc(rest, isBracket)
	switch {
	case words[open] == "]":
		return nil, errors.New("cannot have ] outside of [ ... ] group")
	case open == 0:
		return nil, errors.New("cannot start command with [ ... ] group")
	case next >= 0 && rest[next] == "[":
		return nil, errors.New("cannot nest [ ... ] groups")
	case next >= 0 && next < len(rest)-1:
		return nil, errors.New("cannot have any arguments after [ ... ] group")
	}
	return slices.DeleteFunc(words, isBracket), nil
}

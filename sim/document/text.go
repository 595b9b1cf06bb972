package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText returns a text file's content as UTF-8 with Unix line ends and no byte-order mark.
func DecodeText(name string, data []byte) ([]byte, error) {
	text, err := fromBOM(name, data)
	if err != nil {
		return nil, err
	}
	return plain(name, text)
}

// terminalMarks are what a terminal or a web page adds to a text, and does not show.
var terminalMarks = strings.NewReplacer("\a", "", "\x0e", "", "\x0f", "", "\f", "", "\ufeff", "", "\u200b", "", "\u00a0", " ")

// Pasted is [DecodeText] for text from a terminal or a web page. It also drops colour codes and other escape
// sequences, and makes no-break spaces plain. Every line keeps its number.
func Pasted(name string, data []byte) ([]byte, error) {
	text, err := fromBOM(name, data)
	if err != nil {
		return nil, err
	}
	// In a file of lines that end in a line feed, a lone carriage return is a terminal's.
	if bytes.Count(text, []byte("\n")) <= 1 {
		text = unixLines(text)
	}
	if bytes.ContainsAny(text, "\x1b\r\b") {
		text = onScreen(text)
	}
	return plain(name, []byte(terminalMarks.Replace(string(text))))
}

func onScreen(text []byte) []byte {
	shown := make([]byte, 0, len(text))
	for raw := range bytes.Lines(text) {
		// An escape sequence that is cut short must not swallow the lines below it.
		line, ended := strings.CutSuffix(string(raw), "\n")
		switch {
		case !utf8.ValidString(line):
			line = strings.ReplaceAll(line, "\x1b", "") // The bad byte is the thing to report.
		case strings.Contains(line, "\x1b"):
			line = ansi.Strip(line)
		}
		// A terminal shows only what follows a line's last carriage return.
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		shown = backspaced(shown, line)
		if ended {
			shown = append(shown, '\n')
		}
	}
	return shown
}

// backspaced appends a line, in which each backspace takes back a character.
func backspaced(to []byte, line string) []byte {
	start := len(to)
	for {
		typed, rest, found := strings.Cut(line, "\b")
		to = append(to, typed...)
		if !found {
			return to
		}
		_, size := utf8.DecodeLastRune(to[start:])
		to, line = to[:len(to)-size], rest
	}
}

func fromBOM(name string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{File: name, Cause: "cannot be read as text: " + err.Error()}
	}
	return text, nil
}

func unixLines(text []byte) []byte {
	if !bytes.ContainsRune(text, '\r') {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

func plain(name string, text []byte) ([]byte, error) {
	text = unixLines(text)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			return nil, &Error{File: name, Line: lineAt(text, i), Cause: fmt.Sprintf("the byte 0x%02x is not UTF-8: save the file as UTF-8", text[i])}
		case r < ' ' && r != '\n' && r != '\t':
			return nil, &Error{File: name, Line: lineAt(text, i), Cause: fmt.Sprintf("the control character 0x%02x is not text: save the file as UTF-8", r)}
		}
		i += size
	}
	return text, nil
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

package document

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText returns a text file's content as UTF-8 with Unix line ends and no byte-order mark.
func DecodeText(name string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{File: name, Cause: "cannot be read as text: " + err.Error()}
	}
	if bytes.ContainsRune(text, '\r') {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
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

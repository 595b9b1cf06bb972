package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
)

// UnmarshalJSON reads a JSON file that Squall wrote. name is used in messages.
func UnmarshalJSON[T any](name string, data []byte, into *T) error {
	text, err := DecodeText(name, data)
	if err != nil {
		return err
	}
	if err = json.Unmarshal(text, into); err == nil {
		return nil
	}
	offset := int64(0)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
	}
	return &Error{File: name, Line: lineAt(text, int(min(offset, int64(len(text))))), Cause: "not valid JSON of its kind: " + err.Error()}
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\.`)

// asYAML writes out the escapes that JSON has and the parser lacks: a slash, and a pair of surrogates.
func asYAML(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\`)) || !json.Valid(text) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if (len(escape) < len(`\ud83d\ude00`) && string(escape) != `\/`) || json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}

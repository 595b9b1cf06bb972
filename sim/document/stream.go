package document

import "io"

// ReadAll is [ReadBytes] for a stream, such as standard input. name is what messages call it.
func ReadAll(name string, stream io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, maxBytes+1))
	switch {
	case err != nil:
		return nil, &Error{File: name, Cause: err.Error()}
	case len(data) > maxBytes:
		return nil, &Error{File: name, Cause: tooLarge}
	}
	return data, nil
}

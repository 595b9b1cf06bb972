package document_test

import (
	"strings"
	"testing"

	"github.com/squall/squall/sim/document"
)

func TestPastedTextIsWhatTheTerminalShowed(t *testing.T) {
	for name, pasted := range map[string]string{
		"colour":             "\x1b[1;32mé b\x1b[0m\n\nc\n",
		"a window title":     "\x1b]0;me@host: ~\aé b\n\x1b(B\x1b[m\nc\n",
		"a cut sequence":     "é b\x1b]0;never ended\n\nc\n",
		"script's line ends": "\x1b[?2004l\ré b\r\r\n\r\nc\r\n",
		"old line ends":      "é b\r\rc\r",
		"backspaces":         "\bé xé\b\bb\n\b\nc\n",
		"a web page":         "\ufeffé\u00a0b\u200b\n\nc\n",
		"UTF-16":             "\xff\xfe\xe9\x00 \x00b\x00\x1b\x00[\x00m\x00\r\x00\n\x00\n\x00c\x00\n\x00",
	} {
		if text, err := document.Pasted("f", []byte(pasted)); err != nil || string(text) != "é b\n\nc\n" {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
	if _, err := document.Pasted("f", []byte("a\n\x1b[1m\xe9\n")); err == nil || !strings.HasPrefix(err.Error(), "f:2: the byte 0xe9") {
		t.Errorf("Latin-1 gave %v", err)
	}
}

func TestAPartOfAFileKeepsItsLines(t *testing.T) {
	f, err := document.ParseFrom("f", 10, []byte("a: 1\nb: 2\n"))
	if err != nil || f.Root().Line() != 10 || f.Root().Get("b").Place() != "f:11" {
		t.Errorf("got %v, %v", f, err)
	}
	if _, err := document.ParseFrom("f", 10, []byte("a: 1\n\tb: 2\n")); err == nil || !strings.HasPrefix(err.Error(), "f:11:") {
		t.Errorf("got %v", err)
	}
}

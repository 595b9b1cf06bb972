package host

import "testing"

func TestOnlyKeysLoseTheirQuotes(t *testing.T) {
	for line, want := range map[string]string{
		`"Creating" "object"="db" "a.b_1"=2`: `"Creating" object="db" a.b_1=2`,
		`"key"={"in":"x"} "two words"=1`:     `key={"in":"x"} "two words"=1`,
		`"say \"a\"=b" ""=1 "last"=`:         `"say \"a\"=b" ""=1 last=`,
	} {
		if got := unquoteKeys(line); got != want {
			t.Errorf("%s became %s, want %s", line, got, want)
		}
	}
}

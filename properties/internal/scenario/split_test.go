package scenario_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/properties/internal/scenario"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

// anyWords favours what means something to a shell or to YAML.
func anyWords() *rapid.Generator[[]string] {
	piece := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{"a", "é", " ", "\n", "\t", "'", `"`, `\`, "#", ";", "&&", "|", "$(", "`", ": ", "-", "null", "2>", "\r", "\x00", "\u00a0", "<a>", "$", "–"}))
	word := rapid.Map(rapid.SliceOfN(piece, 0, 5), func(pieces []string) string { return strings.Join(pieces, "") })
	return rapid.Map(rapid.SliceOfN(word, 0, 5), func(words []string) []string { return append([]string{"expect"}, words...) })
}

func TestSplit(t *testing.T) {
	for line, want := range map[string][][]string{
		"":                           nil,
		`a 'b c' "d \"e\"" f\ g ''`:  {{"a", "b c", `d "e"`, "f g", ""}},
		"é && b;c ;":                 {{"é"}, {"b"}, {"c"}},
		"a $HOME '&&' b#c # it's; d": {{"a", "$HOME", "&&", "b#c"}},
		"# it's\na \\\n b # c\nd\n":  {{"a", "b"}, {"d"}},
		"a 'b\nc'":                   {{"a", "b\nc"}},
		"a b\\\nc":                   {{"a", "bc"}},
		"a;# it's\nb":                {{"a"}, {"b"}},
		`a "b\d" c\t "e\n"`:          {{"a", `b\d`, "ct", `e\n`}},
	} {
		t.Run(line, func(t *testing.T) {
			got, err := scenario.Split(line)
			check.OK(t, err)
			check.Equal(t, got, want)
		})
	}
}

func TestSplitRefuses(t *testing.T) {
	for line, want := range map[string]string{
		"a 'b": "open quote", `a "b`: "open quote", "a | b": "no meaning", "a > b": "no meaning", "a &": "no meaning",
		"a 2>b": "no meaning", "a $(b c)": "no meaning", "a `b c`": "no meaning", `a \`: "backslash",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := scenario.Split(line)
			check.Problems(t, err, want)
		})
	}
}

func TestSplitReadsWhatJoinWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(anyWords(), 1, 10).Draw(t, "commands")
		var lines []string
		for _, words := range want {
			lines = append(lines, scenario.Join(words))
		}
		for _, separator := range []string{" && ", ";", "\n"} {
			got, err := scenario.Split(strings.Join(lines, separator))
			check.OK(t, err)
			check.Equal(t, got, want)
		}
	})
}

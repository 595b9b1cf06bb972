package diagnose

import (
	"strings"
	"unicode"

	"github.com/squall/squall/sim/secret"
)

// longestText is how many characters of a user's text are shown.
const longestText = 500

// clean makes a report safe to show. Every text in it may hold some of the user's.
func (r *reading) clean(report *Report) {
	for i := range report.Findings {
		f := &report.Findings[i]
		f.Application, f.Model, f.Summary = plain(f.Application), plain(f.Model), r.masked(f.Summary)
		for j := range f.Evidence {
			f.Evidence[j].File, f.Evidence[j].Text = plain(f.Evidence[j].File), r.masked(f.Evidence[j].Text)
		}
		r.maskEach(f.Caveats)
	}
	for i := range report.Read {
		report.Read[i].Name = plain(report.Read[i].Name)
	}
	r.maskEach(report.Notes)
	r.maskEach(report.Warnings)
}

func (r *reading) maskEach(texts []string) {
	for i, text := range texts {
		texts[i] = r.masked(text)
	}
}

func (r *reading) cleanLines(text string) string {
	lines := strings.Split(text, "\n")
	r.maskEach(lines)
	return strings.Join(lines, "\n")
}

// masked masks before it cuts, since half a secret may not be known for one.
func (r *reading) masked(text string) string {
	letters := []rune(plain(strings.Join(strings.Fields(r.Secrets.Mask(secret.Named(""), text)), " ")))
	if len(letters) > longestText {
		return string(letters[:longestText]) + "..."
	}
	return string(letters)
}

// plain replaces the characters that would drive a terminal, or reorder a line.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

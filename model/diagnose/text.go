package diagnose

import (
	"cmp"
	"fmt"
	"io"
	"strings"
)

// WriteText writes the report for people. Warnings are left to the caller, since they belong on standard error.
func (r *Report) WriteText(w io.Writer) error {
	var out strings.Builder
	for _, f := range r.Findings {
		f.write(&out)
	}
	var read []string
	for _, file := range r.Read {
		read = append(read, file.Name+": "+file.content())
	}
	section(&out, "", "Notes", r.Notes)
	section(&out, "", "Read", read)
	section(&out, "", "Not given, so not looked at", r.NotSeen)
	if len(r.Findings) == 0 {
		out.WriteString("Nothing is wrong in what was read.\n")
	} else {
		out.WriteString(count(len(r.Findings), "finding", "findings") + ".\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (f *Finding) write(out *strings.Builder) {
	const indent = "  "
	title := cmp.Or(f.Defect, "no known defect fits")
	if len(f.Candidates) > 0 {
		title = "the cause is open"
	}
	fmt.Fprintf(out, "%s: %s\n%s%s\n", cmp.Or(f.Application, "the model"), title, indent, f.Summary)
	var evidence []string
	for _, e := range f.Evidence {
		evidence = append(evidence, fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Text))
	}
	section(out, indent, "Evidence", evidence)
	if len(f.Candidates) > 0 {
		fmt.Fprintf(out, "%sKnown defects that could cause it: %s\n", indent, strings.Join(f.Candidates, ", "))
	}
	if f.Defect != "" {
		fmt.Fprintf(out, "%sFixed in: %s\n", indent, cmp.Or(f.FixedIn, "no release that is known"))
	}
	section(out, indent, "Bear in mind", f.Caveats)
	section(out, indent, "Way out", f.WayOut)
	section(out, indent, "To learn more, add the output of", f.Decide)
	out.WriteString("\n")
}

func section(out *strings.Builder, indent, title string, lines []string) {
	if len(lines) > 0 {
		out.WriteString(indent + title + ":\n")
	}
	for _, line := range lines {
		out.WriteString(indent + "  " + line + "\n")
	}
}

func (f File) content() string {
	var parts []string
	if f.Statuses > 0 {
		parts = append(parts, count(f.Statuses, "status", "statuses"))
	}
	if f.LogLines > 0 {
		parts = append(parts, count(f.LogLines, "log line", "log lines"))
	}
	if f.Objects > 0 {
		parts = append(parts, count(f.Objects, "object", "objects"))
	}
	return strings.Join(parts, ", ")
}

func count(n int, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", several)
}

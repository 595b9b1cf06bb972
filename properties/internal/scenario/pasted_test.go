package scenario_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/squall/squall/properties/internal/scenario"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

// read returns a text's steps with "; " between them, and its notes with their lines. A ´ stands for a backquote.
func read(t *testing.T, text string) (steps string, notes []string) {
	t.Helper()
	s, err := scenario.Parse("f", []byte(strings.ReplaceAll(text, "´", "`")))
	check.OK(t, err)
	var all []string
	for _, step := range s.Steps {
		all = append(all, scenario.Join(step.Words))
	}
	for _, note := range s.Notes {
		notes = append(notes, fmt.Sprint(note.Line, ": ", note.Text))
	}
	return strings.Join(all, "; "), notes
}

func inYAML(lines ...string) string {
	text := "version: 1\nsteps:\n"
	for _, line := range lines {
		text += fmt.Sprintf("- %q\n", line)
	}
	return text
}

func TestPromptsAndWrappersAreDropped(t *testing.T) {
	for _, before := range []string{
		"", "$ ", "$", "# ", "> ", "% ", "  $ ", "> $ ", "❯ ", "λ ", "╰─$ ", "bash-5.2$ ", "host% ", "ubuntu@host:~/my dir$ ", "root@host:/# ",
		"ubuntu@host:~$", "juju@host:~$ ", "(venv) me@host:~/x$ ", "(.venv) $ ", "[me@host dir]$ ", "[root@host ~]# ", "[10:32:01] $ ",
		"me@host ~/src (main)> ", "me@mac src % ", "~/src (main) $ ", "~/src> ", "~/src main ❯ ", "➜  juju git:(main) ✗ ", "➜  ~ ", "➜ ",
		`PS C:\Users\me> `, `C:\work>`, "$ sudo -E -u me ", "time ", "time sudo ", "watch -n 1 ", "timeout -k 5 60 ", "env A=b ", "A=b ",
		"yes | ", "echo y |", "multipass exec vm -- ", "snap run ", "/snap/bin/", "microk8s.", "microk8s ",
	} {
		line := before + "juju deploy web -n 2"
		for _, text := range []string{line, inYAML(line)} {
			steps, notes := read(t, text)
			if steps != "juju deploy web -n 2" || len(notes) > 0 {
				t.Errorf("%q gives %q and %q", text, steps, notes)
			}
		}
	}
}

func TestShell(t *testing.T) {
	for text, want := range map[string]string{
		"juju_29 deploy a\njuju.exe trust a\nk8s kubectl delete pod a\nsudo microk8s.kubectl get pod\nk delete pod b": "juju deploy a; juju trust a; kubectl delete pod a; kubectl get pod; kubectl delete pod b",

		"juju deploy a 2>&1 | tee log >/dev/null; juju status | grep -c x &": "juju deploy a; juju status",
		"juju deploy a || true\njuju deploy b || juju deploy c":              "juju deploy a; juju deploy b",
		"juju status a || juju deploy a":                                     "juju status a; juju deploy a",
		"juju deploy a \\\n  --trust && # why\n  juju trust a &&":            "juju deploy a --trust; juju trust a",
		"$ juju deploy a \\\n> --trust\nDeployed":                            "juju deploy a --trust",
		"juju deploy a \\ --trust":                                           "juju deploy a --trust",
		"juju deploy a; sleep 5; sleep .5; sleep 2m":                         "juju deploy a; wait 5s; wait .5s; wait 2m",
		"juju config a b=$x c=* d={e,f} \"g=${h}\" i='$j'":                   "juju config a 'b=$x' 'c=*' 'd={e,f}' 'g=${h}' 'i=$j'",
		"A=web; export B=\"-n 2\"\njuju deploy \"$A\" ${A}x $B '$A'":         "juju deploy web webx -n 2 '$A'",
		"A=${1:-web}; F=(--trust -n 2)\njuju deploy $A \"${F[@]}\"":          "juju deploy web --trust -n 2",
		"J='sudo juju'\n$J deploy a":                                         "juju deploy a",
		"alias kc='microk8s kubectl'\nkc delete pod a":                       "kubectl delete pod a",
		"ID=$(juju add-secret a b=c)":                                        "juju add-secret a b=c",
		"for a in x y; do juju deploy $a; done":                              "juju deploy x; juju deploy y",
		"for i in {1..2}\ndo\n  juju deploy a a$i\ndone":                     "juju deploy a a1; juju deploy a a2",
		"N=2; for i in $(seq $N); do juju add-unit a; done":                  "juju add-unit a; juju add-unit a",
		"for ((i = 0; i < 2; i++)); do juju deploy a$i; done":                "juju deploy a0; juju deploy a1",
		"while true; do juju add-unit a; done":                               "juju add-unit a; juju add-unit a; juju add-unit a",
		"juju trust a; until juju status | grep -q x; do sleep 1; done":      "juju trust a; settle",
		"if juju status a; then juju trust a; else juju trust b; fi":         "juju status a; juju trust a",
		"up() { juju deploy \"$@\"; juju trust $1; }\nup a -n 2":             "juju deploy a -n 2; juju trust a",
		"sg snap_microk8s -c 'juju deploy a'; watch 'juju status | head'":    "juju deploy a; juju status",
		"(cd x && juju deploy a)":                                            "juju deploy a",
		"cat a.yaml | kubectl apply -f -; kubectl apply -f - <b.yaml":        "kubectl apply -f a.yaml; kubectl apply -f b.yaml",
		"juju deploy a (wait for it)\njuju trust a <- this hangs":            "juju deploy a; juju trust a",
		"juju deploy a\nkubectl get pods -n <model>":                         "juju deploy a; kubectl get pods -n '<model>'",
		"PS C:\\> juju deploy .\\a_x.charm ´\n>> --trust":                    "juju deploy ./a_x.charm --trust",
		"juju deploy a # or \\\njuju trust $a\\\n":                           "juju deploy a; juju trust '$a'",
		"# juju deploy a\njuju deploy b":                                     "juju deploy b",
	} {
		for _, text := range []string{text, "version: 1\nsteps: |\n  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n"} {
			if steps, _ := read(t, text); steps != want {
				t.Errorf("%q gives\n%s, not\n%s", text, steps, want)
			}
		}
	}
}

func TestARestartIsTheFault(t *testing.T) {
	for _, line := range []string{"sudo reboot", "reboot now", "sudo shutdown -r now", "systemctl reboot", "microk8s stop; microk8s.start"} {
		steps, notes := read(t, inYAML("juju deploy a", line))
		check.Equal(t, steps, "juju deploy a; fault reboot")
		check.Lines(t, notes[len(notes)-1:], `is played as "fault reboot"`)
	}
	steps, _ := read(t, inYAML("microk8s start", "sudo shutdown -h now", "juju deploy a"))
	check.Equal(t, steps, "juju deploy a")
}

const transcript = `juju add-model demo
ubuntu@vm:~$ sudo snap install juju --channel 3.6
juju (3.6/stable) 3.6.1 from Canonical installed
ubuntu@vm:~$ juju deploy db
ERROR can't reach "the store (yet
$ vault login hunter2
ubuntu@vm:~$ juju status
App  Status   Message
db   blocked  run juju trust db
hunter2
settle
ubuntu@vm:~$
ubuntu@vm:~$ juju remove-application db
- will remove unit db/0
`

func TestOutputIsToldFromCommands(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(transcript)
	for _, text := range []string{
		transcript, wide, strings.ReplaceAll(transcript, "\n", "\r\n"), strings.ReplaceAll(transcript, " ", "\u00a0"),
		strings.ReplaceAll(transcript, "ubuntu@vm", "\x1b[01;32mubuntu@vm\x1b[00m"),
	} {
		steps, notes := read(t, text)
		check.Equal(t, steps, "juju add-model demo; juju deploy db; juju status; settle; juju remove-application db")
		check.Equal(t, notes, []string{
			"2: snap is passed over: Squall runs no command of the host",
			"3: this line is taken for output or text (6 in all)",
			"6: vault is passed over: Squall runs no command of the host",
			"9: juju trust is not played: it stands in output, in text, or in code that is never reached",
		})
	}
}

func TestAReportInMarkdown(t *testing.T) {
	steps, notes := read(t, `# juju deploy hangs
juju version 3.6 is what I have, and it's stuck. I tried ´juju refresh db´ too.

1. Run ´juju deploy db´
2. Wait until it's active
Step 3: "juju add-unit db".
4. Reboot the host
   ´´´shell
   juju config db a=b
   juju is thinking
   ´´´
´´´console
# juju trust db
´´´
´´´
$ juju remove-application db
juju deploy other
´´´`)
	check.Equal(t, steps, "juju deploy db; settle; juju add-unit db; fault reboot; juju config db a=b; juju trust db; juju remove-application db")
	check.Lines(t, notes, "2: juju refresh is not played", "2: this line is taken for output", `5: the wait is played as "settle"`,
		"7: the restart is played", "17: juju deploy is not played")

	steps, _ = read(t, "I ran ´juju deploy db´, and then ´juju remove-application db´ hung.")
	check.Equal(t, steps, "juju deploy db; juju remove-application db")
}

func TestNoChangeVanishesSilently(t *testing.T) {
	for _, line := range []string{
		"ssh vm juju trust a", "juju models | xargs juju destroy-model", "echo 'a\njuju trust a\n'", "f() {\njuju trust a\n}",
		"case $1 in\na) juju trust a;;\nesac", "for a in $(ls); do juju trust $a; done", "odd prompt: juju trust a", "jujuu trust a",
		"juju trust b || juju trust a", "if [ -n a ]; then :; else juju trust a; fi", "cat >x.sh <<E\njuju trust a\nE",
	} {
		if steps, notes := read(t, "juju deploy a\n"+line); strings.Contains(steps, "trust a") || len(notes) == 0 {
			t.Errorf("%q gives %q and %q", line, steps, notes)
		}
	}
}

func TestHereDocuments(t *testing.T) {
	for text, want := range map[string]scenario.Input{
		"N=x\nkubectl apply -f - <<EOF\na: $N\nb: $M \\$N\nEOF":           {Line: 3, Text: "a: x\nb: $M $N\n"},
		"N=x\ncat <<'EOF' | kubectl apply -f-\na: $N\nEOF":                {Line: 3, Text: "a: $N\n"},
		"cat >./a.yaml <<-E\n\ta: b\n\tE\nkubectl apply -f a.yaml":        {Line: 2, Text: "a: b\n"},
		"$ kubectl apply -f - <<E\n> a:\n>   b: c\n> E\nconfigmap/a made": {Line: 2, Text: "a:\n  b: c\n"},
	} {
		s, err := scenario.Parse("f", []byte(text))
		check.OK(t, err)
		check.Equal(t, s.Steps[0].Input, &want)
	}
}

func TestStepsOfAScenario(t *testing.T) {
	for want, lines := range map[string][]string{
		"juju deploy a; setle; jujuu trust a":             {"juju deploy a", "setle", "$ jujuu trust a", "frobnicate"},
		"juju deploy a; settle; frobnicate":               {"juju deploy a", "settle", "frobnicate", "$ frobnicate", "cd x"},
		"juju deploy a; juju trust a":                     {"$ juju deploy a", "ERROR it's (gone", "juju trust a"},
		"juju deploy x --trust; juju deploy y --trust":    {"for a in x y; do", `juju deploy $a \`, "--trust", "done"},
		"juju config a 'b=$(C)' 'd=${' 'e=`' 'f=${g:-h}'": {"juju config a \"b=$(C)\" \"d=${\" \"e=`\" f=${g:-h}"},
	} {
		steps, _ := read(t, inYAML(lines...))
		check.Equal(t, steps, want)
	}
}

func TestPastedProblems(t *testing.T) {
	for text, want := range map[string]string{
		"juju deploy a\njuju config a b='hunter2":                   "f:2: the step has an open quote",
		"$ juju remove-application a –force":                        `f:1: "–" is a dash`,
		"juju wait-for unit a/0 --query=‘len(a)’":                   `f:1: "‘" is a curly quote`,
		"kubectl apply -f - <<EOF\na: b":                            "f:1: the text after << has no last line",
		"juju config a b=(hunter2) c":                               "f:1: a shell could not read the command",
		"f() { f; f; }\nf; juju deploy a":                           "f:1: nesting is deeper than the limit of 200",
		"$ juju deploy a; " + strings.Repeat("( ", 1<<19):           "f:1: nesting is deeper than the limit of 200",
		"juju config a b=" + strings.Repeat("c", 2<<20):             "f:1: the command is over the limit of 2 MiB",
		"for i in {1..200000}; do juju trust a; done":               "f:1: the scenario is over the limit of 100000 steps",
		"a=juju; for i in {1..99}; do a=$a$a; done":                 "f:1: with its loops and variables written out",
		"juju deploy a" + strings.Repeat("\n", 500_001) + "the end": "the text is over the limit of 500,000 lines",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := scenario.Parse("f", []byte(text))
			check.Problems(t, err, want)
			if strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the error shows a secret: %v", err)
			}
		})
	}
}

func TestIs(t *testing.T) {
	for text, want := range map[string]bool{
		inYAML("settle"):                        true,
		`{"version": 1, "steps": []}`:           true,
		"version: 1\nsteps:\n- a: b: c":         true,
		transcript:                              true,
		"Steps to reproduce:\n- juju deploy a":  true,
		"$ cat b\nbundle: k\n$ juju deploy ./b": true,

		"": false,
		"$ juju switch a\n$ juju status\nmodel:\n  message: run\n    juju trust a": false,
		"App  Message\ndb   run `juju trust db`":                                   false,
		"# juju deploy ./bundle.yaml\napplications:\n{% if a %}":                   false,
		"kind: Job\nscript: |\n  kubectl delete pod a":                             false,
		"resource \"a\" \"b\" {\n  c = <<E\n  juju trust a\nE\n}":                  false,
	} {
		if scenario.Is("f", []byte(text)) != want {
			t.Errorf("Is(%q) is not %v", text, want)
		}
	}
	check.Equal(t, scenario.Deploys("f", []byte(transcript)), true)
	check.Equal(t, scenario.Deploys("f", []byte("$ juju trust db\n$ juju status")), false)
}

package document

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/squall/squall/sim/kind"
)

func TestDeprecatedNamesStillWork(t *testing.T) {
	file, err := Parse("pod", []byte("env: [{name: TOKEN, value: hunter2}]"))
	if err != nil {
		t.Fatal(err)
	}
	file.Root().MaskObject()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Bool("force", false, "")
	length, _ := ParseDuration("90s")
	pod, _ := Kind("po")
	for _, c := range [][2]string{
		{file.Root().Get("env").Items()[0].Get("value").Text(), StandIn("hunter2")},
		{Mask("password", "hunter2")[:9], "redacted-"},
		{MaskWith("password", "hunter2", strings.ToUpper), "HUNTER2"},
		{FormatDuration(length + 30*time.Second), "2m"},
		{pod.Resource, kind.Pod.Resource},
		{FlagError(flags, flags.Parse([]string{"--forse"})).Error(), `unknown flag "--forse"; did you mean "--force"?`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

package secret_test

import (
	"strings"
	"testing"

	"github.com/squall/squall/sim/secret"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestStandIns(t *testing.T) {
	masked := secret.StandIn("p@ss")
	check.Equal(t, secret.StandIn(masked), masked)
	check.Equal(t, secret.StandIn("other") == masked, false)
	check.Equal(t, strings.Contains(secret.StandIn("redacted-but-real"), "real"), false)
	check.Equal(t, secret.Mask("", "db://me:p@ss@host:1/a http://host:80/a@b"), "db://me:"+masked+"@host:1/a http://host:80/a@b")
}

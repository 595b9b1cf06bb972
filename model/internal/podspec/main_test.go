package podspec_test

import (
	"testing"

	"github.com/squall/squall/sim/testdata/documenttest"
)

func TestMain(m *testing.M) { documenttest.RunSeeded(m) }

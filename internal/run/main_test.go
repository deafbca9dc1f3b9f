package run_test

import (
	"testing"

	"github.com/gengap/gengap/internal/testutil/fasttest"
)

func TestMain(m *testing.M) { fasttest.Main(m) }

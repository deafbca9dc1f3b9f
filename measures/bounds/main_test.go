package bounds

import (
	"testing"

	"github.com/gengap/gengap/internal/testutil"
)

func TestMain(m *testing.M) { testutil.Main(m) }

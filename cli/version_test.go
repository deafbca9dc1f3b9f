package cli

import (
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/run/store"
)

func TestVersionAgreesWithARunsRecords(t *testing.T) {
	defer kernel.Use(kernel.Portable)()
	t.Chdir(t.TempDir())
	b := decode[build](t, succeed(t, "version --json"))
	wantText(t, succeed(t, "version").stdout, "version "+b.Version, "platform "+b.Platform, "kernels portable")

	succeed(t, "train --steps 1 --measure none --out run")
	wantText(t, contentOf(t, "run/report.html"), `"version":"`+b.Version+`"`)
	header, err := store.Folder("run").Header()
	if want := strings.Join([]string{b.Platform, b.Kernels, b.Go, "cpu"}, " "); err != nil || header.Platform != want {
		t.Errorf("the folder records %q, want %q (%v)", header.Platform, want, err)
	}
}

package filename

import (
	"strings"
	"testing"
)

func TestLegal(t *testing.T) {
	for name, want := range map[string]string{
		"grid": "grid", "größe 1.5": "größe 1.5", "console": "console", "com10": "com10", ".hidden": ".hidden",
		`a<b>c:d"e/f\g|h?i*j` + "\n": "a_b_c_d_e_f_g_h_i_j_",
		"CON":                        "CON_", "nul.tar.gz": "nul_.tar.gz", "Lpt1 .txt": "Lpt1_ .txt", "com²": "com²_", "aux.": "aux_",
		"grid. .": "grid", "..": "_", "": "_",
		"a" + strings.Repeat("é", 70): "a" + strings.Repeat("é", 63),
	} {
		if got := Legal(name); got != want || Legal(got) != got {
			t.Errorf("%q became %q, and then %q; want %q", name, got, Legal(got), want)
		}
	}
}
